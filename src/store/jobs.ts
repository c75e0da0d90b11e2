/**
 * In a cluster, each run that will need a server has one job of graphile-worker, keyed by its id. A job only says
 * when to look at the run. Who drives it is settled by the claim, so looking early or twice does no harm.
 */
import { sql } from 'kysely';
import type { RunRow } from './runs.js';
import type { Store } from './store.js';

export const JOBS_SCHEMA = 'topoplan_jobs';
export const TASK = 'run';
/** A server with no free place leaves jobs with this flag to others. */
export const NEEDS_PLACE = 'needs-place';

export interface Job {
  /** When to look: at this time, but no sooner than `afterMs` from now. */
  at?: string;
  afterMs?: number;
  /** A queued run or a timer. A run that was under way is taken over whether or not there is a place. */
  needsPlace: boolean;
}

/** The job of a run that nobody drives. */
export function idleJob(run: Pick<RunRow, 'status' | 'waits'>): Job | undefined {
  if (run.status === 'running') return { needsPlace: true };
  const at = run.status === 'waiting' ? run.waits.flatMap(({ due }) => due ?? []).sort()[0] : undefined;
  return at === undefined ? undefined : { at, needsPlace: true };
}

/** Replaces or removes a run's job. Call it in a transaction that has locked the run's application. */
export async function putJob({ db, backend }: Store, run: string, job: Job | undefined): Promise<void> {
  if (!backend.isCluster) return;
  const schema = sql.id(JOBS_SCHEMA);
  if (!job) {
    await sql`select from ${schema}.remove_job(${run})`.execute(db);
    return;
  }
  const { at = null, afterMs = at === null ? 0 : null, needsPlace } = job;
  await sql`select from ${schema}.add_job(
    ${TASK},
    json_build_object('run', ${run}::text),
    job_key => ${run},
    run_at => greatest(${at}::timestamptz, now() + ${afterMs} * interval '1 ms'),
    priority => ${Number(needsPlace)},
    flags => ${needsPlace ? [NEEDS_PLACE] : null}
  )`.execute(db);
}
