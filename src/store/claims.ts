import { hostname } from 'node:os';
import { refusal } from '../tosca/diagnostics.js';
import type { Tables } from './schema.js';
import { now, type Store } from './store.js';

/** An owner that has not renewed its claim for this long is taken to be dead or frozen. */
export const CLAIM_MS = 10_000;

type OwnerColumns = Pick<Tables['applications'], 'owner' | 'owner_machine' | 'owner_pid' | 'owned_until'>;

export interface Ownership {
  machine: string;
  pid: number;
}

/** The living owner, if there is one. */
export function ownershipOf(row: OwnerColumns): Ownership | undefined {
  const { owner_machine: machine, owner_pid: pid, owned_until: until } = row;
  if (machine === null || pid === null || until === null || until < now()) return undefined;
  return machine === hostname() && !isAlive(pid) ? undefined : { machine, pid };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export function ownerColumns(owner: string | undefined): OwnerColumns {
  if (owner === undefined) return { owner: null, owner_machine: null, owner_pid: null, owned_until: null };
  const until = new Date(Date.now() + CLAIM_MS).toISOString();
  return { owner, owner_machine: hostname(), owner_pid: process.pid, owned_until: until };
}

/** Takes the right to change an application, from nobody or from a dead owner. */
export async function takeClaim({ db }: Store, application: string, owner: string): Promise<void> {
  const row = await db.selectFrom('applications').selectAll().where('id', '=', application).executeTakeFirstOrThrow();
  const holder = ownershipOf(row);
  if (!holder) {
    const { numUpdatedRows } = await db
      .updateTable('applications')
      .set(ownerColumns(owner))
      .where('id', '=', application)
      .where('owner', row.owner === null ? 'is' : '=', row.owner)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows > 0) return;
  }
  throw busy(row.name, holder);
}

export function busy(application: string, holder: Ownership | undefined): Error {
  const who = holder ? `process ${holder.pid} on ${holder.machine}` : 'another process';
  const message = `"${application}" is being changed by ${who}. Wait for it, or stop it with: topoplan cancel ${application}`;
  return refusal('busy', message);
}

/** Renews or gives up a claim. Part of every write, so that an owner who was replaced can write nothing. */
export async function holdClaim({ db }: Store, application: string, owner: string, keep: boolean): Promise<void> {
  const { numUpdatedRows } = await db
    .updateTable('applications')
    .set(ownerColumns(keep ? owner : undefined))
    .where((row) => row.and({ id: application, owner }))
    .executeTakeFirstOrThrow();
  if (numUpdatedRows > 0) return;
  throw refusal(
    'claim-lost',
    'Another process has taken this run over, so this one stops. Follow it with: topoplan logs --follow',
  );
}
