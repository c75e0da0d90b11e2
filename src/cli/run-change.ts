import { writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline/promises';
import type { Change } from '../platform/changes/change.js';
import type { ChangeRequest } from '../platform/changes/intent.js';
import type { Preview } from '../platform/changes/preview.js';
import type { GivenInputs } from '../platform/inputs.js';
import type { RunHandle, RunOptions } from '../platform/runs/drive.js';
import { isChange, type Run } from '../platform/runs/run.js';
import { refusal } from '../tosca/diagnostics.js';
import { type Backend, withBackend } from './backend.js';
import type { ChangeOptions, JsonOption, RunningOptions } from './options.js';
import { plain, print, printDiagnostics, printJson, say } from './output.js';
import { openProgress } from './progress.js';
import { readInputs } from './read-inputs.js';
import { reportRun } from './report-run.js';
import { changeLines, stepLines } from './show-preview.js';

export type Planning = (backend: Backend, request: ChangeRequest) => Promise<Change>;
export type Continuing = (backend: Backend, given: GivenInputs, live: RunOptions) => Promise<RunHandle>;

/** What every changing command does: plan, show, ask, run, report. */
export function runChange(options: ChangeOptions, planning: Planning): Promise<void> {
  return withBackend(async (backend) => {
    const { plan, allowLocal, discardData } = options;
    const change = await planning(backend, {
      ...(await readInputs(options)),
      plan,
      allowLocal,
      discardData,
    });
    const { preview } = change;
    const { application } = preview;
    printDiagnostics(preview.warnings);
    try {
      if (options.dryRun || options.savePlan !== undefined) return await showOnly(preview, options);
      for (const line of changeLines(preview)) say(line);
      if (preview.deletes.length > 0 && !options.yes) await confirm(preview);
      const run = await watch(options, (live) => change.start(live), preview.steps.length);
      const wasIdle =
        run.status === 'done' && isChange(run.kind) && preview.steps.length + preview.changes.length === 0;
      if (wasIdle) say('Nothing to change.');
      if (run.status !== 'failed' || !options.rollbackOnFailure)
        return await reportRun(backend, application, run, options);
      for (const { message } of run.failures) say(`error: ${message}`, 'red');
      say('Rolling back.');
      const undoing = await backend.plan({ kind: 'rollback', application, discardData });
      await reportRun(backend, application, run, options, await watch(options, (live) => undoing.start(live)));
    } finally {
      change.discard();
    }
  });
}

export function continueRun(application: string, options: RunningOptions, continuing: Continuing): Promise<void> {
  return withBackend(async (backend) => {
    const given = await readInputs(options);
    let hasMoved = false;
    const run = await watch(options, ({ onEvent, ...live }) =>
      continuing(backend, given, {
        ...live,
        onEvent(event) {
          hasMoved = true;
          onEvent?.(event);
        },
      }),
    );
    if (run.status === 'done' && !hasMoved) say('Nothing to resume: the last run had ended already.');
    await reportRun(backend, application, run, options);
  });
}

export function cancelRun(application: string, { json }: JsonOption): Promise<void> {
  return withBackend(async (backend) => {
    const run = await backend.cancel(application);
    if (json) printJson({ ...run, application });
    else say(`${application}: ${run.title} is ${run.status}.`);
  });
}

async function showOnly({ plan, ...preview }: Preview, { savePlan, dryRun, json }: ChangeOptions): Promise<void> {
  if (savePlan !== undefined) {
    await writeFile(savePlan, plan);
    say(`Wrote ${savePlan}. Run it by giving the same command with --plan instead of --save-plan.`);
  }
  if (json) printJson(preview);
  else if (dryRun) print([...changeLines({ ...preview, plan }), ...stepLines({ ...preview, plan })].join('\n'));
}

async function confirm(preview: Preview): Promise<void> {
  for (const line of stepLines(preview)) say(line);
  if (!process.stdin.isTTY)
    throw refusal('not-confirmed', 'This deletes nodes, and there is no terminal to ask on. Give --yes.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([
    terminal.question(plain(`Go ahead with ${preview.title}? [y/N] `)).catch(() => ''),
    closed,
  ]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw refusal('not-confirmed', 'Nothing was changed.');
}

/** Shows a run's progress. The first Ctrl-C cancels it; a second ends this process, which `resume` gets over. */
async function watch(
  { verbose = false }: RunningOptions,
  start: (live: RunOptions) => Promise<RunHandle>,
  steps?: number,
): Promise<Run> {
  const progress = await openProgress(verbose, steps);
  const cancel = new AbortController();
  const stop = (): void => cancel.abort();
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    return await (await start({ onEvent: (event) => progress.show(event), signal: cancel.signal })).result;
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop);
    progress.end();
  }
}
