import type { Failure } from './contract.js';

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

/** Something under way. Jobs form a tree: ending one ends all that it started, and errors climb towards the root. */
export class Job {
  /** Gives the step that takes over after a failure, if this job has one. Changes nothing by itself. */
  catches?: (failure: Failure) => Step | undefined;
  readonly #agenda: Agenda;
  readonly #parent: Job | undefined;
  readonly #endings = new Set<Step>();
  readonly #end = (): void => this.end();
  #ended = false;

  constructor(agenda: Agenda, parent?: Job) {
    this.#agenda = agenda;
    this.#parent = parent;
    parent?.onEnd(this.#end);
  }

  child(): Job {
    return new Job(this.#agenda, this);
  }

  onEnd(step: Step): void {
    this.#endings.add(step);
  }

  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    if (this.#parent) this.#parent.#endings.delete(this.#end);
    for (const step of [...this.#endings].reverse()) step();
    this.#endings.clear();
  }

  /** Queues a step, which is dropped if the job ends first. */
  next(step: Step): void {
    this.#agenda.push(() => this.#ended || step());
  }

  atRest(step: Step): void {
    this.#agenda.pushLast(() => this.#ended || step());
  }

  /** The step of the innermost job that catches the failure. */
  catcher(failure: Failure): Step | undefined {
    return this.catches?.(failure) ?? this.#parent?.catcher(failure);
  }
}
