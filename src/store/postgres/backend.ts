import { type Driver, Kysely, PostgresDialect, type PostgresPool, sql } from 'kysely';
import type { Backend } from '../backend.js';
import type { Tables } from '../schema.js';
import { Connections, type OutageOptions } from './connections.js';
import { postgresDriver } from './driver.js';

const SCHEMA = 'topoplan';

export interface PostgresBackend extends Backend {
  readonly connections: Connections;
}

export function postgresBackend(url: string, options: OutageOptions): PostgresBackend {
  const connections = new Connections(url, options);
  const dialect = new (class extends PostgresDialect {
    override createDriver(): Driver {
      return postgresDriver(connections);
    }
  })({ pool: {} as PostgresPool });
  const db = new Kysely<Tables>({ dialect }).withSchema(SCHEMA);
  return {
    db,
    connections,
    isCluster: true,
    // Names and times sort by their bytes, as in SQLite, whatever the database's locale.
    columnTypes: { text: sql`text collate "C"`, bytes: 'bytea' },
    async tableNames(within) {
      const tables = sql<{ name: string }>`select tablename as name from pg_tables where schemaname = ${SCHEMA}`;
      return (await tables.execute(within)).rows.map(({ name }) => name);
    },
    check: async () => undefined,
    prepare: async () => undefined,
    migrating: (work) =>
      db.transaction().execute(async (within) => {
        await sql`set local idle_in_transaction_session_timeout = '2min'`.execute(within);
        await sql`select pg_advisory_xact_lock(hashtext(${SCHEMA}))`.execute(within);
        await within.schema.createSchema(SCHEMA).ifNotExists().execute();
        await (await import('./job-runner.js')).installJobs(connections);
        return work(within);
      }),
    clock: (plusMs = 0) =>
      sql`to_char((clock_timestamp() + ${plusMs} * interval '1 ms') at time zone 'utc', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`,
    retrying: (transaction) => connections.retrying(transaction),
  };
}
