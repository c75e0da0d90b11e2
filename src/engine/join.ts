import { cached } from '../tosca/collections.js';
import type { Flow, FlowNode } from './graph.js';

export function isJoin({ type, incoming }: FlowNode): boolean {
  return incoming.length > 1 && (type === 'ParallelGateway' || type === 'InclusiveGateway');
}

/** The tokens that wait at a parallel or inclusive gateway, counted for each incoming flow. */
export class Join {
  readonly node: FlowNode;
  readonly #tokens = new Map<Flow, number>();
  readonly #reachable = new Map<FlowNode, Flow[]>();

  constructor(node: FlowNode) {
    this.node = node;
  }

  add(flow: Flow): void {
    this.#tokens.set(flow, (this.#tokens.get(flow) ?? 0) + 1);
  }

  get isEmpty(): boolean {
    return this.#tokens.size === 0;
  }

  get isFull(): boolean {
    return this.#tokens.size === this.node.incoming.length;
  }

  /**
   * The standard's rule for an inclusive gateway: it waits for a token that can reach one of its empty flows, and none
   * of those that hold a token already.
   */
  waitsForAny(occupied: Iterable<FlowNode>): boolean {
    for (const node of occupied) {
      if (node === this.node) continue;
      // A boundary event that listens is a token of its own.
      for (const origin of [node, ...node.boundaries]) {
        const flows = cached(this.#reachable, origin, () => this.#flowsReachedFrom(origin));
        if (flows.length > 0 && !flows.some((flow) => this.#tokens.has(flow))) return true;
      }
    }
    return false;
  }

  /** Takes one token from each flow that has any, and says how many that made. */
  consume(): number {
    const taken = this.#tokens.size;
    for (const [flow, count] of this.#tokens) {
      if (count > 1) this.#tokens.set(flow, count - 1);
      else this.#tokens.delete(flow);
    }
    return taken;
  }

  missing(): FlowNode[] {
    return this.node.incoming.filter((flow) => !this.#tokens.has(flow)).map(({ source }) => source);
  }

  #flowsReachedFrom(start: FlowNode): Flow[] {
    const flows: Flow[] = [];
    const seen = new Set([start]);
    for (const node of seen) {
      if (node !== start) for (const boundary of node.boundaries) seen.add(boundary);
      if (node.link) seen.add(node.link);
      for (const flow of node.outgoing) {
        if (flow.target === this.node) flows.push(flow);
        else seen.add(flow.target);
      }
    }
    return flows;
  }
}
