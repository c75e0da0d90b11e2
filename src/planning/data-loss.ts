import { exists, nodeTemplate, slotOf } from '../model/model.js';
import type { Changes, NodeChange } from './changes.js';

export interface DataGuard {
  /** Whether an instance's data matters. In a rollback, that of an instance which the run made does not. */
  protects(instance: string): boolean;
  /** The nodes whose data the user gives up, with what they host. */
  discard: ReadonlySet<string>;
}

/** The instances whose data the changes would lose. */
export function dataLosses({ current, nodes }: Changes, guard: DataGuard): NodeChange[] {
  const discarded = new Set<string>();
  for (const { id, node } of nodes) {
    if (guard.discard.has(node.name) || (node.host !== undefined && discarded.has(node.host))) discarded.add(id);
  }
  const isStateful = ({ old }: NodeChange): boolean => old !== undefined && nodeTemplate(current, old).stateful;
  const loaded = new Set(nodes.filter(({ load }) => load).map(({ node }) => slotOf(node)));
  return nodes.filter((change) => {
    const { id, old, next, roles, guests, replacedBy } = change;
    if (!isStateful(change) || discarded.has(id) || !guard.protects(id)) return false;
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
