import { replacementReasons } from '../model/diff.js';
import { hasWork, isRelationshipRole, looksBack, SET_UP } from '../model/lifecycle.js';
import { exists, instancesOf, type Model, releaseOf, required, slotOf } from '../model/model.js';
import { groupBy } from '../tosca/collections.js';
import type { Role } from '../tosca/topology.js';
import type { LinkChange, NodeChange } from './changes.js';
import { decideChanges } from './plan.js';

/**
 * Brings the model that a run has worked on as near to the run's target as is true. A step without an
 * implementation has no task, so it counts as done here. A step that a drawn plan left out stays undone.
 */
export function settle(working: Model, target: Model): void {
  dropWhatIsGone(working, target);
  const { nodes, links } = decideChanges(working, target);
  for (const change of nodes) adoptNode(change, working, target);
  for (const { old, next, source, target: end, differences, roles, untold } of links) {
    if (!old || !next) continue;
    if ((differences.length === 0 && !untold) || !hasWork(target, next, ...roles)) old.release = next.release;
    old.made = exists(source.old) && exists(end.old);
  }
  for (const [only, other] of groupBy(working.nodes.values(), slotOf).values()) {
    if (only?.state === 'started' && !other) delete only.outdated;
  }
  working.release = target.release;
  working.settings = target.settings;
  const used = new Set([working.release, ...instancesOf(working).map(({ release }) => release)]);
  for (const id of working.releases.keys()) if (!used.has(id)) working.releases.delete(id);
}

function dropWhatIsGone(working: Model, target: Model): void {
  const { nodes, links } = decideChanges(working, target);
  const undone = (change: NodeChange | LinkChange): boolean =>
    [...change.roles].some((role: Role) => looksBack(role) && !!change.old && hasWork(working, change.old, role));
  const needed = new Set<string>();
  for (const change of nodes.toReversed()) {
    const { old, roles, guests } = change;
    const carries = guests.some((guest) => exists(guest.old));
    const idle = old?.lost ? old.host !== undefined : !undone(change);
    if (old && roles.has('delete') && idle && !carries) old.state = 'deleted';
  }
  for (const link of links) {
    const holds = exists(link.source.old) && link.source.next === undefined && exists(link.target.old);
    if (link.next || holds || (undone(link) && (exists(link.source.old) || exists(link.target.old)))) {
      needed.add(link.source.id).add(link.target.id);
    } else working.relationships.delete(link.id);
  }
  for (const { id, old, next } of nodes.toReversed()) {
    if (!next && !exists(old) && !needed.has(id)) working.nodes.delete(id);
    else if (old?.host !== undefined) needed.add(old.host);
  }
}

function adoptNode({ old, next, roles, differences }: NodeChange, working: Model, target: Model): void {
  if (!old || !next || !exists(next)) return;
  const pending = (role: Role): boolean => !isRelationshipRole(role) && roles.has(role) && hasWork(target, next, role);
  const applying = [...SET_UP, 'modify'] as const;
  const isSame = replacementReasons(working, old, releaseOf(target, next)).length === 0;
  if (isSame && (differences.length === 0 || !applying.some(pending))) old.release = next.release;
  const hostRuns = old.host === undefined || required(working.nodes, old.host).state === 'started';
  if (old.state !== 'started' && next.state === 'started' && hostRuns && !SET_UP.some(pending)) old.state = 'started';
  if (old.state === 'started' && next.state !== 'started' && !hasWork(working, old, 'stop')) old.state = next.state;
}
