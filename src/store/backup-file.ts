/** A backup is a SQLite store, so it stays readable through the same migrations. It also holds the data folder's files. */
import { sql } from 'kysely';
import { deleteChunks } from './chunks.js';
import { sqliteBackend } from './sqlite.js';
import { openOn, type Store } from './store.js';
import type { Vault } from './vault.js';

/** No application or CSAR has this id. */
const OWNER = 'backup';
const SUMMARY = '';

export interface BackupSummary {
  takenAt: string;
  /** The paths of the data folder's files, with their modes. */
  files: Record<string, number>;
  /** The applications that a process was changing. */
  driven: string[];
}

const MAGIC = Buffer.from('SQLite format 3\0');

export function beginsLikeAStore(content: Buffer): boolean {
  return content.subarray(0, MAGIC.length).equals(MAGIC);
}

export function openBackupFile(file: string, vault: Vault): Promise<Store> {
  return openOn(
    () => sqliteBackend(file),
    () => vault,
  );
}

export async function addFile({ db, vault }: Store, path: string, content: Buffer): Promise<void> {
  await db
    .insertInto('chunks')
    .values({ owner_id: OWNER, name: path, position: 0, data: vault.sealBytes(content) })
    .execute();
}

export async function fileIn({ db, vault }: Store, path: string): Promise<Buffer | undefined> {
  const query = db.selectFrom('chunks').select('data');
  const row = await query.where((chunk) => chunk.and({ owner_id: OWNER, name: path })).executeTakeFirst();
  return row && vault.openBytes(row.data);
}

/** Makes it one whole file, with no log beside it. */
export async function finishBackup(store: Store, summary: BackupSummary): Promise<void> {
  await addFile(store, SUMMARY, Buffer.from(JSON.stringify(summary)));
  await sql`pragma journal_mode = delete`.execute(store.db);
}

/** Nothing if the store is not a finished backup. */
export async function summaryOf(store: Store): Promise<BackupSummary | undefined> {
  const json = await fileIn(store, SUMMARY);
  return json && (JSON.parse(json.toString()) as BackupSummary);
}

export function dropFiles(store: Store): Promise<void> {
  return deleteChunks(store, OWNER);
}
