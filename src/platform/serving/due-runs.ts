/** The runs that a server takes up by itself: queued, interrupted, or waiting for a timer that is due. */
import { applicationById } from '../../store/applications.js';
import { idleJob } from '../../store/jobs.js';
import { loadRun, openRuns } from '../../store/runs.js';
import { now } from '../../store/store.js';
import type { Platform } from '../platform.js';
import type { Run } from '../runs/run.js';

export function isDue(run: Run): boolean {
  const job = idleJob(run);
  return job !== undefined && (job.at ?? '') <= now();
}

/** Oldest first. Those that `isKnown` are not even read. */
export async function dueRuns({ store }: Platform, isKnown: (run: string) => boolean): Promise<Run[]> {
  const found = [];
  for (const run of (await openRuns<Run>(store, isKnown)).filter(isDue)) {
    if ((await applicationById(store, run.application)).owner) continue;
    // It may have ended since it was read, and taking it up would make its application busy for nothing.
    if (isDue((await loadRun<Run>(store, run.id))!)) found.push(run);
  }
  return found.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
}
