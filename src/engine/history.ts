import { append } from '../tosca/collections.js';
import type { Value, Values } from '../tosca/value.js';
import type { Journal, JournalEntry } from './contract.js';
import { PlanError } from './plan-error.js';

interface About {
  key: string;
  element: string;
}

/** The outside events of a run. A stored format: add to it, and never change what an entry means. */
export type OutsideEvent =
  | (About & { kind: 'result'; outputs: Values })
  | (About & { kind: 'error'; code: string; message: string })
  | (About & { kind: 'overtaken' })
  | (About & { kind: 'timer' })
  | (About & { kind: 'approval'; approved: boolean; variables: Values })
  | { kind: 'message'; name: string; variables: Values };

interface Reading {
  kind: 'reading';
  element: string;
  name: string;
  value: Value;
}

export const MISMATCH = 'journal-mismatch';

export function mismatch(detail: string): PlanError {
  const remedy = 'Resume the run with the plan and the inputs that it began with.';
  return new PlanError(MISMATCH, `The journal does not fit the plan: ${detail}. ${remedy}`);
}

/**
 * A run's view of its journal. Readings are matched per element rather than by position: a result that came in while
 * the run was halting is only delivered on resume, so its readings stand later in the journal than it does.
 */
export class History {
  readonly events: OutsideEvent[] = [];
  readonly #journal: Journal;
  /** By element, the last one first. */
  readonly #recorded = new Map<string, Reading[]>();
  #fresh: Reading[] = [];
  #keys: Set<string> | undefined;

  constructor(journal: Journal) {
    this.#journal = journal;
    for (const entry of (journal.recorded as (OutsideEvent | Reading)[]).toReversed()) {
      if (entry.kind !== 'reading') this.events.push(entry);
      else append(this.#recorded, entry.element, entry);
    }
    this.events.reverse();
  }

  hasEventFor(key: string): boolean {
    this.#keys ??= new Set(this.events.flatMap((event) => ('key' in event ? event.key : [])));
    return this.#keys.has(key);
  }

  /** What `live` gave when the run first came here. */
  read<T extends Value>(element: string, name: string, live: () => T): T {
    const recorded = this.#recorded.get(element)?.pop();
    if (recorded && recorded.name !== name) throw mismatch(`"${element}" reads ${name}, not ${recorded.name}`);
    if (recorded) return recorded.value as T;
    const value = structuredClone(live());
    this.#fresh.push({ kind: 'reading', element, name, value });
    return value;
  }

  /** Runs a step. If it fails, its readings are not kept, so that a resumed run looks again. */
  attempt(step: () => void): void {
    const kept = this.#fresh.length;
    try {
      step();
    } catch (error) {
      this.#fresh.length = kept;
      throw error;
    }
  }

  /** Stores an event, if there is one, and the readings taken since the last commit. */
  commit(event?: OutsideEvent): void {
    if (event) this.#journal.append(event as unknown as JournalEntry);
    for (const reading of this.#fresh) this.#journal.append({ ...reading });
    this.discard();
  }

  discard(): void {
    this.#fresh = [];
  }

  assertAllRead(): void {
    for (const [element, [left]] of this.#recorded) {
      if (left) throw mismatch(`"${element}" no longer reads ${left.name}`);
    }
  }
}
