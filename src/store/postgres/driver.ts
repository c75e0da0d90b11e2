import type { CompiledQuery, DatabaseConnection, Driver, QueryResult, TransactionSettings } from 'kysely';
import type pg from 'pg';
import type { Connections } from './connections.js';

/** A server has several processes, and PostgreSQL allows 100 connections by default. */
const POOL_SIZE = 4;

/** A process that freezes in a transaction loses it after this long, well before its claims run out. */
export const IDLE_TRANSACTION_MS = 5000;

const BEGIN_WRITING = `begin isolation level read committed;
  set local idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS};
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'`;
const BEGIN_SNAPSHOT = `begin isolation level repeatable read read only; set local application_name = 'topoplan backup'`;

/** Holds a connection only during a transaction, so that any other query can be repeated on a new one. */
class Conversation implements DatabaseConnection {
  readonly #connections: Connections;
  readonly #pool: pg.Pool;
  #client: pg.PoolClient | undefined;

  constructor(connections: Connections, pool: pg.Pool) {
    this.#connections = connections;
    this.#pool = pool;
  }

  async executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    const send = (): Promise<pg.QueryResult> =>
      this.#connections.reach(() => (this.#client ?? this.#pool).query(sql, [...parameters]));
    const { rows, rowCount } = await (this.#client ? send() : this.#connections.retrying(send));
    return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
  }

  streamQuery(): never {
    throw new Error('The store reads in pages, not in streams');
  }

  async begin(statement: string): Promise<void> {
    const client = await this.#connections.reach(() => this.#pool.connect());
    this.#client = client;
    await this.#connections.reach(() => client.query(statement));
  }

  async end(statement: 'commit' | 'rollback'): Promise<void> {
    const client = this.#client;
    if (!client) return;
    await this.#connections.reach(() => client.query(statement));
    this.#client = undefined;
    client.release();
  }

  /** A connection whose transaction did not end cleanly is closed, which ends the transaction too. */
  abandon(): void {
    this.#client?.release(true);
    this.#client = undefined;
  }
}

export function postgresDriver(connections: Connections): Driver {
  const pool = connections.pool(POOL_SIZE);
  return {
    init: async () => undefined,
    acquireConnection: async () => new Conversation(connections, pool),
    beginTransaction: (conversation: Conversation, { accessMode }: TransactionSettings) =>
      conversation.begin(accessMode === 'read only' ? BEGIN_SNAPSHOT : BEGIN_WRITING),
    commitTransaction: (conversation: Conversation) => conversation.end('commit'),
    // A failure here would hide the one that led to it.
    rollbackTransaction: (conversation: Conversation) => conversation.end('rollback').catch(() => undefined),
    releaseConnection: async (conversation: Conversation) => conversation.abandon(),
    async destroy() {
      connections.close();
      await pool.end();
    },
  };
}
