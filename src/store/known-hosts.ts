/** The host keys of a cluster, as lines of OpenSSH's `known_hosts`. */
import { inBatches, type Store } from './store.js';

/** Stands for the host of a line with a list, a pattern or a hash, which has to be tried on every name. */
const ANY = '*';

export async function linesAbout({ db }: Store, name: string): Promise<string[]> {
  const rows = await db.selectFrom('known_hosts').select('line').where('host', 'in', [name, ANY]).execute();
  return rows.map(({ line }) => line);
}

export async function addLines({ db }: Store, lines: string[]): Promise<void> {
  for (const batch of inBatches(lines)) {
    const rows = batch.map((line) => ({ host: /^([^\s@|*?!,]+)\s/.exec(line)?.[1]?.toLowerCase() ?? ANY, line }));
    await db
      .insertInto('known_hosts')
      .values(rows)
      .onConflict((on) => on.doNothing())
      .execute();
  }
}

export async function removeLines({ db }: Store, name: string, lines: string[]): Promise<void> {
  await db.deleteFrom('known_hosts').where('host', 'in', [name, ANY]).where('line', 'in', lines).execute();
}
