import { posix } from 'node:path';
import type { HostFile } from '../src/hosts/host.js';
import { OperationError } from '../src/hosts/operation-error.js';
import { quote } from '../src/hosts/shell-text.js';
import { isNode } from '../src/model/model.js';
import { messageOf } from '../src/tosca/diagnostics.js';
import type { Attempt } from './attempt.js';
import { chore } from './machines.js';
import type { Reach } from './reach.js';

/** The file `$TOPOPLAN_STATE`, which a saving operation writes and a loading operation reads. */
export interface StateTransfer {
  path: string;
  attachments: HostFile[];
  finish(): Promise<void>;
}

/** Undefined for an operation that neither saves nor loads. `folder` gives an absolute path on the host. */
export async function prepareStateTransfer(
  { context, course, subject, record, signal }: Attempt,
  { host }: Reach,
  folder: () => Promise<string>,
): Promise<StateTransfer | undefined> {
  const { instance: node, operation } = subject;
  const { role } = operation;
  const saves = role === 'backup' || role === 'freeze';
  if (!isNode(node) || (!saves && role !== 'restore' && role !== 'defrost')) return undefined;
  const path = posix.join(await folder(), `state-${context.run}-${record.number}`);
  const remove = async (): Promise<void> => {
    context.ledger.save(record, [node]);
    await context.ledger.durable();
    await chore(host, `rm -f ${quote(path)}`, signal).catch(() => undefined);
  };

  if (saves) {
    await chore(host, `umask 077; mkdir -p ${quote(posix.dirname(path))}`, signal);
    const finish = async (): Promise<void> => {
      // An operation that keeps its backup elsewhere writes no file.
      if ((await chore(host, `[ ! -e ${quote(path)} ] || echo there`, signal)) === '') {
        if (!node.savedState || node.savedState.savedAt < record.startedAt)
          node.savedState = { ...ELSEWHERE, by: role, savedAt: now() };
        return;
      }
      const stored = await context.ledger.saveState(host.download(path)).catch((cause: unknown) => {
        throw new OperationError('transfer-failed', `The saved state could not be fetched: ${messageOf(cause)}`, {
          cause,
        });
      });
      node.savedState = { ...stored, by: role, savedAt: now() };
      await remove();
    };
    return { path, attachments: [], finish };
  }

  const saved = course.transitions.slotMates(node).flatMap(({ savedState }) => savedState ?? []);
  const newest = saved.toSorted((a, b) => a.savedAt.localeCompare(b.savedAt)).at(-1);
  if (!newest || newest.id === ELSEWHERE.id) return undefined;
  const file = { path, digest: newest.digest, size: newest.size, open: () => context.ledger.readState(newest) };
  const finish = async (): Promise<void> => {
    node.savedState = newest;
    await remove();
  };
  return { path, attachments: [file], finish };
}

const ELSEWHERE = { id: '', size: 0, digest: '' };

function now(): string {
  return new Date().toISOString();
}
