/** The runs that a server takes up by itself: queued, interrupted, or waiting for a timer that is due. */
import { applicationById } from '../../store/applications.js';
import { openRuns } from '../../store/runs.js';
import { now } from '../../store/store.js';
import type { Platform } from '../platform.js';
import type { Run } from '../runs/run.js';

export function isDue({ status, waits }: Run): boolean {
  const time = now();
  return status === 'running' || (status === 'waiting' && waits.some(({ due }) => due !== undefined && due <= time));
}

/** Oldest first. Those that `isKnown` are not even read. */
export async function dueRuns({ store }: Platform, isKnown: (run: string) => boolean): Promise<Run[]> {
  const found = [];
  for (const run of (await openRuns<Run>(store, isKnown)).filter(isDue)) {
    if (!(await applicationById(store, run.application)).owner) found.push(run);
  }
  return found.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}
