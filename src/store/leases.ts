import type { Leases } from '../locations/driver.js';
import type { Store } from './store.js';

export function storedLeases({ db }: Store): Leases {
  const taken = async (): Promise<Set<string>> =>
    new Set((await db.selectFrom('leases').select('host').execute()).map(({ host }) => host));
  // One at a time, so that many tenants of one process do not all go for the same free host.
  let turn: Promise<unknown> = Promise.resolve();

  async function acquire(candidates: string[], holder: string): Promise<string | undefined> {
    const held = await db.selectFrom('leases').select('host').where('holder', '=', holder).executeTakeFirst();
    if (held) return held.host;
    const unavailable = await taken();
    for (const host of candidates.filter((candidate) => !unavailable.has(candidate))) {
      const insert = db.insertInto('leases').values({ host, holder });
      const won = await insert
        .onConflict((conflict) => conflict.doNothing())
        .returning('host')
        .executeTakeFirst();
      if (won) return host;
    }
    return undefined;
  }

  return {
    taken,
    acquire(candidates, holder) {
      const result = turn.then(() => acquire(candidates, holder));
      turn = result.catch(() => undefined);
      return result;
    },
    async release(holder) {
      await db.deleteFrom('leases').where('holder', '=', holder).execute();
    },
  };
}
