import type { Agenda, Step } from './agenda.js';
import type { Failure } from './contract.js';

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
