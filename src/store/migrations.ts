import type { ColumnDataType, Expression, Kysely } from 'kysely';

type ColumnType = ColumnDataType | Expression<unknown>;

export interface ColumnTypes {
  text: ColumnType;
  bytes: ColumnType;
}

type Migration = (db: Kysely<unknown>, types: ColumnTypes) => Promise<void>;

/** Columns are required unless their name ends in `?`. */
async function createTable(
  db: Kysely<unknown>,
  name: string,
  primaryKey: string[],
  columns: Record<string, ColumnType>,
): Promise<void> {
  let table = db.schema.createTable(name);
  for (const [column, type] of Object.entries(columns)) {
    table = table.addColumn(column.replace('?', ''), type, (built) => (column.endsWith('?') ? built : built.notNull()));
  }
  await table.addPrimaryKeyConstraint(`${name}_key`, primaryKey as never[]).execute();
}

async function createIndex(db: Kysely<unknown>, table: string, columns: string[], unique = false): Promise<void> {
  const index = db.schema
    .createIndex(`${table}_by_${columns.join('_')}`)
    .on(table)
    .columns(columns);
  await (unique ? index.unique() : index).execute();
}

const initial: Migration = async (db, { text, bytes }) => {
  const integer = 'integer' as const;
  await createTable(db, 'store_format', ['version'], { version: integer, key_check: bytes });
  await createTable(db, 'applications', ['id'], {
    id: text,
    name: text,
    'live_name?': text,
    created_at: text,
    record: bytes,
    'owner?': text,
    'owner_machine?': text,
    'owner_pid?': integer,
    'owned_until?': text,
  });
  await createIndex(db, 'applications', ['live_name'], true);
  await createIndex(db, 'applications', ['name', 'created_at']);
  const ofApplication = { application_id: text, id: text };
  await createTable(db, 'instances', ['application_id', 'id'], { ...ofApplication, position: integer, data: bytes });
  await createTable(db, 'csars', ['id'], { id: text, name: text, created_at: text, manifest: bytes });
  await createTable(db, 'releases', ['application_id', 'id'], { ...ofApplication, csar_id: text, inputs: bytes });
  await createIndex(db, 'releases', ['csar_id']);
  const chunk = { owner_id: text, name: text, position: integer, data: bytes };
  await createTable(db, 'chunks', ['owner_id', 'name', 'position'], chunk);
  await createTable(db, 'runs', ['id'], { ...ofApplication, number: integer, status: text, record: bytes });
  await createIndex(db, 'runs', ['application_id', 'number'], true);
  await createIndex(db, 'runs', ['status']);
  await createTable(db, 'run_specs', ['run_id'], { run_id: text, spec: bytes });
  await createTable(db, 'journal', ['run_id', 'position'], { run_id: text, position: integer, items: bytes });
  const invocation = { run_id: text, number: integer, status: text, record: bytes };
  await createTable(db, 'invocations', ['run_id', 'number'], invocation);
  await createTable(db, 'events', ['run_id', 'position'], { run_id: text, position: integer, items: bytes });
  await createTable(db, 'requests', ['id'], { ...ofApplication, created_at: text, body: bytes, 'reply?': bytes });
  await createTable(db, 'leases', ['host'], { host: text, holder: text });
  await createIndex(db, 'leases', ['holder']);
};

const server: Migration = async (db, { text, bytes }) => {
  await createTable(db, 'catalogue', ['id'], { id: text, name: text, digest: text, created_at: text, record: bytes });
  await createIndex(db, 'catalogue', ['digest'], true);
  await createIndex(db, 'catalogue', ['name', 'created_at']);
  const plan = { csar: text, name: text, saved_by: text, saved_at: text, xml: bytes } as const;
  await createTable(db, 'saved_plans', ['csar', 'name'], plan);
  await createTable(db, 'tokens', ['name'], { name: text, digest: text, role: text, created_at: text });
  await createIndex(db, 'tokens', ['digest'], true);
  await createTable(db, 'idempotency_keys', ['id'], { id: text, run_id: text, created_at: text, request: bytes });
  await createIndex(db, 'idempotency_keys', ['created_at']);
};

const cluster: Migration = async (db, { text }) => {
  await db.schema.alterTable('applications').addColumn('last_commit', text).execute();
  await createTable(db, 'known_hosts', ['host', 'line'], { host: text, line: text });
};

/** Format version N is what the first N migrations make. A released migration never changes. */
export const MIGRATIONS: readonly Migration[] = [initial, server, cluster];
