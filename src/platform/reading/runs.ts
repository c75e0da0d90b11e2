/** Runs by their id, as a server shows them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Application, applicationById, getApplication } from '../../store/applications.js';
import { runsWithEvents } from '../../store/listings.js';
import { listRuns, loadRun, loadRunSpec } from '../../store/runs.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { lastRuns } from '../runs/last-run.js';
import { POLL_MS } from '../runs/mailbox.js';
import { type Run, type RunSpec, type RunStatus, withTrueStatus } from '../runs/run.js';

export interface RunView extends Omit<Run, 'status'> {
  /** The application's name. */
  application: string;
  /** `queued`: on record, and yet to begin. */
  status: RunStatus | 'queued';
}

export async function runById({ store }: Platform, id: string): Promise<{ application: Application; run: Run }> {
  const stored = await loadRun<Run>(store, id);
  if (!stored) throw refusal('unknown-run', `There is no run "${id}".`);
  const application = await applicationById(store, stored.application);
  const run = withTrueStatus(stored, application);
  // It may have ended, and let go of its application, between the two readings.
  if (run.status !== 'interrupted') return { application, run };
  const again = (await loadRun<Run>(store, id)) ?? stored;
  return { application, run: withTrueStatus(again, application) };
}

/** `run` is a number; the default is the last run. An id still holds when a later application has the same name. */
export type RunRequest = { application: string; run?: number } | { id: string };

export async function findRun(
  platform: Platform,
  request: RunRequest,
): Promise<{ application: Application; run: Run }> {
  if ('id' in request) return runById(platform, request.id);
  const { store } = platform;
  const application = await getApplication(store, request.application, { orRemoved: true });
  const run =
    request.run === undefined
      ? await loadRun<Run>(store, application.lastRun)
      : (await listRuns<Run>(store, application.id, { from: Math.min(request.run, application.runs), limit: 1 }))[0];
  if (run && (request.run ?? run.number) === run.number) return { application, run: withTrueStatus(run, application) };
  throw refusal(
    'unknown-run',
    `"${application.name}" has no run ${request.run}. Its runs are 1 to ${application.runs}.`,
  );
}

/** `applicationOf` gives the name of the application of the run at that index. */
export async function viewsOf(
  { store }: Platform,
  runs: Run[],
  applicationOf: (index: number) => string,
): Promise<RunView[]> {
  const interrupted = runs.filter(({ status }) => status === 'interrupted').map(({ id }) => id);
  const begun = await runsWithEvents(store, interrupted);
  return runs.map((run, index) => {
    const isQueued = run.status === 'interrupted' && !begun.has(run.id);
    return { ...run, application: applicationOf(index), status: isQueued ? 'queued' : run.status };
  });
}

export async function viewOf(platform: Platform, run: Run, application: string): Promise<RunView> {
  return (await viewsOf(platform, [run], () => application))[0]!;
}

export async function getRun(platform: Platform, id: string): Promise<RunView> {
  const { application, run } = await runById(platform, id);
  return viewOf(platform, run, application.name);
}

/** Whether it has ended or waits, and has let go of its application. */
export async function isAtRest(platform: Platform, id: string): Promise<boolean> {
  const { application, run } = await runById(platform, id);
  if (run.status === 'running' || run.status === 'interrupted') return false;
  return !application.owner || run.number !== application.runs;
}

/** Resolves once the run is at rest, or after that long. */
export async function untilAtRest(platform: Platform, id: string, ms: number, signal?: AbortSignal): Promise<void> {
  const end = Date.now() + ms;
  for (let pause = 10; Date.now() < end && !signal?.aborted; pause = Math.min(pause * 1.2, 3 * POLL_MS)) {
    if (await isAtRest(platform, id)) return;
    await sleep(pause);
  }
}

/** The name of a run's application, provided that steering the application means steering this run. */
export async function steerable(platform: Platform, id: string): Promise<string> {
  const { application, run } = await runById(platform, id);
  const { last, unfinished } = await lastRuns(platform, application);
  if (!application.removed && (id === last.id || id === unfinished?.id)) return application.name;
  const since = application.removed ? 'has been undeployed' : `is at run ${last.number} (${last.title})`;
  throw refusal('earlier-run', `Run ${run.number} can no longer be steered: "${application.name}" ${since}.`);
}

export interface RunPlans {
  /** The part that the run follows. Element events without `part` belong to it. */
  main: string;
  /** The run's own plan, and one for each topology task that has begun. */
  parts: { part: string; file: string; xml: string; generated: boolean; called: { name: string; xml: string }[] }[];
}

export async function plansOfRun(platform: Platform, id: string): Promise<RunPlans> {
  await runById(platform, id);
  const { main, parts } = await loadRunSpec<RunSpec>(platform.store, id);
  return {
    main,
    parts: Object.entries(parts).map(([part, { plan, called, generated }]) => ({
      part,
      file: plan.file,
      xml: plan.xml,
      generated,
      called: Object.entries(called).map(([name, { xml }]) => ({ name, xml })),
    })),
  };
}
