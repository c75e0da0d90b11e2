import type { Logger } from 'pino';
import type { Platform } from '../../platform/platform.js';
import type { Run } from '../../platform/runs/run.js';
import { type IdempotencyKey, runOfKey } from '../../store/idempotency-keys.js';
import { messageOf, refusal } from '../../tosca/diagnostics.js';
import type { Limits } from '../limits.js';
import type { ChangeBody, Continuation } from '../schemas/changes.js';
import type { Pool, Worker } from '../workers/pool.js';
import { jobQueue } from './job-queue.js';
import { type Queue, SWEEP_MS, type Taker } from './queue.js';
import { sweptQueue } from './swept-queue.js';

const LONGEST_PAUSE_MS = 300_000;

interface Parts {
  platform: Platform;
  runners: Pool;
  helpers: Pool;
  limits: Limits;
  log: Logger;
  onRest: (run: Pick<Run, 'kind' | 'status'>, seconds: number) => void;
}

/** Decides when runs go on, and in which worker. */
export class Scheduler implements Taker {
  readonly #parts: Parts;
  readonly #queue: Queue;
  readonly #driven = new Set<string>();
  readonly #starting = new Map<string, Promise<string>>();
  /** Runs that could not be taken up, or whose worker died. They are tried again, ever more rarely. */
  readonly #setbacks = new Map<string, { count: number; until: number }>();
  #slots = 0;
  #recording = 0;
  #stopped = false;

  constructor(parts: Parts) {
    const { platform, log } = parts;
    this.#parts = parts;
    this.#queue = (platform.store.backend.isCluster ? jobQueue : sweptQueue)(platform, this, log);
  }

  get freePlaces(): number {
    return this.#stopped ? 0 : this.#parts.limits.maxRuns - this.#slots;
  }

  get counts(): { running: number; queued: number } {
    return { running: this.#slots, queued: this.#queue.length + this.#recording };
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
  watch(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => (this.#stopped = true));
    return this.#queue.watch(signal);
  }

  wants(id: string): boolean {
    return !this.#stopped && !this.#driven.has(id) && (this.#setbacks.get(id)?.until ?? 0) <= Date.now();
  }

  takeUp(id: string): void {
    this.#parts.log.info({ run: id }, 'taking up a run');
    this.#driven.add(id);
    void this.#drive((worker) => worker.call('', 'takeUpRun', id))
      .catch((error: unknown) => this.#putOff(id, error))
      .then((driven) => driven || this.#driven.delete(id));
  }

  #refuseIfFull(): void {
    const { running, queued } = this.counts;
    const { maxRuns, maxQueued } = this.#parts.limits;
    if (running + queued < maxRuns + maxQueued) return;
    throw refusal('overloaded', `The server is full: ${running} running and ${queued} queued. Try again later.`);
  }

  async #record(user: string, body: ChangeBody, idempotencyKey?: IdempotencyKey): Promise<string> {
    this.#refuseIfFull();
    if (this.freePlaces > 0 && this.#queue.length === 0) {
      return (await this.#drive((worker) => worker.call(user, 'start', body, { idempotencyKey })))!;
    }
    this.#recording++;
    const id = await this.#parts.helpers
      .use((worker) => worker.call(user, 'start', body, { idempotencyKey, queue: true }))
      .finally(() => this.#recording--);
    this.#queue.add(id);
    return id;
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
          this.#queue.advance();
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
    for (const [old, { until }] of this.#setbacks)
      if (until + LONGEST_PAUSE_MS < Date.now()) this.#setbacks.delete(old);
    const count = (this.#setbacks.get(id)?.count ?? 0) + 1;
    const pause = Math.min((2 ** (count - 1) - 1) * SWEEP_MS, LONGEST_PAUSE_MS);
    this.#setbacks.set(id, { count, until: Date.now() + pause });
    this.#parts.log.warn({ run: id, reason: messageOf(error) }, 'run put off');
  }
}
