import type { Values } from '../tosca/value.js';
import type { OperationCall } from './contract.js';
import type { Place } from './place.js';

export interface Call {
  place: Place;
  request: Omit<OperationCall, 'signal' | 'halted'>;
  done(outputs: Values): void;
  /** Aborts the call's `signal`. */
  controller: AbortController;
  /** The plan went on without it. */
  overtaken: boolean;
}

/** The calls that the plan has asked for and that have no result yet. The same in a replay as in the first run. */
export class Calls {
  /** Asked for by the steps of this event, or held back behind an overtaken call. */
  readonly #queued = new Set<Call>();
  /** Made by this process or an earlier one, or about to be. */
  readonly #open = new Map<string, Call>();
  /** The open calls that this process has not made. */
  readonly #unmade = new Set<Call>();
  readonly #overtaken = new Set<Call>();
  readonly #toAbort: Call[] = [];

  add(place: Place, request: Call['request'], done: Call['done']): void {
    const call = { place, request, done, controller: new AbortController(), overtaken: false };
    this.#queued.add(call);
    place.job.onEnd(() => {
      this.#queued.delete(call);
      if (!this.#open.has(request.key)) return;
      call.overtaken = true;
      this.#overtaken.add(call);
      this.#toAbort.push(call);
    });
  }

  /** Opens the queued calls, unless an overtaken one may still be changing a host. */
  release(): void {
    if (this.#overtaken.size > 0) return;
    for (const call of this.#queued) {
      this.#open.set(call.request.key, call);
      this.#unmade.add(call);
    }
    this.#queued.clear();
  }

  takeUnmade(): Call[] {
    const calls = [...this.#unmade];
    this.#unmade.clear();
    return calls;
  }

  find(key: string): Call | undefined {
    return this.#open.get(key);
  }

  close(call: Call): void {
    this.#open.delete(call.request.key);
    this.#unmade.delete(call);
    this.#overtaken.delete(call);
  }

  get open(): Iterable<Call> {
    return this.#open.values();
  }

  /** Whether a call was overtaken since the last `abortOvertaken`. */
  get hasNewlyOvertaken(): boolean {
    return this.#toAbort.length > 0;
  }

  abortOvertaken(): void {
    for (const { controller } of this.#toAbort.splice(0)) controller.abort();
  }
}
