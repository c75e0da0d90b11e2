import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type Kysely,
  sql,
  SqliteDialect,
  SqliteDriver,
} from 'kysely';
import { refusal } from '../tosca/diagnostics.js';

const BUSY_TIMEOUT_MS = 30_000;

export const DAMAGED = 'The store is damaged, and was left as it is. Restore it from a backup.';

/** A transaction that read first could not wait for another process's write lock, so each takes it at once. */
class WritingDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }

  /** SQLite has rolled back by itself after a full disk, and a second try would hide that cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    await super.rollbackTransaction(connection).catch(() => undefined);
  }
}

export function sqliteDialect(file: string): Dialect {
  const database = new Database(file, { timeout: BUSY_TIMEOUT_MS });
  return new (class extends SqliteDialect {
    override createDriver(): Driver {
      return new WritingDriver({ database });
    }
  })({ database });
}

/** SQLite does not wait for a lock here, as it does elsewhere, so two processes that make one store would clash. */
export async function useWriteAheadLog<Tables>(db: Kysely<Tables>): Promise<void> {
  for (const end = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(20)) {
    try {
      await sql`pragma journal_mode = wal`.execute(db);
      return;
    } catch (error) {
      if (!codeOf(error).startsWith('SQLITE_BUSY') || Date.now() > end) throw error;
    }
  }
}

function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** Turns the faults of a disk or a file into what the user can do about them. Anything else is returned as it is. */
export function explainStoreError(error: unknown): unknown {
  const code = codeOf(error);
  const explain = (kind: string, message: string): Error => refusal(kind, message, undefined, { cause: error });
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(code)) {
    return explain('store-damaged', DAMAGED);
  }
  if (/^(SQLITE_(FULL|IOERR)|ENOSPC|EDQUOT|EFBIG)/.test(code)) {
    const message =
      'The store cannot be written: the disk is full or failing. Free some space; a run that had begun can then be resumed.';
    return explain('store-unwritable', message);
  }
  if (/^SQLITE_(CANTOPEN|READONLY|PERM)/.test(code)) {
    return explain(
      'store-unwritable',
      'The store cannot be opened for writing. Check the permissions of TOPOPLAN_HOME.',
    );
  }
  if (code.startsWith('SQLITE_BUSY')) {
    return explain('store-busy', 'Another process has kept the store locked for too long. Try again.');
  }
  return error;
}
