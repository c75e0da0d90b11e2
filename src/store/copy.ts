/** Copies one store into another, whatever their databases and keys. */
import { type Kysely, sql } from 'kysely';
import type { Tables } from './schema.js';
import type { Store } from './store.js';

type Table = Exclude<keyof Tables, 'store_format'>;
type Row = Record<string, unknown>;

const PRIMARY_KEYS: { [Name in Table]: (keyof Tables[Name])[] } = {
  applications: ['id'],
  instances: ['application_id', 'id'],
  csars: ['id'],
  releases: ['application_id', 'id'],
  chunks: ['owner_id', 'name', 'position'],
  runs: ['id'],
  run_specs: ['run_id'],
  journal: ['run_id', 'position'],
  invocations: ['run_id', 'number'],
  events: ['run_id', 'position'],
  requests: ['id'],
  catalogue: ['id'],
  saved_plans: ['csar', 'name'],
  tokens: ['name'],
  idempotency_keys: ['id'],
  leases: ['host'],
  known_hosts: ['host', 'line'],
};
const TABLES = Object.keys(PRIMARY_KEYS) as Table[];

/** A row of these may be megabytes. */
const HEAVY: Table[] = ['chunks', 'csars', 'run_specs', 'saved_plans'];

function untyped({ db }: Store): Kysely<Record<string, Row>> {
  return db as unknown as Kysely<Record<string, Row>>;
}

/** Every sealed value is opened on its way, so damage is found now and not when the copy is needed. */
export async function copyStore(source: Store, target: Store): Promise<void> {
  const resealed = (value: unknown): unknown =>
    Buffer.isBuffer(value) ? target.vault.sealBytes(source.vault.openBytes(value)) : value;
  for (const table of TABLES) {
    for await (const page of pagesOf(source, table)) {
      const rows = page.map((row) =>
        Object.fromEntries(Object.entries(row).map(([name, value]) => [name, resealed(value)])),
      );
      await untyped(target).insertInto(table).values(rows).execute();
    }
  }
}

async function* pagesOf(store: Store, table: Table): AsyncGenerator<Row[]> {
  const key: string[] = PRIMARY_KEYS[table];
  const columns = sql.join(key.map((name) => sql.ref(name)));
  const first = untyped(store)
    .selectFrom(table)
    .selectAll()
    .orderBy(columns)
    .limit(HEAVY.includes(table) ? 8 : 200);
  for (let page = await first.execute(); page.length > 0; ) {
    yield page;
    const last = page.at(-1)!;
    page = await first.where(sql<boolean>`(${columns}) > (${sql.join(key.map((name) => last[name]))})`).execute();
  }
}

export async function isEmpty(store: Store): Promise<boolean> {
  for (const table of TABLES) {
    if (await untyped(store).selectFrom(table).selectAll().limit(1).executeTakeFirst()) return false;
  }
  return true;
}

/** Reads the store as it is at one moment, and holds up no writer. */
export function inSnapshot<T>(store: Store, work: (store: Store) => Promise<T>): Promise<T> {
  return store.db
    .transaction()
    .setAccessMode('read only')
    .execute((db) => work({ ...store, db }));
}
