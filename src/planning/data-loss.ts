import { hasWork, mayBeRunning } from '../model/lifecycle.js';
import { exists, nodeTemplate, slotOf, stackOf } from '../model/model.js';
import type { Changes, NodeChange } from './changes.js';

export interface DataGuard {
  /** Whether an instance's data matters. In a rollback, that of an instance which the run made does not. */
  protects(instance: string): boolean;
  /** The nodes whose data the user gives up, with what they host. */
  discard: ReadonlySet<string>;
}

/** The instances whose data the changes would lose. */
export function dataLosses(changes: Changes, guard: DataGuard): NodeChange[] {
  const { current, nodes } = changes;
  const matters = guarded(changes, guard);
  const isStateful = ({ old }: NodeChange): boolean => old !== undefined && nodeTemplate(current, old).stateful;
  const loaded = new Set(nodes.filter(({ load }) => load).map(({ node }) => slotOf(node)));
  return nodes.filter((change) => {
    const { old, next, roles, guests, replacedBy } = change;
    if (!isStateful(change) || !matters(change)) return false;
    // The data of a frozen node is only in its saved state.
    if (old?.state === 'deleted' && old.savedState && !old.outdated)
      return next?.state !== 'deleted' && !loaded.has(slotOf(old));
    if (!roles.has('delete')) return false;
    const livesElsewhere = old?.outdated && replacedBy && (exists(replacedBy.old) || replacedBy.load);
    const savedBeforeDeleting = old?.state === 'deleting' && old.savedState && replacedBy?.load;
    // A database server's data is that of its databases, which answer for themselves.
    return !change.save && !livesElsewhere && !savedBeforeDeleting && !guests.some(isStateful);
  });
}

/** The instances whose data is kept only because they save it before they go. */
export function handOvers(changes: Changes, guard: DataGuard): NodeChange[] {
  return changes.nodes.filter(({ save }) => save).filter(guarded(changes, guard));
}

/** The nodes that use `giver` and would run on past its backup: they were started, and nothing stops or tells them. */
export function unstoppableWriters({ current, nodes }: Changes, giver: NodeChange): NodeChange[] {
  const stopping = new Set(nodes.filter(({ roles }) => roles.has('stop')).map(({ id }) => id));
  const runsOn = ({ old }: NodeChange): boolean =>
    old !== undefined &&
    mayBeRunning(old) &&
    hasWork(current, old, 'start') &&
    !stackOf(current, old).some((one) => stopping.has(one.id) && hasWork(current, one, 'stop'));
  return giver.incoming
    .filter(({ source, old }) => source.pausesFor.has(giver) && old && !hasWork(current, old, 'remove_target'))
    .map(({ source }) => source)
    .filter(runsOn);
}

function guarded({ nodes }: Changes, guard: DataGuard): (change: NodeChange) => boolean {
  const discarded = new Set<string>();
  for (const { id, node } of nodes) {
    if (guard.discard.has(node.name) || (node.host !== undefined && discarded.has(node.host))) discarded.add(id);
  }
  return ({ id }) => !discarded.has(id) && guard.protects(id);
}
