import { posix } from 'node:path';
import type { Host, HostFile } from '../src/hosts/host.js';
import { OperationError } from '../src/hosts/operation-error.js';
import { quote } from '../src/hosts/shell-text.js';
import { stageOf } from '../src/model/lifecycle.js';
import { exists, isNode, type NodeInstance, type SavedState } from '../src/model/model.js';
import type { Attempt } from './attempt.js';
import type { Course } from './course.js';
import { chore } from './machines.js';
import type { Reach } from './reach.js';

const REMOVAL_MS = 30_000;

/** The file `$TOPOPLAN_STATE`, which a saving operation writes and a loading operation reads. */
export interface StateTransfer {
  path: string;
  attachments: HostFile[];
  /** Call it once the operation has succeeded. Rejects if its success would lose data. */
  finish(): Promise<void>;
  /** Call it if the operation has failed, so that no copy of the data stays behind. */
  abandon(error: unknown): Promise<void>;
}

/**
 * Undefined if no file is involved. `target` is absent for a service, and `folder` gives an absolute path on the host.
 * A node that the run deletes is only let go once its state is in the store.
 */
export async function prepareStateTransfer(
  attempt: Attempt,
  target: Reach | undefined,
  folder: () => Promise<string>,
): Promise<StateTransfer | undefined> {
  const { context, course, subject, record, signal } = attempt;
  const { instance: node, operation } = subject;
  const { role } = operation;
  const saves = role === 'backup' || role === 'freeze';
  if (!isNode(node) || (!saves && role !== 'restore' && role !== 'defrost')) return undefined;
  const state = saves ? undefined : stateToLoad(course, node);
  if (!target && (saves ? isLeaving(course, node) : state)) {
    throw noState(`"${operation.name}" calls a service, which has no $TOPOPLAN_STATE. Implement it with a script.`);
  }
  if (!target || (!saves && !state)) return undefined;

  const { host } = target;
  const path = posix.join(await folder(), 'state', `${context.run}-${record.number}`);
  await chore(host, `mkdir -p ${quote(posix.dirname(path))} && chmod 700 ${quote(posix.dirname(path))}`, signal);
  const remove = (): Promise<unknown> =>
    chore(host, `rm -f ${quote(path)}`, AbortSignal.timeout(REMOVAL_MS)).catch(() => undefined);
  return {
    path,
    attachments: state ? [{ path, ...state, open: () => context.ledger.readState(state) }] : [],
    async finish() {
      node.savedState = saves ? await fetchState(attempt, node, role, host, path) : state;
      context.ledger.save(record, [node]);
      await context.ledger.durable();
      await remove();
    },
    async abandon(error) {
      // A script that is out of reach may still be using the file.
      if (!(error instanceof OperationError && error.outcome === 'pending')) await remove();
    },
  };
}

async function fetchState(
  { context, course, record, resumed, signal, log }: Attempt,
  node: NodeInstance,
  by: SavedState['by'],
  host: Host,
  path: string,
): Promise<SavedState | undefined> {
  if (await chore(host, `if [ -f ${quote(path)} ] && [ -s ${quote(path)} ]; then echo written; fi`, signal)) {
    return { ...(await context.ledger.saveState(host.download(path))), by, savedAt: new Date().toISOString() };
  }
  const fetchedBeforeCrash = resumed && (node.savedState?.savedAt ?? '') >= record.startedAt;
  if (fetchedBeforeCrash) return node.savedState;
  if (isLeaving(course, node)) {
    throw noState(
      'It wrote nothing to the file $TOPOPLAN_STATE, so deleting the node would lose its data. ' +
        'Write the data there, or else where it is kept.',
    );
  }
  log.write('Nothing was written to $TOPOPLAN_STATE, so nothing was stored.\n');
  return node.savedState;
}

/** A node that takes over from another needs that one's data as of this run. An older backup would drop records. */
function stateToLoad(course: Course, node: NodeInstance): SavedState | undefined {
  const mates = course.transitions.slotMates(node);
  const giver = mates.find((mate) => isLeaving(course, mate) && stageOf(mate) >= 2 && !mate.outdated && !mate.lost);
  if (!giver || giver === node) {
    const saved = mates.flatMap(({ savedState }) => savedState ?? []);
    return saved.toSorted((a, b) => a.savedAt.localeCompare(b.savedAt)).at(-1);
  }
  if (giver.savedState?.id !== course.before.nodes.get(giver.id)?.savedState?.id) return giver.savedState;
  throw noState(
    `${course.selectors.label(giver)} has not saved its state in this run. Put its backup before this step.`,
  );
}

function isLeaving({ target }: Course, { id }: NodeInstance): boolean {
  return !exists(target.nodes.get(id));
}

function noState(message: string): OperationError {
  return new OperationError('no-state', message);
}
