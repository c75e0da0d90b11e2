import type { Leases } from '../locations/driver.js';
import { inTransaction, type Store } from './store.js';

/** Commits some work and gives its result. */
export type Commit = <T>(work: (store: Store) => Promise<T>) => Promise<T>;

async function takenIn({ db }: Store): Promise<Set<string>> {
  return new Set((await db.selectFrom('leases').select('host').execute()).map(({ host }) => host));
}

/** A run passes the `commit` of its writer, so that an owner who was replaced can neither take nor free a host. */
export function storedLeases(store: Store, commit: Commit = (work) => inTransaction(store, work)): Leases {
  // Only a hint, which saves reading all leases for each host of a large application.
  let seenTaken: Set<string> | undefined;

  async function takeOne({ db }: Store, candidates: string[], holder: string): Promise<string | undefined> {
    for (const host of candidates) {
      if (seenTaken?.has(host)) continue;
      seenTaken?.add(host);
      const insert = db.insertInto('leases').values({ host, holder });
      const { numInsertedOrUpdatedRows } = await insert.onConflict((on) => on.doNothing()).executeTakeFirstOrThrow();
      if (numInsertedOrUpdatedRows) return host;
    }
    return undefined;
  }

  return {
    taken: () => takenIn(store),
    acquire: (candidates, holder) =>
      commit(async (within) => {
        const held = within.db.selectFrom('leases').select('host').where('holder', '=', holder);
        const host =
          (await held.executeTakeFirst())?.host ?? (seenTaken && (await takeOne(within, candidates, holder)));
        if (host !== undefined) return host;
        seenTaken = await takenIn(within);
        return takeOne(within, candidates, holder);
      }),
    async release(holder) {
      await commit(({ db }) => db.deleteFrom('leases').where('holder', '=', holder).execute());
      seenTaken = undefined;
    },
  };
}
