import { refusal } from '../tosca/diagnostics.js';
import { now, type Store } from './store.js';

const KEPT_MS = 24 * 3_600_000;

/** A caller's promise that two requests with the same `id` mean one run. */
export interface IdempotencyKey {
  id: string;
  /** Stands for the request, so that the same key on another one can be told. */
  request: string;
}

/** Call it in the transaction that creates the run. It fails if the key is taken. */
export async function saveKey({ db, vault }: Store, { id, request }: IdempotencyKey, run: string): Promise<void> {
  const old = new Date(Date.now() - KEPT_MS).toISOString();
  await db.deleteFrom('idempotency_keys').where('created_at', '<', old).execute();
  const row = { id, run_id: run, created_at: now(), request: vault.seal(request) };
  await db.insertInto('idempotency_keys').values(row).execute();
}

/** The id of the run that the key has started, if any. */
export async function runOfKey({ db, vault }: Store, { id, request }: IdempotencyKey): Promise<string | undefined> {
  const row = await db.selectFrom('idempotency_keys').selectAll().where('id', '=', id).executeTakeFirst();
  if (!row || vault.open(row.request) === request) return row?.run_id;
  throw refusal('key-reused', 'This Idempotency-Key was used for another request. Give each request a key of its own.');
}
