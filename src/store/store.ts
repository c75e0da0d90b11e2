import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Kysely, sql } from 'kysely';
import { messageOf, refusal } from '../tosca/diagnostics.js';
import { MIGRATIONS } from './migrations.js';
import type { Tables } from './schema.js';
import { DAMAGED, explainStoreError, sqliteDialect, useWriteAheadLog } from './sqlite.js';
import { loadVault, type Vault } from './vault.js';

export type Database = Kysely<Tables>;

/** Within a transaction, `db` is that transaction. */
export interface Store {
  db: Database;
  vault: Vault;
}

export const FORMAT_VERSION = MIGRATIONS.length;

/** Opens the store in the data folder, making or migrating it. A newer or damaged one is refused untouched. */
export async function openStore(home: string): Promise<Store> {
  await mkdir(home, { recursive: true, mode: 0o700 }).catch((cause: unknown) => {
    const message = `The data folder cannot be made: ${messageOf(cause)}. Set TOPOPLAN_HOME to a folder of yours.`;
    throw refusal('store-unwritable', message, undefined, { cause });
  });
  const file = join(home, 'topoplan.db');
  let db: Database | undefined;
  try {
    db = new Kysely<Tables>({ dialect: sqliteDialect(file) });
    const format = await readFormat(db, file);
    if (format) await checkPages(db, file);
    const vault = await loadVault(join(home, 'key'), format === undefined);
    if (format) checkKey(vault, format.key_check, file);
    await useWriteAheadLog(db);
    await sql`pragma synchronous = full`.execute(db);
    if (format?.version !== FORMAT_VERSION) await migrate(db, vault, file);
    return { db, vault };
  } catch (error) {
    await db?.destroy();
    throw explainStoreError(error);
  }
}

async function readFormat(db: Database, file: string): Promise<Tables['store_format'] | undefined> {
  const { rows } = await sql<{ name: string }>`select name from sqlite_master where type = 'table'`.execute(db);
  if (rows.length === 0) return undefined;
  const isOurs = rows.some(({ name }) => name === 'store_format');
  const format = isOurs ? await db.selectFrom('store_format').selectAll().executeTakeFirst() : undefined;
  if (!format) {
    throw refusal('store-damaged', 'This is not a topoplan store, or it is damaged. Restore it from a backup.', {
      file,
    });
  }
  if (format.version > FORMAT_VERSION) {
    const message = `The store has format ${format.version}, and this topoplan reads up to ${FORMAT_VERSION}. Upgrade topoplan.`;
    throw refusal('store-newer', message, { file });
  }
  return format;
}

/** A larger store would take too long for every command. Its damage shows when that part is read. */
const MOST_CHECKED_PAGES = 4096;

async function checkPages(db: Database, file: string): Promise<void> {
  const size = await sql<{ page_count: number }>`pragma page_count`.execute(db);
  if (size.rows.some(({ page_count }) => page_count > MOST_CHECKED_PAGES)) return;
  const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(db);
  if (rows[0]?.quick_check !== 'ok') throw refusal('store-damaged', DAMAGED, { file });
}

function checkKey(vault: Vault, check: Buffer, file: string): void {
  try {
    vault.open(check);
  } catch (cause) {
    const message = 'The store was encrypted with another key. Put its key file back, or correct TOPOPLAN_KEY.';
    throw refusal('key-wrong', message, { file }, { cause });
  }
}

async function migrate(db: Database, vault: Vault, file: string): Promise<void> {
  await db.transaction().execute(async (transaction) => {
    // Another process may have got here first.
    const format = await readFormat(transaction, file);
    for (const migration of MIGRATIONS.slice(format?.version ?? 0)) {
      await migration(transaction as unknown as Kysely<unknown>, 'blob');
    }
    await transaction.deleteFrom('store_format').execute();
    const row = { version: FORMAT_VERSION, key_check: format?.key_check ?? vault.seal('topoplan') };
    await transaction.insertInto('store_format').values(row).execute();
  });
}

export function inTransaction<T>(store: Store, work: (store: Store) => Promise<T>): Promise<T> {
  return store.db.transaction().execute((db) => work({ ...store, db }));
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
