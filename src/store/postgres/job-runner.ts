/** The only user of graphile-worker's library. */
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger, runMigrations, runTaskList, type Task, type WorkerPool } from 'graphile-worker';
import { sql } from 'kysely';
import type pg from 'pg';
import { JOBS_SCHEMA, NEEDS_PLACE, TASK } from '../jobs.js';
import type { Store } from '../store.js';
import type { PostgresBackend } from './backend.js';
import type { Connections } from './connections.js';
import { IDLE_TRANSACTION_MS } from './driver.js';

const CONCURRENCY = 2;
const POLL_MS = 500;
const RESTART_MS = 1000;
/** Looking at a run takes milliseconds, so a job that is held for this long is with a dead or frozen server. */
const HELD_MS = 3000;

const shared = { schema: JOBS_SCHEMA, logger: new Logger(() => () => undefined), noPreparedStatements: true };

export async function installJobs(connections: Connections): Promise<void> {
  const pgPool = connections.pool(1);
  try {
    await connections.reach(() => runMigrations({ ...shared, pgPool }));
    // Every added job uses up a number of this sequence, although there is only one task.
    await connections.reach(() => pgPool.query(`alter table ${JOBS_SCHEMA}._private_tasks alter id set cycle`));
  } finally {
    await pgPool.end();
  }
}

export interface TakenJob {
  run: string;
  dueAt: string;
  needsPlace: boolean;
}

export interface JobHandling {
  hasPlace: () => boolean;
  /** Has to put the run's job anew, if it still needs one. */
  handle: (job: TakenJob) => Promise<void>;
  onError: (error: unknown) => void;
}

/** Hands one server the jobs that are due. */
export class JobRunner {
  readonly #store: Store;
  readonly #handling: JobHandling;
  #workers: WorkerPool | undefined;

  constructor(store: Store, handling: JobHandling) {
    this.#store = store;
    this.#handling = handling;
  }

  /** After an outage it begins afresh, since graphile-worker gives up on some faults and backs off for minutes on others. */
  async run(signal: AbortSignal): Promise<void> {
    // graphile-worker also prints its faults this way, past any logger, and would break up the server's JSON log.
    console.trace = () => undefined;
    const pgPool = (this.#store.backend as PostgresBackend).connections.pool(CONCURRENCY + 1);
    do await this.#runUntilFault(pgPool, signal);
    while (await sleep(RESTART_MS, true, { signal }).catch(() => false));
    await pgPool.end();
  }

  nudge(): void {
    this.#workers?.nudge(1);
  }

  /** Frees what dead and frozen servers hold, and gives the number of due jobs that wait for a place. */
  async tidy(): Promise<number> {
    const { db } = this.#store;
    const schema = sql.id(JOBS_SCHEMA);
    // The timeout on idle transactions misses a process that froze in the middle of sending or reading.
    await sql`select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and usename = current_user and application_name = 'topoplan'
        and state = 'active' and wait_event_type = 'Client' and backend_xid is not null
        and state_change < now() - ${IDLE_TRANSACTION_MS} * interval '1 ms'`.execute(db);
    // Adding it again is safer than unlocking it: a server that wakes deletes the job that it took, by its id.
    await sql`select count(${schema}.add_job(${TASK}, json_build_object('run', key), job_key => key, run_at => run_at,
        priority => priority, flags => case when priority > 0 then array[${NEEDS_PLACE}] end))
      from (select * from ${schema}.jobs where key is not null
        and (locked_at < now() - ${HELD_MS} * interval '1 ms' or last_error is not null) order by key) as held`.execute(
      db,
    );
    await sql`select from ${schema}.complete_jobs(array(select id from ${schema}.jobs where key is null))`.execute(db);
    const { rows } = await sql<{ queued: number }>`select count(*)::int as queued from ${schema}.jobs
      where priority > 0 and key is not null and run_at <= now()`.execute(db);
    return rows[0]!.queued;
  }

  async #runUntilFault(pgPool: pg.Pool, signal: AbortSignal): Promise<void> {
    const { hasPlace, handle, onError } = this.#handling;
    const events = new EventEmitter();
    for (const fault of ['pool:listen:error', 'pool:fatalError', 'worker:getJob:error']) {
      events.on(fault, ({ error }: { error: unknown }) => events.emit('fault', error));
    }
    events.on('job:error', ({ error }: { error: unknown }) => onError(error));
    const task: Task = (payload, { job }) =>
      handle({ ...(payload as { run: string }), dueAt: job.run_at.toISOString(), needsPlace: job.priority > 0 });
    const workers = runTaskList(
      {
        ...shared,
        events,
        concurrency: CONCURRENCY,
        pollInterval: POLL_MS,
        noHandleSignals: true,
        forbiddenFlags: () => (hasPlace() ? null : [NEEDS_PLACE]),
        // Outside a batch, a failure to complete a job is an unhandled rejection.
        preset: { worker: { completeJobBatchDelay: 0, failJobBatchDelay: 0 } },
      },
      { [TASK]: task },
      pgPool,
    );
    this.#workers = workers;
    workers.promise.catch((error: unknown) => events.emit('fault', error));
    const faults = await once(events, 'fault', { signal }).catch(() => []);
    this.#workers = undefined;
    for (const fault of faults) onError(fault);
    Promise.resolve(workers.gracefulShutdown()).catch(() => undefined);
  }
}
