import { bottomOf } from '../model/model.js';
import { type Changes, goesDown, type NodeChange } from './changes.js';

/**
 * What comes before what, where wishes conflict: first what must go to make way, then what comes, then what could
 * linger. Every hard dependency leads to the same or a later phase, so some order always exists.
 */
export const PHASE = { stop: 1, save: 2, delete: 3, build: 4, join: 5, lateStop: 6, lateDelete: 7 } as const;

/** Which of the nodes that go can stay until their replacements are ready. */
export class Timing {
  readonly #lateDeletes: Set<NodeChange>;
  readonly #earlyStops: Set<NodeChange>;

  constructor({ current, target, nodes, options }: Changes) {
    const leaving = nodes.filter(({ roles }) => roles.has('delete'));
    // Two copies on one machine would fight over ports and paths.
    const inTheWay = withGuests(
      leaving.filter(({ node, replacedBy: heir }) => {
        const isNew = heir?.next && heir.roles.has('create');
        return isNew && bottomOf(current, node).id === bottomOf(target, heir.next!).id;
      }),
    );
    const late = new Set(
      leaving.filter(({ save, replacedBy }) => options.strategy === 'start-first' || (save && replacedBy)),
    );
    for (const change of late) {
      if (inTheWay.has(change)) late.delete(change);
      else
        for (const { target: used } of change.outgoing)
          if (used.roles.has('delete') && !inTheWay.has(used)) late.add(used);
    }
    this.#lateDeletes = late;
    this.#earlyStops = withGuests(
      nodes.filter((change) => goesDown(change) && (!late.has(change) || change.pausesFor.size > 0)),
    );
  }

  stopPhase(node: NodeChange): number {
    return this.#lateDeletes.has(node) && !this.#earlyStops.has(node) ? PHASE.lateStop : PHASE.stop;
  }

  deletePhase(node: NodeChange): number {
    return this.lingers(node) ? PHASE.lateDelete : PHASE.delete;
  }

  lingers(node: NodeChange): boolean {
    return this.#lateDeletes.has(node);
  }
}

function withGuests(hosts: NodeChange[]): Set<NodeChange> {
  const all = new Set(hosts);
  for (const { guests } of all) for (const guest of guests) all.add(guest);
  return all;
}
