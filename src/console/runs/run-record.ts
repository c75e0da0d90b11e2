import type { Invocation, RunEvent } from '../api/types.js';

/** Of each operation's output, the page keeps the end. */
const MOST_LOG_CHARACTERS = 200_000;

/** One attempt at an operation. */
export interface Step
  extends Pick<Invocation, 'number' | 'element' | 'label' | 'operation' | 'status' | 'attempt' | 'seconds'> {
  log: string;
  isLogCut?: boolean;
  /** The step whose end let the plan reach this one. */
  after?: number;
}

/** All that a run's events have told so far. */
export class RunRecord {
  position = 0;
  readonly steps = new Map<number, Step>();
  /** Each element's state, by the part of the run (undefined for the main one) and then by called plan. */
  readonly states = new Map<string | undefined, Map<string | undefined, Map<string, string>>>();
  readonly #latestStepOf = new Map<string, number>();
  readonly #reachedAfter = new Map<string, number | undefined>();
  #lastEnded: number | undefined;

  take(event: RunEvent): void {
    this.position = event.position;
    if (event.type === 'element') {
      const { part, plan, element, state } = event;
      if (!this.states.has(part)) this.states.set(part, new Map());
      const plans = this.states.get(part)!;
      plans.set(plan, (plans.get(plan) ?? new Map<string, string>()).set(element, state));
      if (state === 'active') this.#reachedAfter.set(element, this.#lastEnded);
      else this.#lastEnded = this.#latestStepOf.get(element) ?? this.#lastEnded;
    } else if (event.type === 'operation') {
      const known = this.steps.get(event.number) ?? { log: '', after: this.#reachedAfter.get(event.element) };
      this.steps.set(event.number, { ...known, ...event });
      this.#latestStepOf.set(event.element, event.number);
    } else if (event.type === 'log') {
      const step = this.steps.get(event.number);
      if (!step) return;
      step.log += event.text.endsWith('\n') ? event.text : `${event.text}\n`;
      if (step.log.length < 2 * MOST_LOG_CHARACTERS) return;
      Object.assign(step, { log: step.log.slice(-MOST_LOG_CHARACTERS), isLogCut: true });
    }
  }
}
