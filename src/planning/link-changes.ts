import { differences } from '../model/diff.js';
import { CONNECT, hasWork, SOURCE_CONFIGURE, stageOf, TARGET_CONFIGURE, UNDOES } from '../model/lifecycle.js';
import { exists, type RelationshipInstance, relationshipTemplate, required } from '../model/model.js';
import type { ModelView } from '../model/views.js';
import type { RelationshipRole } from '../tosca/topology.js';
import { type Changes, isWanted, type LinkChange, type NodeChange, stays } from './changes.js';

/** Every relationship instance of either model, tied to its ends. Its roles are decided later. */
export function linkChanges(from: ModelView, to: ModelView, nodes: Map<string, NodeChange>): LinkChange[] {
  const links = new Map([...from.model.relationships, ...to.model.relationships]);
  return [...links.values()].map((link) => {
    const [old, next] = [from.model.relationships.get(link.id), to.model.relationships.get(link.id)];
    const [source, target] = [required(nodes, link.source), required(nodes, link.target)];
    const { kind } = relationshipTemplate(next ? to.model : from.model, link);
    const kept = old?.made && next && stays(source) && stays(target);
    const found = kept ? differences(from, old, to, next) : [];
    const change: LinkChange = {
      id: link.id,
      old,
      next,
      link,
      kind,
      source,
      target,
      roles: new Set(),
      differences: found,
      untold: !!kept && kind !== 'hosting' && isUntold(old, target, from),
    };
    source.outgoing.push(change);
    target.incoming.push(change);
    return change;
  });
}

function isUntold(link: RelationshipInstance, { old }: NodeChange, from: ModelView): boolean {
  if (link.progress.target_changed === 'begun') return true;
  if (!old || link.release === old.release || !hasWork(from.model, old, 'configure', 'start', 'modify')) return false;
  return differences(from, { ...old, release: link.release }, from, old).length > 0;
}

/** Its target is there already, and its source was last set up with another instance in that target's slot. */
export function switchesBack({ source, target, link }: LinkChange): boolean {
  const other = target.replaces;
  if (!other || !stays(target)) return false;
  return source.outgoing.some((one) => one.target === other && one.link.name === link.name && wasUsed(one));
}

export function wasUsed({ old }: LinkChange): boolean {
  return old !== undefined && (old.made || old.progress.add_target !== undefined);
}

/** Decides which of a relationship's operations run, once it is known what happens to its ends. */
export function decideLinkRoles(change: LinkChange, changes: Changes): void {
  const { old, next, source, target, roles } = change;
  if (!next || !isWanted(change)) {
    undo(change, changes, 'remove_target');
    undo(change, changes, 'remove_source');
    return;
  }
  const due = (role: RelationshipRole): boolean => old?.progress[role] !== 'done';
  const changed = change.differences.length > 0;
  for (const [end, configuring] of [
    [source, SOURCE_CONFIGURE],
    [target, TARGET_CONFIGURE],
  ] as const) {
    if (stageOf(end.next) < 2) continue;
    for (const role of configuring) if (due(role) || changed || end.roles.has('configure')) roles.add(role);
  }
  if (source.next?.state !== 'started' || target.next?.state !== 'started') return;

  const rebuilt = source.roles.has('create') || target.roles.has('create');
  for (const role of CONNECT) if (due(role) || rebuilt || changed) roles.add(role);
  if (changed) {
    undo(change, changes, 'remove_target');
    undo(change, changes, 'remove_source');
  }
  if (switchesBack(change)) roles.add('add_target');

  const targetMoved =
    change.kind !== 'hosting' && (target.roles.has('start') || target.roles.has('modify') || change.untold);
  if (!targetMoved || !old?.made || rebuilt || changed) return;
  const adding = roles.has('add_target') && hasWork(changes.target, next, 'add_target');
  if (adding) return;
  if (hasWork(changes.target, next, 'target_changed')) roles.add('target_changed');
  else if (hasWork(changes.target, next, 'add_target')) {
    undo(change, changes, 'remove_target');
    roles.add('add_target');
  }
}

function undo({ old, source, target, roles }: LinkChange, { current }: Changes, role: keyof typeof UNDOES): void {
  const side = (role === 'remove_target' ? source : target).old;
  if (!old || !exists(side) || side?.lost || old.progress[role] === 'done') return;
  const addition = UNDOES[role];
  if (hasWork(current, old, addition) ? old.progress[addition] !== undefined : old.made) roles.add(role);
}
