export type Step = () => void;

/**
 * Everything that follows from one outside event, as a queue of steps: the stack stays flat however long the plan is,
 * and the order is the same on every replay.
 */
export class Agenda {
  #steps: Step[] = [];
  readonly #last: Step[] = [];

  push(step: Step): void {
    this.#steps.push(step);
  }

  /** Runs the step once every token has come to rest. */
  pushLast(step: Step): void {
    this.#last.push(step);
  }

  /** `run` is handed each step in turn. */
  drain(run: (step: Step) => void): void {
    do {
      while (this.#steps.length > 0) {
        const steps = this.#steps;
        this.#steps = [];
        for (const step of steps) run(step);
      }
      const last = this.#last.shift();
      if (last) run(last);
    } while (this.#steps.length > 0 || this.#last.length > 0);
  }
}
