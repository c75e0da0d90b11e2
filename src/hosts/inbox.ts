import { ContactLost } from './link.js';

export interface Answer {
  kind: string;
  detail: string;
  parts: Buffer[];
}

/** The answers to the requests that carry one token, in order. */
export class Inbox {
  readonly token: string;
  readonly #answers: Answer[] = [];
  #lost = false;
  #waiter: (() => void) | undefined;

  constructor(token: string) {
    this.token = token;
  }

  /** Gives nothing if woken or out of time. Rejects with `ContactLost`. */
  async next(milliseconds?: number): Promise<Answer | undefined> {
    if (this.#answers.length === 0 && !this.#lost) {
      const timer = milliseconds === undefined ? undefined : setTimeout(() => this.wake(), milliseconds);
      await new Promise<void>((resolve) => (this.#waiter = resolve));
      clearTimeout(timer);
    }
    if (this.#answers.length === 0 && this.#lost) throw new ContactLost('the connection was lost');
    return this.#answers.shift();
  }

  wake(): void {
    this.#waiter?.();
  }

  deliver(answer: Answer): void {
    this.#answers.push(answer);
    this.wake();
  }

  lose(): void {
    this.#lost = true;
    this.wake();
  }
}
