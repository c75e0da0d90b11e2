import { refusal } from '../tosca/diagnostics.js';
import { deleteUnusedCsars, lockCsar } from './csars.js';
import { usersOfCsars } from './listings.js';
import { inTransaction, type Store } from './store.js';

/** What else an entry holds is defined by the platform. */
export interface CatalogueRow {
  /** That of the stored CSAR. */
  id: string;
  name: string;
  /** Of the name and all files. */
  digest: string;
  createdAt: string;
}

/** Returns the entry that is there afterwards: an earlier one, if it has the same digest. */
export async function addEntry<Entry extends CatalogueRow>(store: Store, entry: Entry): Promise<Entry> {
  const { id, name, digest, createdAt } = entry;
  await store.db
    .insertInto('catalogue')
    .values({ id, name, digest, created_at: createdAt, record: store.vault.seal(entry) })
    .onConflict((conflict) => conflict.column('digest').doNothing())
    .execute();
  return (await findEntry<Entry>(store, 'digest', digest)) ?? entry;
}

/** The newest that matches. */
export async function findEntry<Entry extends CatalogueRow>(
  { db, vault }: Store,
  by: 'id' | 'name' | 'digest',
  value: string,
): Promise<Entry | undefined> {
  const query = db.selectFrom('catalogue').select('record').where(by, '=', value);
  const row = await query.orderBy('created_at', 'desc').limit(1).executeTakeFirst();
  return row && vault.open<Entry>(row.record);
}

/** By name, and newest first within a name. */
export async function listEntries<Entry extends CatalogueRow>(
  { db, vault }: Store,
  { offset, limit }: { offset: number; limit: number },
): Promise<Entry[]> {
  const query = db.selectFrom('catalogue').select('record').orderBy('name').orderBy('created_at', 'desc');
  return (await query.offset(offset).limit(limit).execute()).map(({ record }) => vault.open<Entry>(record));
}

export function deleteEntry(store: Store, { id, name }: CatalogueRow): Promise<void> {
  return inTransaction(store, async (within) => {
    await lockCsar(within, id, 'forUpdate');
    const users = (await usersOfCsars(within, [id])).get(id) ?? [];
    if (users.length > 0) {
      const some = users.slice(0, 10).join(', ');
      throw refusal('csar-in-use', `"${name}" is in use, or kept for a rollback, by: ${some}. Undeploy that first.`);
    }
    await within.db.deleteFrom('catalogue').where('id', '=', id).execute();
    await deleteUnusedCsars(within, [id]);
  });
}
