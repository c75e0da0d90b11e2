import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  Kysely,
  sql,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
  type TransactionSettings,
} from 'kysely';
import { refusal } from '../tosca/diagnostics.js';
import type { Backend, Database } from './backend.js';
import { codeOf, DAMAGED } from './errors.js';
import type { Tables } from './schema.js';

const BUSY_TIMEOUT_MS = 30_000;
/** A larger store would take too long for every command. Its damage shows when that part is read. */
const MOST_CHECKED_PAGES = 4096;
const STATEMENTS_KEPT = 200;

export function sqliteBackend(file: string): Backend {
  const db = new Kysely<Tables>({ dialect: sqliteDialect(file) });
  return {
    db,
    file,
    isCluster: false,
    columnTypes: { text: 'text', bytes: 'blob' },
    async tableNames(within) {
      const { rows } = await sql<{ name: string }>`select name from sqlite_master where type = 'table'`.execute(within);
      return rows.map(({ name }) => name);
    },
    async check() {
      const size = await sql<{ page_count: number }>`pragma page_count`.execute(db);
      if (size.rows.some(({ page_count }) => page_count > MOST_CHECKED_PAGES)) return;
      const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(db);
      if (rows[0]?.quick_check !== 'ok') throw refusal('store-damaged', DAMAGED, { file });
    },
    async prepare() {
      await useWriteAheadLog(db);
      await sql`pragma synchronous = full`.execute(db);
      // The key lies beside the file, so what undeploy deletes must not stay in free pages.
      await sql`pragma secure_delete = on`.execute(db);
    },
    migrating: (work) => db.transaction().execute(work),
    clock: (plusMs = 0) => sql.val(new Date(Date.now() + plusMs).toISOString()),
    retrying: (transaction) => transaction(false),
  };
}

/** A transaction that read first could not wait for another process's write lock, so each takes it at once. */
class WritingDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection, settings?: TransactionSettings): Promise<void> {
    const begin = settings?.accessMode === 'read only' ? 'begin' : 'begin immediate';
    await connection.executeQuery(CompiledQuery.raw(begin));
  }

  /** SQLite has rolled back by itself after a full disk, and a second try would hide that cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    await super.rollbackTransaction(connection).catch(() => undefined);
  }
}

function sqliteDialect(file: string): Dialect {
  const database = keepingStatements(new Sqlite(file, { timeout: BUSY_TIMEOUT_MS }));
  return new (class extends SqliteDialect {
    override createDriver(): Driver {
      return new WritingDriver({ database });
    }
  })({ database });
}

/** Kysely prepares every query anew. A pragma may do its work while it is prepared, so it is not kept. */
function keepingStatements(database: SqliteDatabase): SqliteDatabase {
  const statements = new Map<string, ReturnType<SqliteDatabase['prepare']>>();
  return {
    close: () => database.close(),
    prepare(text) {
      if (statements.size >= STATEMENTS_KEPT) statements.clear();
      const statement = statements.get(text) ?? database.prepare(text);
      if (!text.startsWith('pragma')) statements.set(text, statement);
      return statement;
    },
  };
}

/** SQLite does not wait for a lock here, as it does elsewhere, so two processes that make one store would clash. */
async function useWriteAheadLog(db: Database): Promise<void> {
  for (const end = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(20)) {
    try {
      await sql`pragma journal_mode = wal`.execute(db);
      return;
    } catch (error) {
      if (!codeOf(error).startsWith('SQLITE_BUSY') || Date.now() > end) throw error;
    }
  }
}
