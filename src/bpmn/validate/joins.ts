import type { BoundProcess } from '../bind/processes.js';
import { describe, idOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { Scope } from '../scope.js';
import { Graph } from './graph.js';

/** The vertex at which the ways to two incoming flows part. */
interface Parting {
  split: number;
  flows: [number, number];
  /** Whether a token at the split is bound to reach both, as long as nothing fails. */
  certain: boolean;
  /** Whether each flow is reached by one way out of the split alone. */
  apart: boolean;
}

/** Finds parallel joins that can never fire, and parallel flows that merge with no join. */
export function checkJoins(scope: Scope, { file, plan }: BoundProcess): void {
  if (!scope.nodes.some((node) => scope.incoming(node).length > 1)) return;
  const tokens = new TokenGraph(scope, plan.conditions);
  const { graph } = tokens;
  const merges = [...graph.vertices.keys()].filter((merge) => graph.predecessors(merge).length > 1);
  const crowded: number[] = [];

  for (const merge of merges) {
    const node = graph.at(merge);
    if (node.$type === 'bpmn:ParallelGateway' || node.$type === 'bpmn:InclusiveGateway') continue;
    const partings = tokens.partings(merge);
    const parallel = partings.filter(({ split }) => tokens.forks(split));
    if (parallel.length > 0 || partings.some(({ apart }) => !apart)) crowded.push(merge);
    const parting = parallel.find(({ certain }) => certain) ?? parallel[0];
    if (!parting || node.$type === 'bpmn:ExclusiveGateway' || node.$type === 'bpmn:EndEvent') continue;
    const merged = `Parallel flows from the ${describe(graph.at(parting.split))} merge into the ${describe(node)}`;
    if (parting.certain) {
      file.error('implicit-merge', `${merged}, which would run once for each. Put a parallel gateway before it.`, node);
    } else {
      file.warning('implicit-merge', `${merged}, which may run more than once. An inclusive gateway joins them.`, node);
    }
  }

  const repeated = tokens.repeatable(crowded);
  for (const join of merges) {
    const node = graph.at(join);
    if (node.$type !== 'bpmn:ParallelGateway') continue;
    const choice = tokens.partings(join).find((parting) => !repeated.has(parting.split) && tokens.excludes(parting));
    const cause = choice
      ? `flows of which the ${describe(graph.at(choice.split))} takes only one`
      : tokens.awaitsItself(join) && 'a flow that only comes from a loop through itself';
    const remedy = 'Merge those with an exclusive gateway.';
    if (cause) file.error('deadlock', `The ${describe(node)} can never fire: it waits for ${cause}. ${remedy}`, node);
  }
}

/** A scope's nodes and flows as vertices, under the scope itself as the root. */
class TokenGraph {
  readonly graph: Graph<BpmnElement>;
  readonly #conditions: Map<string, string>;
  readonly #forks: boolean[] = [];
  readonly #dominator: (vertex: number) => number;

  constructor(scope: Scope, conditions: Map<string, string>) {
    this.graph = new Graph(scope.element, (element) =>
      element === scope.element ? scope.starts : scope.next(element),
    );
    this.#conditions = conditions;
    this.#dominator = this.graph.dominators();
  }

  /** Whether the vertex can send out several tokens for one. */
  forks(vertex: number): boolean {
    return (this.#forks[vertex] ??= this.#hasConcurrentWays(vertex));
  }

  #hasConcurrentWays(vertex: number): boolean {
    const ways = this.graph.successors(vertex).map((next) => this.graph.at(next));
    if (ways.length < 2) return false;
    const node = this.graph.at(vertex);
    if (vertex === 0) return ways.every(({ $type }) => $type !== 'bpmn:StartEvent');
    if (isChoice(node)) return false;
    const flows = ways.filter((way) => !way.attachedToRef);
    // A default flow is taken only instead of the conditional ones.
    const conditional = flows.some((flow) => this.#conditions.has(idOf(flow)));
    const together = flows.length - (node.default && conditional ? 1 : 0);
    return together > 1 || ways.some((way) => way.cancelActivity === false && this.#leadsOn(way));
  }

  #leadsOn(element: BpmnElement): boolean {
    return this.graph.successors(this.graph.numberOf(element)).length > 0;
  }

  /** Climbs the dominator tree from each incoming flow, until it meets the climb from another. */
  partings(merge: number): Parting[] {
    const top = this.#dominator(merge);
    const visits = new Map<number, { flow: number; certain: boolean; apart: boolean }>();
    const partings: Parting[] = [];
    for (const flow of this.graph.predecessors(merge).filter((before) => !this.#dominates(merge, before))) {
      let certain = true;
      for (let vertex = flow; vertex !== top; ) {
        const parent = this.#dominator(vertex);
        certain &&= this.#follows(vertex, parent);
        const earlier = visits.get(parent);
        const apart = this.graph.predecessors(vertex).length === 1;
        if (!earlier?.certain) visits.set(parent, { flow, certain, apart });
        if (earlier) {
          partings.push({
            split: parent,
            flows: [earlier.flow, flow],
            certain: certain && earlier.certain,
            apart: apart && earlier.apart,
          });
          break;
        }
        vertex = parent;
      }
    }
    return partings;
  }

  /** Whether a token at `parent` comes to the vertex that it dominates, as long as nothing fails. */
  #follows(vertex: number, parent: number): boolean {
    const [element, before] = [this.graph.at(vertex), this.graph.at(parent)];
    if (element.attachedToRef) return false;
    if (element.$type === 'bpmn:SequenceFlow') {
      if (isChoice(before) && this.graph.successors(parent).length > 1) return false;
      return !this.#conditions.has(idOf(element)) && before.default !== element;
    }
    const closesBlock = element.$type === 'bpmn:ParallelGateway' || element.$type === 'bpmn:InclusiveGateway';
    return this.graph.predecessors(vertex).length === 1 || closesBlock || !this.forks(parent);
  }

  #dominates(vertex: number, other: number): boolean {
    let above = other;
    while (above > vertex) above = this.#dominator(above);
    return above === vertex;
  }

  awaitsItself(join: number): boolean {
    return this.graph.predecessors(join).some((flow) => this.#dominates(join, flow));
  }

  /** Whether the split takes one way only, and none of its ways leads to both flows. */
  excludes({ split, flows, apart }: Parting): boolean {
    if (this.forks(split)) return false;
    if (apart) return true;
    const [one, other] = flows.map((flow) => {
      const before = new Set([flow]);
      for (const vertex of before) {
        if (vertex !== split) for (const earlier of this.graph.predecessors(vertex)) before.add(earlier);
      }
      return before;
    });
    return !this.graph.successors(split).some((way) => one?.has(way) && other?.has(way));
  }

  /** The vertices that several tokens may pass, so that a choice there can go each of its ways. */
  repeatable(crowded: number[]): Set<number> {
    const { graph } = this;
    const inLoops = graph.components().flatMap((members) => (members.length > 1 ? members : []));
    const recurring = [...graph.vertices.keys()].filter((vertex) => graph.at(vertex).cancelActivity === false);
    const reached = new Set([...crowded, ...recurring, ...inLoops.filter((vertex) => this.forks(vertex))]);
    for (const vertex of reached) for (const next of graph.successors(vertex)) reached.add(next);
    return reached;
  }
}

function isChoice({ $type }: BpmnElement): boolean {
  return $type === 'bpmn:ExclusiveGateway' || $type === 'bpmn:EventBasedGateway';
}
