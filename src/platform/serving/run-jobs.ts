import { CLAIM_MS, ownershipOf, selectApplications } from '../../store/claims.js';
import { idleJob, putJob } from '../../store/jobs.js';
import type { JobHandling, JobRunner, TakenJob } from '../../store/postgres/job-runner.js';
import { loadRun } from '../../store/runs.js';
import { inTransaction, locking } from '../../store/store.js';
import type { Platform } from '../platform.js';
import type { Run } from '../runs/run.js';
import { isDue } from './due-runs.js';

export type { JobRunner, TakenJob };

const SOON_MS = 1000;

/** What a server can do about a run that is due: take it, leave it at the head of the queue, or leave it for a while. */
export type Offer = 'take' | 'full' | 'later';

export async function jobRunnerOf({ store }: Platform, handling: JobHandling): Promise<JobRunner> {
  return new (await import('../../store/postgres/job-runner.js')).JobRunner(store, handling);
}

/** Looks at the run of a job, and gives it its next job. True if the caller has to take the run up now. */
export function attendTo(platform: Platform, { run: id, dueAt, needsPlace }: TakenJob, offer: Offer): Promise<boolean> {
  return inTransaction(platform.store, async (store) => {
    // The owner's commits take this lock too, so no job that is put here replaces a newer one.
    const ofRun = store.db.selectFrom('runs').select('application_id').where('id', '=', id);
    const application = await locking(
      store,
      'forUpdate',
      selectApplications(store).where('id', '=', ofRun),
    ).executeTakeFirst();
    const run = await loadRun<Run>(store, id);
    const job = run && idleJob(run);
    if (!application || !run || !job) return false;

    const isOwned = ownershipOf(application) !== undefined;
    if (isOwned && run.status === 'running')
      await putJob(store, id, { at: application.owned_until!, needsPlace: false });
    else if (isOwned || !isDue(run)) await putJob(store, id, { ...job, afterMs: SOON_MS });
    else if (offer === 'full') await putJob(store, id, { at: dueAt, needsPlace });
    else if (offer === 'later') await putJob(store, id, { afterMs: SOON_MS, needsPlace });
    else {
      // Should this server die before it has the claim, another one comes by then.
      await putJob(store, id, { afterMs: CLAIM_MS, needsPlace: false });
      return true;
    }
    return false;
  });
}
