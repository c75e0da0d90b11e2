import type { Step } from '../../planning/step-graph.js';
import { refusal } from '../../tosca/diagnostics.js';

export type StepData = Omit<Step, 'after'>;
type Edges = Map<StepData, Set<StepData>>;

export interface Neighbours {
  after: StepData[];
  before: StepData[];
}

/** A partial order of steps that can be changed, and gains no edge that others imply. */
export class StepOrder {
  readonly #earlier: Edges = new Map();
  readonly #later: Edges = new Map();

  get members(): StepData[] {
    return [...this.#earlier.keys()];
  }

  add(step: StepData): void {
    this.#earlier.set(step, new Set());
    this.#later.set(step, new Set());
  }

  link(first: StepData, next: StepData): void {
    this.#later.get(first)!.add(next);
    this.#earlier.get(next)!.add(first);
  }

  /** Whatever came before the step still comes before whatever came after it. */
  remove(step: StepData): void {
    const [earlier, later] = [[...this.#earlier.get(step)!], [...this.#later.get(step)!]];
    for (const first of earlier) this.#unlink(first, step);
    for (const next of later) this.#unlink(step, next);
    for (const first of earlier) {
      const implied = beyond([first], this.#later);
      for (const next of later) if (!implied.has(next)) this.link(first, next);
    }
    this.#earlier.delete(step);
    this.#later.delete(step);
  }

  /** With one side given, the step goes between that side and its present neighbours. */
  insert(step: StepData, place: Neighbours): void {
    const { after, before } = place;
    this.#refuseCycle(step, place);
    this.#place(step, place, {
      after: after.length > 0 ? [] : [...beyond(before, this.#earlier)],
      before: before.length > 0 ? [] : [...beyond(after, this.#later)],
    });
  }

  /** The step keeps each of its old relations that does not contradict the new place. */
  move(step: StepData, place: Neighbours): void {
    this.#refuseCycle(step, place);
    const old = { after: [...beyond([step], this.#earlier)], before: [...beyond([step], this.#later)] };
    this.remove(step);
    this.#place(step, place, old);
  }

  /** Each comes later than those in its `after`. Steps on a cycle, and all that follow them, are missing. */
  sorted(): Step[] {
    const waiting = new Map([...this.#earlier].map(([step, { size }]) => [step, size]));
    const ready = this.members.filter((step) => waiting.get(step) === 0);
    for (const step of ready) {
      for (const next of this.#later.get(step)!) {
        waiting.set(next, waiting.get(next)! - 1);
        if (waiting.get(next) === 0) ready.push(next);
      }
    }
    return ready.map((step) => ({ ...step, after: [...this.#earlier.get(step)!].map(({ id }) => id) }));
  }

  #refuseCycle(step: StepData, { after, before }: Neighbours): void {
    if (after.includes(step) || before.includes(step)) {
      throw refusal('plan-cycle', `"${step.label}" cannot come before or after itself. Name another step.`);
    }
    for (const next of before) {
      const following = beyond([next], this.#later).add(next);
      const first = after.find((candidate) => following.has(candidate));
      if (!first) continue;
      const wish = `"${step.label}" cannot come both after "${first.label}" and before "${next.label}"`;
      throw refusal('plan-cycle', `${wish}: the steps would wait for each other. Leave out one of the two.`);
    }
  }

  #place(step: StepData, { after, before }: Neighbours, wherePossible: Neighbours): void {
    const mustPrecede = new Set([...after, ...beyond(after, this.#earlier)]);
    const mustFollow = new Set([...before, ...beyond(before, this.#later)]);
    const preceding = new Set([...mustPrecede, ...wherePossible.after.filter((other) => !mustFollow.has(other))]);
    const following = new Set([...mustFollow, ...wherePossible.before.filter((other) => !mustPrecede.has(other))]);
    const nearest = (steps: Set<StepData>, edges: Edges): StepData[] =>
      [...steps].filter((other) => ![...edges.get(other)!].some((neighbour) => steps.has(neighbour)));

    for (const first of preceding) {
      for (const next of this.#later.get(first)!) if (following.has(next)) this.#unlink(first, next);
    }
    this.add(step);
    for (const first of nearest(preceding, this.#later)) this.link(first, step);
    for (const next of nearest(following, this.#earlier)) this.link(step, next);
  }

  #unlink(first: StepData, next: StepData): void {
    this.#later.get(first)!.delete(next);
    this.#earlier.get(next)!.delete(first);
  }
}

/** All that lies one or more edges away. */
function beyond(steps: StepData[], edges: Edges): Set<StepData> {
  const found = new Set(steps.flatMap((step) => [...edges.get(step)!]));
  for (const step of found) for (const neighbour of edges.get(step)!) found.add(neighbour);
  return found;
}
