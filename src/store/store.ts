import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Kysely, sql } from 'kysely';
import { messageOf, refusal } from '../tosca/diagnostics.js';
import type { Backend, Database } from './backend.js';
import { explainStoreError } from './errors.js';
import { MIGRATIONS } from './migrations.js';
import type { OutageOptions } from './postgres/connections.js';
import type { Tables } from './schema.js';
import { sqliteBackend } from './sqlite.js';
import { loadVault, type Vault } from './vault.js';

/** Within a transaction, `db` is that transaction. */
export interface Store {
  db: Database;
  vault: Vault;
  backend: Backend;
}

export interface StoreOptions extends OutageOptions {
  /** Of PostgreSQL. Without it, the store is a SQLite file in the data folder. */
  databaseUrl?: string;
  /** For a new store that has no key yet. Default: a random one. */
  firstKey?: string;
}

export const FORMAT_VERSION = MIGRATIONS.length;
export const STORE_FILE = 'topoplan.db';
export const KEY_FILE = 'key';

/** Opens the store of a data folder, making or migrating it. A newer or damaged one is refused untouched. */
export async function openStore(
  home: string,
  { databaseUrl, firstKey, ...outages }: StoreOptions = {},
): Promise<Store> {
  await makeHome(home);
  const connect = async (): Promise<Backend> =>
    databaseUrl
      ? (await import('./postgres/backend.js')).postgresBackend(databaseUrl, outages)
      : sqliteBackend(join(home, STORE_FILE));
  return openOn(connect, (isNew) => loadVault(join(home, KEY_FILE), isNew, firstKey));
}

export async function makeHome(home: string): Promise<void> {
  await mkdir(home, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    const message = `The data folder cannot be made: ${messageOf(cause)}. Set TOPOPLAN_HOME to a folder of yours.`;
    throw refusal('store-unwritable', message, undefined, { cause });
  });
}

export async function openOn(
  connect: () => Promise<Backend> | Backend,
  vaultFor: (isNew: boolean) => Promise<Vault> | Vault,
): Promise<Store> {
  let backend: Backend | undefined;
  try {
    backend = await connect();
    const format = await readFormat(backend, backend.db);
    if (format) await backend.check();
    const store = { db: backend.db, vault: await vaultFor(format === undefined), backend };
    if (format) checkKey(store, format);
    await backend.prepare();
    if (format?.version !== FORMAT_VERSION) await migrate(store);
    return store;
  } catch (error) {
    await backend?.db.destroy();
    throw explainStoreError(error);
  }
}

type Format = Tables['store_format'];

async function readFormat(backend: Backend, db: Database): Promise<Format | undefined> {
  const tables = await backend.tableNames(db);
  if (tables.length === 0) return undefined;
  const isOurs = tables.includes('store_format');
  const format = isOurs ? await db.selectFrom('store_format').selectAll().executeTakeFirst() : undefined;
  if (!format) {
    const message = 'This is not a topoplan store, or it is damaged. Restore it from a backup.';
    throw refusal('store-damaged', message, placeOf(backend));
  }
  if (format.version > FORMAT_VERSION) {
    const message = `The store has format ${format.version}, and this topoplan reads up to ${FORMAT_VERSION}. Upgrade topoplan.`;
    throw refusal('store-newer', message, placeOf(backend));
  }
  return format;
}

function placeOf({ file }: Backend): { file: string } | undefined {
  return file === undefined ? undefined : { file };
}

function checkKey({ vault, backend }: Store, { key_check }: Format): void {
  try {
    vault.open(key_check);
  } catch (cause) {
    const remedy = backend.isCluster
      ? 'All servers of a cluster need the same one: set TOPOPLAN_KEY to it.'
      : 'Put its key file back, or correct TOPOPLAN_KEY.';
    throw refusal('key-wrong', `The store was encrypted with another key. ${remedy}`, placeOf(backend), { cause });
  }
}

async function migrate(store: Store): Promise<void> {
  const { backend, vault } = store;
  await backend.migrating(async (db) => {
    // Another process may have got here first, and in a cluster with a key of its own.
    const format = await readFormat(backend, db);
    if (format) checkKey(store, format);
    for (const migration of MIGRATIONS.slice(format?.version ?? 0)) {
      await migration(db as unknown as Kysely<unknown>, backend.columnTypes);
    }
    await db.deleteFrom('store_format').execute();
    const row = { version: FORMAT_VERSION, key_check: format?.key_check ?? vault.seal('topoplan') };
    await db.insertInto('store_format').values(row).execute();
  });
}

/** `work` may be run again after a lost connection, and is then told so: its last commit may have gone through. */
export function inTransaction<T>(store: Store, work: (store: Store, again: boolean) => Promise<T>): Promise<T> {
  return store.backend.retrying((again) => store.db.transaction().execute((db) => work({ ...store, db }, again)));
}

/** For a transaction that waits for files between its statements, and so must not be taken for a frozen one. */
export async function allowPauses({ db, backend }: Store): Promise<void> {
  if (backend.isCluster) await sql`set local idle_in_transaction_session_timeout = '10min'`.execute(db);
}

/** Keeps the rows that a query reads from changing until the transaction ends. SQLite has one writer anyway. */
export function locking<Query extends { forUpdate(): Query; forShare(): Query }>(
  { backend }: Store,
  mode: 'forUpdate' | 'forShare',
  query: Query,
): Query {
  return backend.isCluster ? query[mode]() : query;
}

/** Of the transactions that call this, one goes on at a time. */
export async function lockStore(store: Store): Promise<void> {
  await locking(store, 'forUpdate', store.db.selectFrom('store_format').select('version')).execute();
}

/** Keeps statements under every database's limit on parameters. */
export function* inBatches<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

export function newId(): string {
  return randomBytes(8).toString('hex');
}

export function now(): string {
  return new Date().toISOString();
}
