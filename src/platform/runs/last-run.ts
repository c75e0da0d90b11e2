import type { Application } from '../../store/applications.js';
import { loadRun } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import type { Run } from './run.js';

export interface LastRuns {
  last: Run;
  /** The last run that aimed at another model. May be `last`. */
  change: Run;
  /** The one that `resume` continues. Calling an operation to look around does not end a failed change. */
  unfinished: Run | undefined;
}

export async function lastRuns({ store }: Platform, { lastRun, lastChange }: Application): Promise<LastRuns> {
  const last = (await loadRun<Run>(store, lastRun))!;
  const change = lastChange === lastRun ? last : (await loadRun<Run>(store, lastChange))!;
  const lookedAround = last.kind === 'invoke' && last.status === 'failed';
  const candidates = lookedAround ? [change, last] : [last, change];
  return { last, change, unfinished: candidates.find(({ status }) => status !== 'done') };
}
