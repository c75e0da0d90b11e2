import { describe, type FlowNode } from './graph.js';
import { PlanError } from './plan-error.js';

const MAX_RETURNS = 5_000;
/** Also counts other instances of a sub-process or called plan, which bounds a recursion that branches. */
const MAX_REPEATS = 100_000;

/** Counts how often one outside event brings tokens back to where it has taken them already. */
export class LoopGuard {
  readonly #visits = new Map<FlowNode, Set<object>>();
  #returns = 0;
  #repeats = 0;

  reset(): void {
    this.#visits.clear();
    this.#returns = this.#repeats = 0;
  }

  /** `instance` stands for one execution of whatever encloses the node. */
  visit(node: FlowNode, instance: object): void {
    const instances = this.#visits.get(node);
    if (!instances) return void this.#visits.set(node, new Set([instance]));
    if (instances.has(instance)) this.#returns++;
    instances.add(instance);
    if (++this.#repeats <= MAX_REPEATS && this.#returns <= MAX_RETURNS) return;
    const message = `The plan keeps coming back to ${describe(node)} without waiting for anything on the way.`;
    throw new PlanError('endless-loop', `${message} Check the loop's condition.`, node.id);
  }
}
