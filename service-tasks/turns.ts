import pLimit from 'p-limit';

/** Each holder may have a connection or a process open. Half the usual limit on descriptors. */
const MOST_HOLDERS = 512;

/** Lets one holder per key go at a time, in the order of asking, and a bounded number in all. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();
  readonly #limit = pLimit(MOST_HOLDERS);

  take<T>(key: string, work: () => Promise<T>): Promise<T> {
    // A place is asked for only once the key is free, so those who queue for one key keep nobody else waiting.
    const result = (this.#last.get(key) ?? Promise.resolve()).then(() => this.#limit(work));
    const forget = (): void => {
      if (this.#last.get(key) === ended) this.#last.delete(key);
    };
    const ended: Promise<void> = result.then(forget, forget);
    this.#last.set(key, ended);
    return result;
  }
}
