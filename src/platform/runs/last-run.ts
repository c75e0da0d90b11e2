import type { Application } from '../../store/applications.js';
import { runsById } from '../../store/listings.js';
import type { Platform } from '../platform.js';
import type { Run } from './run.js';

export interface LastRuns {
  last: Run;
  /** The last run that aimed at another model. May be `last`. */
  change: Run;
  /** The one that `resume` continues. Calling an operation to look around does not end a failed change. */
  unfinished: Run | undefined;
}

export async function lastRuns(platform: Platform, application: Application): Promise<LastRuns> {
  return (await lastRunsOfAll(platform, [application]))[0]!;
}

export async function lastRunsOfAll({ store }: Platform, applications: Application[]): Promise<LastRuns[]> {
  const runs = await runsById<Run>(
    store,
    applications.flatMap(({ lastRun, lastChange }) => [lastRun, lastChange]),
  );
  return applications.map(({ lastRun, lastChange }) => among(runs.get(lastRun)!, runs.get(lastChange)!));
}

function among(last: Run, change: Run): LastRuns {
  const lookedAround = last.kind === 'invoke' && last.status === 'failed';
  const candidates = lookedAround ? [change, last] : [last, change];
  return { last, change, unfinished: candidates.find(({ status }) => status !== 'done') };
}
