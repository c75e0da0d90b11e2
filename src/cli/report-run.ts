import { isChange, type Run } from '../platform/runs/run.js';
import { Refusal } from '../tosca/diagnostics.js';
import type { Values } from '../tosca/value.js';
import type { Backend } from './backend.js';
import { EXIT } from './exit-status.js';
import { nextSteps } from './next-steps.js';
import type { JsonOption } from './options.js';
import { duration, printJson, printValues, say } from './output.js';

const MOST_FAILURES = 10;

/** Says how a run ended, and sets the exit status. `undoing` is the rollback that followed its failure. */
export async function reportRun(
  backend: Backend,
  application: string,
  run: Run,
  { json }: JsonOption,
  undoing?: Run,
): Promise<void> {
  const { status } = run;
  process.exitCode =
    status === 'done' || status === 'running' ? EXIT.done : status === 'waiting' ? EXIT.waiting : EXIT.failed;
  const last = undoing ?? run;
  const { failures, title, startedAt, endedAt } = last;
  for (const { message } of failures.slice(0, MOST_FAILURES)) {
    say(`${last.status === 'done' ? 'warning' : 'error'}: ${message}`, last.status === 'done' ? 'yellow' : 'red');
  }
  if (failures.length > MOST_FAILURES)
    say(`... and ${failures.length - MOST_FAILURES} more. See: topoplan logs ${application} --failed`);
  const took =
    endedAt && last.status === 'done' ? ` in ${duration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000)}` : '';
  say(
    `${application}: ${title} ${last.status === 'running' ? 'goes on in another process' : last.status}${took}.`,
    'bold',
  );
  for (const line of nextSteps(application, last)) say(line);

  const values = status === 'done' ? { ...(await applicationOutputs(backend, application, run)), ...run.outputs } : {};
  if (json)
    printJson({ ...run, application, outputs: values, ...(undoing && { rollback: { ...undoing, application } }) });
  else printValues(values);
}

async function applicationOutputs(backend: Backend, application: string, { kind }: Run): Promise<Values> {
  if (!isChange(kind) || kind === 'undeploy') return {};
  return backend.outputs(application).catch((error: unknown) => {
    // Rolling back a deploy removes the application.
    if (error instanceof Refusal && kind === 'rollback') return {};
    throw error;
  });
}
