import { append } from '../../tosca/collections.js';
import type { XmlElement } from '../../tosca/xml/xml-tree.js';
import type { Graph } from '../validate/graph.js';
import { flowGraph, type Instant } from './flow-graph.js';
import { operationNames } from './operation-names.js';
import type { PlanDocument } from './plan-document.js';

const MAX_ORDERINGS = 1000;

/** Where one operation stands to another. `either` means that both are on one loop. */
type Order = 'before' | 'after' | 'unordered' | 'either';

/** Lists in it have one entry for each plan, in the order given. */
export interface OperationComparison {
  /** Every plan has the same operations, each equally often. */
  sameOperations: boolean;
  /** The operations that all plans have stand in the same order in all. */
  sameOrder: boolean;
  /** How many operations all plans have. */
  shared: number;
  /** The operations that the plans do not have equally often. */
  differingOperations: { operation: string; counts: number[] }[];
  /** Neighbours in one plan that another orders differently. Every other difference follows from these. */
  differingOrders: { first: string; second: string; orders: Order[] }[];
  /** There are more differing orders than are listed. */
  truncated: boolean;
}

export function compareOperations(documents: readonly PlanDocument[]): OperationComparison {
  const names = operationNames(documents);
  const plans = documents.map((document) => {
    const graph = flowGraph(document);
    return { graph, calls: callsIn(graph, names) };
  });
  const operations = [...new Set(plans.flatMap(({ calls }) => [...calls.keys()]))].map((operation) => ({
    operation,
    counts: plans.map(({ calls }) => calls.get(operation)?.length ?? 0),
  }));
  const differingOperations = operations.filter(({ counts }) => new Set(counts).size > 1);
  // A repeated operation is matched by its rank: the second call in one plan with the second in another.
  const shared = operations.flatMap(({ operation, counts }) =>
    Array.from({ length: Math.min(...counts) }, (_, rank) => ({ operation, rank })),
  );
  const followers = plans.map(({ graph, calls }) =>
    followersIn(
      graph,
      shared.map(({ operation, rank }) => calls.get(operation)?.[rank] ?? -1),
    ),
  );
  const labels = shared.map(({ operation, rank }) => (rank === 0 ? operation : `${operation} (${rank + 1})`));

  const differingOrders: OperationComparison['differingOrders'] = [];
  let truncated = false;
  for (const [first, second] of disagreements(followers, shared.length)) {
    truncated = differingOrders.length === MAX_ORDERINGS;
    if (truncated) break;
    const orders = followers.map((plan) => orderOf(plan, first, second));
    differingOrders.push({ first: labels[first] ?? '', second: labels[second] ?? '', orders });
  }
  return {
    sameOperations: differingOperations.length === 0,
    sameOrder: differingOrders.length === 0,
    shared: shared.length,
    differingOperations,
    differingOrders,
    truncated,
  };
}

/** The vertices at which each operation begins, the earliest first. */
function callsIn(graph: Graph<Instant>, names: Map<XmlElement, string>): Map<string, number[]> {
  const calls = new Map<string, number[]>();
  graph.vertices.forEach(({ begins }, vertex) => {
    const name = begins && names.get(begins);
    if (name !== undefined) append(calls, name, vertex);
  });
  return calls;
}

/** Sets of operations, one bit each: all that can follow one, and those that can with no other in between. */
interface Followers {
  all: bigint;
  nearest: bigint;
}

const NONE: Followers = { all: 0n, nearest: 0n };
const bit = (index: number): bigint => 1n << BigInt(index);
/** Most vertices add nothing to their one successor's set, which is then shared instead of copied. */
const union = (one: bigint, other: bigint): bigint => (one === 0n ? other : other === 0n ? one : one | other);

function followersIn(graph: Graph<Instant>, vertices: number[]): Followers[] {
  const indexes = new Map(vertices.map((vertex, index) => [vertex, index]));
  const known = new Map<number, Followers>();
  for (const members of graph.components().toReversed()) {
    let { all, nearest } = NONE;
    for (const next of members.flatMap((member) => graph.successors(member))) {
      const index = indexes.get(next);
      const beyond = known.get(next) ?? NONE;
      // The operations of one loop are entered together, so each of them counts as nearest.
      const isLooped = index !== undefined && (beyond.all & bit(index)) !== 0n;
      all = union(all, index === undefined ? beyond.all : beyond.all | bit(index));
      nearest = union(nearest, index === undefined || isLooped ? beyond.nearest : bit(index));
    }
    for (const member of members) known.set(member, { all, nearest });
  }
  return vertices.map((vertex) => known.get(vertex) ?? NONE);
}

/** Each pair once. */
function* disagreements(plans: Followers[][], count: number): Generator<[number, number]> {
  const seen = new Set<string>();
  for (let first = 0; first < count; first++) {
    const each = plans.map((plan) => plan[first] ?? NONE);
    const everywhere = each.reduce((common, { all }) => common & all, -1n);
    let disputed = each.reduce((any, { nearest }) => any | nearest, 0n) & ~everywhere & ~bit(first);
    while (disputed !== 0n) {
      const lowest = disputed & -disputed;
      const second = lowest.toString(2).length - 1;
      disputed ^= lowest;
      if (!seen.has(`${second} ${first}`)) yield [first, second];
      seen.add(`${first} ${second}`);
    }
  }
}

function orderOf(plan: Followers[], first: number, second: number): Order {
  const leads = (from: number, to: number): boolean => ((plan[from] ?? NONE).all & bit(to)) !== 0n;
  if (leads(first, second)) return leads(second, first) ? 'either' : 'before';
  return leads(second, first) ? 'after' : 'unordered';
}
