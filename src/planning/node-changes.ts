import { differences, setUpDifferences } from '../model/diff.js';
import { handOverRoles, hasWork, mayBeRunning, SET_UP, stageOf } from '../model/lifecycle.js';
import { type Difference, exists, type NodeInstance, required, slotOf } from '../model/model.js';
import type { ModelView } from '../model/views.js';
import { groupBy } from '../tosca/collections.js';
import type { Changes, NodeChange } from './changes.js';

/** What each node needs for its own sake. What it needs because of its neighbours comes later. */
export function nodeChanges(from: ModelView, to: ModelView): Map<string, NodeChange> {
  const changes = new Map<string, NodeChange>();
  for (const node of [...from.model.nodes.values(), ...to.model.nodes.values()]) {
    if (changes.has(node.id)) continue;
    const [old, next] = [from.model.nodes.get(node.id), to.model.nodes.get(node.id)];
    const neighbours = { guests: [], incoming: [], outgoing: [], pausesFor: new Set<NodeChange>() };
    const change: NodeChange = { id: node.id, old, next, node, roles: new Set(), differences: [], ...neighbours };
    changes.set(node.id, change);
    if (next && exists(next)) bringUp(change, next, from, to);
    else if (exists(old)) {
      if (mayBeRunning(old)) change.roles.add('stop');
      change.roles.add('delete');
    }
  }
  for (const change of changes.values()) {
    if (change.node.host !== undefined) required(changes, change.node.host).guests.push(change);
  }
  return changes;
}

function bringUp(change: NodeChange, next: NodeInstance, from: ModelView, to: ModelView): void {
  const { old, roles } = change;
  const wanted = stageOf(next);
  for (const role of SET_UP.slice(stageOf(old), wanted)) roles.add(role);
  if (old?.state === 'started' && wanted < SET_UP.length) roles.add('stop');
  if (!old || stageOf(old) < 2 || wanted < 2) return;

  change.differences = differences(from, old, to, next);
  change.forNextCreation = onlyCreateRuns(change.differences, from, old, to, next);
  const applicable = change.differences.length - change.forNextCreation.length;
  if (applicable === 0 && (!old.misconfigured || next.misconfigured)) return;
  const modifies = next.state === 'started' && hasWork(to.model, next, 'modify');
  if (modifies) roles.add('modify');
  if (modifies ? hasNewScript(from, old, to, next) : hasWork(to.model, next, 'configure', 'start')) {
    if (mayBeRunning(old)) roles.add('stop');
    for (const role of SET_UP.slice(1, wanted)) roles.add(role);
  }
}

function onlyCreateRuns(
  found: Difference[],
  from: ModelView,
  old: NodeInstance,
  to: ModelView,
  next: NodeInstance,
): Difference[] {
  const scripts = found.filter(({ what }) => what === 'script');
  if (scripts.length === 0) return scripts;
  const inPlace = setUpDifferences(from, old, to, next, ['configure', 'start', 'modify']);
  return scripts.filter(({ name }) => !inPlace.some((other) => other.name === name));
}

/** `modify` takes in values. A script of `configure` or `start` that it does not share has to run itself. */
function hasNewScript(from: ModelView, old: NodeInstance, to: ModelView, next: NodeInstance): boolean {
  const shared = new Set(setUpDifferences(from, old, to, next, ['modify']).map(({ name }) => name));
  return setUpDifferences(from, old, to, next, ['configure', 'start']).some(
    ({ what, name }) => what === 'script' && !shared.has(name),
  );
}

/** Pairs each instance that goes with the one that takes its slot, and decides who hands state to whom. */
export function pairReplacements({ current, target, nodes, options }: Changes): void {
  for (const mates of groupBy(nodes, ({ node }) => slotOf(node)).values()) {
    const leaving = mates.filter(({ roles }) => roles.has('delete'));
    const heir = mates.find(({ next }) => next?.state === 'started');
    const giver = leaving.find(({ node }) => stageOf(node) >= 2 && !node.outdated && !node.lost);
    if (!heir?.next) {
      const saving = (['freeze', 'backup'] as const).find((role) => giver && hasWork(current, giver.node, role));
      if (giver && options.saveState) giver.save = saving;
      continue;
    }
    for (const change of leaving) change.replacedBy = heir;
    heir.replaces = giver ?? leaving[0];
    if (!heir.roles.has('create') && !heir.old?.outdated) continue;

    const next = heir.next;
    const handOver = giver && handOverRoles([current, giver.node], [target, next]);
    if (giver && handOver) [giver.save, heir.load] = [handOver.save, handOver.load];
    else if (!giver && mates.some(({ node }) => node.savedState)) {
      const frozen = mates.some(({ node }) => node.savedState?.by === 'freeze');
      const loading = frozen ? (['defrost', 'restore'] as const) : (['restore', 'defrost'] as const);
      heir.load = loading.find((role) => hasWork(target, next, role));
    }
  }
}
