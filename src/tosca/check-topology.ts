import type { Diagnostics } from './diagnostics.js';
import type { NodeTemplate, RelationshipTemplate, Topology } from './topology.js';

const MAX_NAMED_IN_CYCLE = 20;

/** The rules that hold for a topology whatever dialect it was written in. */
export function checkTopology(topology: Topology, diagnostics: Diagnostics): void {
  checkNames(topology, diagnostics);
  checkHosts(topology.relationships, diagnostics);
  checkCycles(topology.relationships, diagnostics);
  for (const node of topology.nodes) checkScaling(node, diagnostics);
}

function checkNames({ nodes, relationships }: Topology, diagnostics: Diagnostics): void {
  const taken = new Set<string>();
  for (const { name, at } of [...nodes, ...relationships]) {
    if (taken.has(name)) {
      diagnostics.error('duplicate-name', `Two nodes or relationships are named "${name}". Rename one of them.`, at);
    }
    taken.add(name);
  }
}

function checkHosts(relationships: RelationshipTemplate[], diagnostics: Diagnostics): void {
  const hosts = new Map<string, string>();
  for (const { kind, source, target, at } of relationships) {
    if (kind !== 'hosting') continue;
    const first = hosts.get(source);
    if (first === undefined) {
      hosts.set(source, target);
    } else {
      const message = `"${source}" is hosted on both "${first}" and "${target}". Keep one host, and depend on the other.`;
      diagnostics.error('several-hosts', message, at);
    }
  }
}

/** A depth-first search on its own stack. Reported cycles share no node, so one knot gives one message. */
function checkCycles(relationships: RelationshipTemplate[], diagnostics: Diagnostics): void {
  const unfollowed = new Map<string, RelationshipTemplate[]>();
  for (const relationship of relationships.toReversed()) {
    if (relationship.kind !== 'hosting' && relationship.kind !== 'dependency') continue;
    const outgoing = unfollowed.get(relationship.source) ?? [];
    outgoing.push(relationship);
    unfollowed.set(relationship.source, outgoing);
  }

  for (const { source: start } of relationships) {
    const path = [start];
    const depthOf = new Map([[start, 0]]);
    for (let node = path.at(-1); node !== undefined; node = path.at(-1)) {
      const edge = unfollowed.get(node)?.pop();
      if (!edge) {
        path.pop();
        depthOf.delete(node);
        continue;
      }
      const depth = depthOf.get(edge.target);
      if (depth === undefined) {
        depthOf.set(edge.target, path.push(edge.target) - 1);
        continue;
      }
      const cycle = path.splice(depth);
      for (const member of cycle) unfollowed.delete(member);
      diagnostics.error('dependency-cycle', describeCycle(cycle), edge.at);
      for (const member of cycle) depthOf.delete(member);
    }
  }
}

function describeCycle(cycle: string[]): string {
  const more = cycle.length - MAX_NAMED_IN_CYCLE;
  const names = [...cycle.slice(0, MAX_NAMED_IN_CYCLE), ...(more > 0 ? [`${more} more`] : []), cycle[0]];
  return `These nodes form a dependency cycle, so none can start first: ${names.join(' -> ')}. Remove one of the relationships.`;
}

function checkScaling({ name, scaling, at }: NodeTemplate, diagnostics: Diagnostics): void {
  if (!scaling) return;
  const { min, max = Number.POSITIVE_INFINITY, initial } = scaling;
  const refuse = (problem: string) => diagnostics.error('scaling-bounds', `"${name}" ${problem}`, at);
  if (![min, scaling.max ?? 0, initial].every((count) => Number.isSafeInteger(count) && count >= 0)) {
    refuse('has an instance count that is negative or not whole. Use whole numbers from 0.');
  } else if (min > max) {
    refuse(`needs at least ${min} instances but allows at most ${max}. Correct one of the bounds.`);
  } else if (initial < min || initial > max) {
    const bound = initial < min ? `at least ${min}` : `at most ${max}`;
    refuse(`starts with ${initial} instances but must have ${bound}. Change the count or the bound.`);
  }
}
