import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Platform } from '../platform/platform.js';
import type { Run } from '../platform/runs/run.js';
import { dueRuns } from '../platform/serving/due-runs.js';
import { type IdempotencyKey, runOfKey } from '../store/idempotency-keys.js';
import { messageOf, refusal } from '../tosca/diagnostics.js';
import type { Limits } from './limits.js';
import type { ChangeBody, Continuation } from './schemas/changes.js';
import type { Pool, Worker } from './workers/pool.js';

const SWEEP_MS = 1000;
const LONGEST_PAUSE_MS = 300_000;

interface Parts {
  platform: Platform;
  runners: Pool;
  helpers: Pool;
  limits: Limits;
  log: Logger;
  onRest: (run: Pick<Run, 'kind' | 'status'>, seconds: number) => void;
}

/**
 * Decides when and where runs go on. Its queue is only an order: a queued run is in the store like an interrupted
 * one, so a restart finds both.
 */
export class Scheduler {
  readonly #parts: Parts;
  readonly #queue = new Set<string>();
  readonly #driven = new Set<string>();
  readonly #starting = new Map<string, Promise<string>>();
  /** Runs that could not be taken up, or whose worker died. They are tried again, ever more rarely. */
  readonly #setbacks = new Map<string, { count: number; until: number }>();
  #slots = 0;
  #recording = 0;
  #stopped = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get counts(): { running: number; queued: number } {
    return { running: this.#slots, queued: this.#queue.size + this.#recording };
  }

  /** Resolves with the run's id once it is on record. */
  async start(user: string, body: ChangeBody, key?: IdempotencyKey): Promise<string> {
    if (!key) return this.#record(user, body);
    const earlier = (): Promise<string | undefined> => runOfKey(this.#parts.platform.store, key);
    const once = async (): Promise<string> =>
      (await earlier()) ??
      // Another server may have taken the key meanwhile, or a worker may have died after its commit.
      this.#record(user, body, key).catch(async (error: unknown) => (await earlier()) ?? Promise.reject(error));
    const mine = this.#starting.get(key.id)?.then(once, once) ?? once();
    this.#starting.set(key.id, mine);
    return mine.finally(() => this.#starting.get(key.id) === mine && this.#starting.delete(key.id));
  }

  /** An answer or a resume does not wait in the queue, as the run may need it to make room. */
  async goOn(user: string, request: Continuation): Promise<string> {
    this.#refuseIfFull();
    return (await this.#drive((worker) => worker.call(user, 'goOn', request)))!;
  }

  /** Takes up interrupted runs and due timers, until `signal` aborts. */
  async watch(signal: AbortSignal): Promise<void> {
    do await this.#sweep().catch((error: unknown) => this.#parts.log.error({ err: error }, 'cannot look for due runs'));
    while (await sleep(SWEEP_MS, true, { signal }).catch(() => false));
    this.#stopped = true;
  }

  async #sweep(): Promise<void> {
    const found = await dueRuns(this.#parts.platform, (id) => this.#queue.has(id) || this.#driven.has(id));
    for (const { id } of found) if ((this.#setbacks.get(id)?.until ?? 0) <= Date.now()) this.#queue.add(id);
    for (const [id, { until }] of this.#setbacks) if (until + LONGEST_PAUSE_MS < Date.now()) this.#setbacks.delete(id);
    this.#advance();
  }

  #refuseIfFull(): void {
    const { running, queued } = this.counts;
    const { maxRuns, maxQueued } = this.#parts.limits;
    if (running + queued < maxRuns + maxQueued) return;
    throw refusal('overloaded', `The server is full: ${running} running and ${queued} queued. Try again later.`);
  }

  async #record(user: string, body: ChangeBody, idempotencyKey?: IdempotencyKey): Promise<string> {
    this.#refuseIfFull();
    const { helpers, limits } = this.#parts;
    if (this.#slots < limits.maxRuns && this.#queue.size === 0) {
      return (await this.#drive((worker) => worker.call(user, 'start', body, { idempotencyKey })))!;
    }
    this.#recording++;
    const id = await helpers
      .use((worker) => worker.call(user, 'start', body, { idempotencyKey, queue: true }))
      .finally(() => this.#recording--);
    this.#queue.add(id);
    this.#advance();
    return id;
  }

  #advance(): void {
    for (const id of this.#queue) {
      if (this.#stopped || this.#slots >= this.#parts.limits.maxRuns) return;
      this.#queue.delete(id);
      if (this.#driven.has(id)) continue;
      this.#driven.add(id);
      void this.#drive((worker) => worker.call('', 'takeUpRun', id))
        .catch((error: unknown) => this.#putOff(id, error))
        .then((driven) => driven || this.#driven.delete(id));
    }
  }

  /** Holds a slot from `begin` until the run that it names is at rest. */
  #drive(begin: (worker: Worker) => Promise<string | undefined>): Promise<string | undefined> {
    this.#slots++;
    return new Promise((resolve, reject) => {
      this.#parts.runners
        .use(async (worker) => {
          const id = await begin(worker);
          resolve(id);
          if (id !== undefined) await this.#follow(worker, id);
        })
        .finally(() => {
          this.#slots--;
          this.#advance();
        })
        .catch(reject);
    });
  }

  async #follow(worker: Worker, id: string): Promise<void> {
    const { log, onRest } = this.#parts;
    const began = performance.now();
    this.#driven.add(id);
    try {
      const run = await worker.call('', 'finish', id);
      // Still running: it only passed an answer on to the process that drives the run.
      if (run.status === 'running') return;
      log.info({ run: id, ...run }, 'run at rest');
      onRest(run, (performance.now() - began) / 1000);
    } catch (error) {
      this.#putOff(id, error);
    } finally {
      this.#driven.delete(id);
    }
  }

  #putOff(id: string, error: unknown): undefined {
    if (this.#stopped) return;
    const count = (this.#setbacks.get(id)?.count ?? 0) + 1;
    const pause = Math.min((2 ** (count - 1) - 1) * SWEEP_MS, LONGEST_PAUSE_MS);
    this.#setbacks.set(id, { count, until: Date.now() + pause });
    this.#parts.log.warn({ run: id, reason: messageOf(error) }, 'run put off');
  }
}
