import type { Kysely, RawBuilder } from 'kysely';
import type { ColumnTypes } from './migrations.js';
import type { Tables } from './schema.js';

export type Database = Kysely<Tables>;

/** All in which SQLite and PostgreSQL differ. */
export interface Backend {
  readonly db: Database;
  /** Servers on several machines may share it. */
  readonly isCluster: boolean;
  /** For messages. */
  readonly file?: string;
  readonly columnTypes: ColumnTypes;
  tableNames(db: Database): Promise<string[]>;
  /** Refuses a damaged store, and changes nothing. */
  check(): Promise<void>;
  /** Called once the store is known to be ours. */
  prepare(): Promise<void>;
  /** A transaction that excludes every other one that migrates. */
  migrating<T>(work: (db: Database) => Promise<T>): Promise<T>;
  /** The database's time as an ISO string, so that claims do not depend on the clocks of servers. */
  clock(plusMs?: number): RawBuilder<string>;
  /** Repeats a transaction that lost its connection or a deadlock. `again`: an earlier try may have been committed. */
  retrying<T>(transaction: (again: boolean) => Promise<T>): Promise<T>;
}
