import { fold } from '../bpmn/catalog.js';
import { refusal } from '../tosca/diagnostics.js';
import type { Values } from '../tosca/value.js';
import type { Wait } from './contract.js';
import { describe } from './graph.js';
import type { Place } from './place.js';

export interface Listener {
  key: string;
  kind: Wait['kind'];
  name: string;
  /** In milliseconds since 1970, for a timer. */
  due?: number;
  /** A boundary event or the start of an event sub-process: it may happen, but no token is held up for it. */
  passive: boolean;
  place: Place;
  fire(variables: Values): void;
}

/** What the plan listens for, the oldest first. A listener lasts as long as its job. */
export class Waits {
  readonly #listeners = new Map<string, Listener>();
  readonly #shown = new Map<string, Wait>();
  /** Counts the changes. */
  version = 0;

  add(listener: Listener): void {
    const { key, kind, name, due, place } = listener;
    const time = due !== undefined && { due: new Date(due).toISOString() };
    this.#listeners.set(key, listener);
    this.#shown.set(key, { kind, element: place.node.id, name, ...time });
    this.version++;
    place.job.onEnd(() => {
      this.#listeners.delete(key);
      this.#shown.delete(key);
      this.version++;
    });
  }

  find(key: string): Listener | undefined {
    return this.#listeners.get(key);
  }

  get all(): Listener[] {
    return [...this.#listeners.values()];
  }

  get list(): Wait[] {
    return [...this.#shown.values()];
  }

  /** A signal reaches every listener. A message reaches one, and a token that waits for it comes first. */
  receivers(name: string, kinds: string[] = ['message', 'signal']): Listener[] {
    const wanted = fold(name);
    const named = this.all.filter((listener) => kinds.includes(listener.kind) && fold(listener.name) === wanted);
    const messages = named.filter(({ kind }) => kind === 'message');
    const receiver = messages.find(({ passive }) => !passive) ?? messages.at(-1);
    return named.filter((listener) => listener.kind === 'signal' || listener === receiver);
  }

  assertReceives(name: string): void {
    if (this.receivers(name).length > 0) return;
    const names = this.all.filter(({ kind }) => kind === 'message' || kind === 'signal').map(({ name }) => `"${name}"`);
    const instead = names.length > 0 ? ` It waits for: ${[...new Set(names)].join(', ')}.` : '';
    throw refusal('not-waiting', `The run does not wait for a message or signal "${name}".${instead}`);
  }

  /** Of several instances of one task, the oldest. */
  approval(task: string | undefined): Listener {
    const waiting = this.all.filter(({ kind }) => kind === 'approval');
    if (waiting.length === 0) throw refusal('not-waiting', 'The run does not wait for an approval.');
    let matching = waiting;
    if (task !== undefined) {
      matching = waiting.filter(({ place }) => place.node.id === task);
      const called = ({ name, place }: Listener) => [name, place.node.id].map(fold).includes(fold(task));
      if (matching.length === 0) matching = waiting.filter(called);
    }
    const [first] = matching;
    if (first && matching.every(({ place }) => place.node.id === first.place.node.id)) return first;
    const choices = [...new Set(waiting.map(({ place }) => describe(place.node)))].join(', ');
    if (first) throw refusal('ambiguous-approval', `Several approvals are waiting. Name one of: ${choices}.`);
    throw refusal('not-waiting', `No approval "${task}" is waiting. Name one of: ${choices}.`);
  }
}
