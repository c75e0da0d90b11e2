import { type ChildProcess, fork } from 'node:child_process';
import type { Logger } from 'pino';
import { Refusal, refusal } from '../../tosca/diagnostics.js';
import { MAX_TASKS_AT_ONCE } from '../limits.js';
import { packageFile } from '../package-files.js';
import type { ReplyMessage, WorkerSettings } from './protocol.js';
import type { TaskArgs, TaskName, TaskResult } from './tasks.js';

const EXIT_PATIENCE_MS = 3000;

/**
 * A process rather than a thread: when it dies, its claims are seen to be dead at once, and running out of memory
 * does not take the server with it.
 */
export class Worker {
  /** How many callers use it. */
  load = 0;
  readonly gone: Promise<void>;
  readonly #child: ChildProcess;
  readonly #pending = new Map<number, (reply: ReplyMessage) => void>();
  #calls = 0;

  constructor(settings: WorkerSettings) {
    const file = packageFile('dist', 'worker.js');
    this.#child = fork(file, [JSON.stringify(settings)], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
    this.#child.on('message', (reply: ReplyMessage) => this.#pending.get(reply.id)?.(reply));
    this.gone = new Promise<void>((resolve) => this.#child.on('exit', () => resolve()).on('error', () => resolve()));
    void this.gone.then(() => {
      for (const [id, settle] of this.#pending) settle(lost(id));
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  async call<Name extends TaskName>(user: string, task: Name, ...args: TaskArgs<Name>): Promise<TaskResult<Name>> {
    const id = ++this.#calls;
    const reply = await new Promise<ReplyMessage>((settle) => {
      this.#pending.set(id, settle);
      this.#child.send({ id, task, user, args }, (error) => error && settle(lost(id)));
    });
    this.#pending.delete(id);
    if ('refused' in reply) throw new Refusal(reply.refused);
    if ('fault' in reply) throw new Error(reply.fault);
    return reply.value as TaskResult<Name>;
  }

  async stop(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), EXIT_PATIENCE_MS);
    await this.gone;
    clearTimeout(timer);
  }
}

function lost(id: number): ReplyMessage {
  const message = 'The process that worked on this has ended. Try again, with the same Idempotency-Key if it had one.';
  return { id, refused: refusal('worker-lost', message).diagnostics };
}

/** Up to `size` workers, started as they are needed. */
export class Pool {
  readonly #workers = new Set<Worker>();
  readonly #size: number;
  readonly #settings: WorkerSettings;
  readonly #log: Logger;
  #tasks = 0;
  #stopped = false;

  constructor(size: number, settings: WorkerSettings, log: Logger) {
    this.#size = size;
    this.#settings = settings;
    this.#log = log;
    this.#add();
  }

  get pids(): number[] {
    return [...this.#workers].flatMap(({ pid }) => pid ?? []);
  }

  /** Lends out the worker that has the least to do. */
  async use<T>(work: (worker: Worker) => Promise<T>): Promise<T> {
    if (this.#stopped) throw refusal('stopping', 'The server is stopping. Try again when it is back.');
    const [least] = [...this.#workers].sort((a, b) => a.load - b.load);
    const worker = least && (least.load === 0 || this.#workers.size >= this.#size) ? least : this.#add();
    worker.load++;
    try {
      return await work(worker);
    } finally {
      worker.load--;
    }
  }

  async call<Name extends TaskName>(user: string, task: Name, ...args: TaskArgs<Name>): Promise<TaskResult<Name>> {
    if (this.#tasks >= MAX_TASKS_AT_ONCE) {
      throw refusal('overloaded', `The server is working on ${MAX_TASKS_AT_ONCE} requests already. Try again shortly.`);
    }
    this.#tasks++;
    return this.use((worker) => worker.call(user, task, ...args)).finally(() => this.#tasks--);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all([...this.#workers].map((worker) => worker.stop()));
  }

  #add(): Worker {
    const worker = new Worker(this.#settings);
    this.#workers.add(worker);
    this.#log.info({ worker: worker.pid }, 'worker started');
    void worker.gone.then(() => {
      this.#workers.delete(worker);
      if (!this.#stopped) this.#log.error({ worker: worker.pid }, 'worker died');
    });
    return worker;
  }
}
