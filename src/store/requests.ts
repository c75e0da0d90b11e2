import type { Database } from './backend.js';
import { newId, now, type Store } from './store.js';

/** The mailbox through which other processes reach an application's owner: to cancel, approve or send. */
export async function postRequest({ db, vault }: Store, application: string, body: unknown): Promise<string> {
  const id = newId();
  const row = { id, application_id: application, created_at: now(), body: vault.seal(body) };
  await db
    .insertInto('requests')
    .values(row)
    .onConflict((on) => on.doNothing())
    .execute();
  return id;
}

const SHARED_LOOK_MS = 80;
const looks = new WeakMap<Database, { until: number; addressees: Promise<Set<string>> }>();

/** Every run asks ten times a second, so the runs of one process share an answer. */
function addresseesIn(db: Database): Promise<Set<string>> {
  const last = looks.get(db);
  if (last && performance.now() < last.until) return last.addressees;
  const query = db.selectFrom('requests').select('application_id').where('reply', 'is', null);
  const addressees = query.execute().then((rows) => new Set(rows.map((row) => row.application_id)));
  looks.set(db, { until: performance.now() + SHARED_LOOK_MS, addressees });
  return addressees;
}

export async function openRequests<Body>(
  { db, vault }: Store,
  application: string,
): Promise<{ id: string; body: Body }[]> {
  if (!(await addresseesIn(db)).has(application)) return [];
  const query = db.selectFrom('requests').select(['id', 'body']).where('application_id', '=', application);
  const rows = await query.where('reply', 'is', null).orderBy('created_at').execute();
  return rows.map(({ id, body }) => ({ id, body: vault.open<Body>(body) }));
}

export async function replyTo({ db, vault }: Store, id: string, reply: unknown): Promise<void> {
  await db
    .updateTable('requests')
    .set({ reply: vault.seal(reply) })
    .where('id', '=', id)
    .execute();
}

export async function readReply<Reply>({ db, vault }: Store, id: string): Promise<Reply | undefined> {
  const row = await db.selectFrom('requests').select('reply').where('id', '=', id).executeTakeFirst();
  return row?.reply ? vault.open<Reply>(row.reply) : undefined;
}

export async function withdrawRequest({ db }: Store, id: string): Promise<void> {
  await db.deleteFrom('requests').where('id', '=', id).execute();
}
