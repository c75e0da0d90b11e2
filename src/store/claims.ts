import { createHash } from 'node:crypto';
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import type { RawBuilder, SelectQueryBuilder } from 'kysely';
import { refusal } from '../tosca/diagnostics.js';
import type { Tables } from './schema.js';
import type { Store } from './store.js';

/** An owner that has not renewed its claim for this long is taken to be dead or frozen. */
export const CLAIM_MS = 10_000;

type OwnerColumns = Pick<Tables['applications'], 'owner' | 'owner_machine' | 'owner_pid' | 'owned_until'>;

export interface Ownership {
  machine: string;
  pid: number;
}

let machineId: string | undefined;

/** Where process ids mean the same. A host name alone may be shared by containers and by cloned machines. */
export function thisMachine(): string {
  if (machineId) return machineId;
  const scope = existsSync('/proc/self/ns/pid')
    ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8') + readlinkSync('/proc/self/ns/pid')
    : '';
  return (machineId = `${hostname()} ${createHash('sha256').update(scope).digest('hex').slice(0, 12)}`);
}

/** Applications with the database's time, which `ownershipOf` needs. */
export function selectApplications({ db, backend }: Store): SelectQueryBuilder<Tables, 'applications', ApplicationRow> {
  return db.selectFrom('applications').selectAll('applications').select(backend.clock().as('now'));
}

export type ApplicationRow = Tables['applications'] & { now: string };

/** The living owner, if there is one. */
export function ownershipOf(row: ApplicationRow): Ownership | undefined {
  const { owner_machine: machine, owner_pid: pid, owned_until: until } = row;
  if (machine === null || pid === null || until === null || until < row.now) return undefined;
  return machine === thisMachine() && !isAlive(pid) ? undefined : { machine: machine.split(' ')[0]!, pid };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

export const UNOWNED = { owner: null, owner_machine: null, owner_pid: null, owned_until: null };

export function ownerColumns(
  { backend }: Store,
  owner: string,
): Omit<OwnerColumns, 'owned_until'> & { owned_until: RawBuilder<string> } {
  return { owner, owner_machine: thisMachine(), owner_pid: process.pid, owned_until: backend.clock(CLAIM_MS) };
}

/** Takes the right to change an application, from nobody or from a dead owner. */
export async function takeClaim(store: Store, application: string, owner: string): Promise<void> {
  const row = await selectApplications(store).where('id', '=', application).executeTakeFirstOrThrow();
  const holder = ownershipOf(row);
  if (!holder) {
    const asSeen = { owner: row.owner, owned_until: row.owned_until };
    const { numUpdatedRows } = await store.db
      .updateTable('applications')
      .set(ownerColumns(store, owner))
      .where('id', '=', application)
      // It is ours already if this statement is being repeated.
      .where((current) => current.or([current.and(asSeen), current('owner', '=', owner)]))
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
export async function holdClaim(
  store: Store,
  application: string,
  owner: string,
  { keep, commit }: { keep: boolean; commit?: string },
): Promise<void> {
  const { numUpdatedRows } = await store.db
    .updateTable('applications')
    .set({ ...(keep ? ownerColumns(store, owner) : UNOWNED), last_commit: commit })
    .where((row) => row.and({ id: application, owner }))
    .executeTakeFirstOrThrow();
  if (numUpdatedRows > 0) return;
  throw refusal(
    'claim-lost',
    'Another process has taken this run over, so this one stops. Follow it with: topoplan logs --follow',
  );
}
