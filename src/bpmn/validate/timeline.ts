import { append } from '../../tosca/collections.js';
import { isHandler, triggerName, triggerOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { Scope } from '../scope.js';
import { Graph } from './graph.js';

/** The instant at which an element begins or ends. */
export interface Moment {
  next: Moment[];
}

/** Which moments of a process can come before which, through its sub-processes, loops and signals. */
export class Timeline {
  readonly #spans = new Map<BpmnElement, { begin: Moment; end: Moment }>();
  readonly #graph: Graph<Moment>;

  constructor(process: BpmnElement, scopes: Scope[]) {
    const broadcasts = new Map<string, Moment>();
    for (const scope of scopes) {
      const { begin, end } = this.spanOf(scope.element);
      // A handler may run after anything else in its scope.
      const late: Moment = { next: scope.nodes.filter(isHandler).map((handler) => this.spanOf(handler).begin) };
      for (const start of scope.starts) begin.next.push(this.spanOf(start).begin);
      for (const element of [...scope.nodes, ...scope.flows]) {
        const span = this.spanOf(element);
        for (const next of scope.next(element)) span.end.next.push(this.spanOf(next).begin);
        span.end.next.push(end, late);
        if (element.loopCharacteristics) span.end.next.push(span.begin);
        if (!['signal', 'message'].includes(triggerOf(element)) && element.$type !== 'bpmn:ReceiveTask') continue;
        const broadcast = broadcasts.get(triggerName(element)) ?? { next: [] };
        broadcasts.set(triggerName(element), broadcast);
        if (element.$instanceOf('bpmn:ThrowEvent')) span.end.next.push(broadcast);
        else broadcast.next.push(span.end);
      }
    }
    this.#graph = new Graph(this.spanOf(process).begin, ({ next }) => next);
  }

  spanOf(element: BpmnElement): { begin: Moment; end: Moment } {
    let span = this.#spans.get(element);
    if (!span) {
      const end = { next: [] };
      span = { begin: { next: [end] }, end };
      this.#spans.set(element, span);
    }
    return span;
  }

  /** Given when each fact comes true, tells whether one can be true at a moment. Any can, at one never reached. */
  spread(facts: Iterable<readonly [string, Moment]>): (fact: string, at: Moment) => boolean {
    const graph = this.#graph;
    const bits = new Map<string, bigint>();
    const arising = new Map<number, bigint[]>();
    for (const [fact, moment] of facts) {
      const bit = bits.get(fact) ?? 1n << BigInt(bits.size);
      bits.set(fact, bit);
      append(arising, graph.numberOf(moment), bit);
    }
    const known = new Map<number, bigint>();
    for (const members of graph.components()) {
      const parts = members.flatMap((member) => [
        ...(arising.get(member) ?? []),
        ...graph.predecessors(member).map((before) => known.get(before) ?? 0n),
      ]);
      // Not `reduce` from zero: most moments have one part, which is then shared instead of copied.
      const all = parts.length > 0 ? parts.reduce((one, other) => one | other) : 0n;
      for (const member of members) known.set(member, all);
    }
    return (fact, at) => ((known.get(graph.numberOf(at)) ?? -1n) & (bits.get(fact) ?? 0n)) !== 0n;
  }
}
