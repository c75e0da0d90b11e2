/**
 * For what is read again and again while it changes. Each reading asks the database, so nothing is ever stale, but
 * only the rows whose bytes differ are decrypted. Callers share the results, and must not change them.
 */
import type { Instance } from '../model/model.js';
import type { InvocationRow } from './runs.js';
import type { Store } from './store.js';
import type { Vault } from './vault.js';

interface SealedRow {
  key: string | number;
  sealed: Buffer;
}

/** Gives the same array as the last time if nothing has changed, and in any case the same objects for unchanged rows. */
export type Rereader<Item> = () => Promise<Item[]>;

function rereader<Item>(vault: Vault, query: { execute(): Promise<SealedRow[]> }): Rereader<Item> {
  let known = new Map<SealedRow['key'], { sealed: Buffer; item: Item }>();
  let last: Item[] = [];
  return async () => {
    const rows = await query.execute();
    const before = known;
    known = new Map();
    const items = rows.map(({ key, sealed }) => {
      const old = before.get(key);
      const entry = old?.sealed.equals(sealed) ? old : { sealed, item: vault.open<Item>(sealed) };
      known.set(key, entry);
      return entry.item;
    });
    if (items.length !== last.length || items.some((item, index) => item !== last[index])) last = items;
    return last;
  };
}

export function rereadInstances({ db, vault }: Store, application: string): Rereader<Instance> {
  const query = db.selectFrom('instances').select(['id as key', 'data as sealed']);
  return rereader(vault, query.where('application_id', '=', application).orderBy('position'));
}

export function rereadInvocations<Invocation extends InvocationRow>(
  { db, vault }: Store,
  run: string,
): Rereader<Invocation> {
  const query = db.selectFrom('invocations').select(['number as key', 'record as sealed']);
  return rereader(vault, query.where('run_id', '=', run).orderBy('number'));
}

export function rereadRunSpec<Spec>({ db, vault }: Store, run: string): Rereader<Spec> {
  return rereader(
    vault,
    db.selectFrom('run_specs').select(['run_id as key', 'spec as sealed']).where('run_id', '=', run),
  );
}
