import { LONGEST_TIMER } from '../../timer-limit.js';

/** A time limit whose clock can stand still. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  #left: number;
  #since = 0;
  #stops = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(milliseconds: number) {
    this.#left = Math.min(milliseconds, LONGEST_TIMER);
    this.#run();
  }

  async notCounting(wait: Promise<void>): Promise<void> {
    this.stop();
    await wait.finally(() => --this.#stops === 0 && this.#run());
  }

  stop(): void {
    if (this.#stops++ > 0) return;
    clearTimeout(this.#timer);
    this.#left -= performance.now() - this.#since;
  }

  #run(): void {
    this.#since = performance.now();
    this.#timer = setTimeout(() => this.#controller.abort(), Math.max(0, Math.ceil(this.#left))).unref();
  }
}
