import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { messageOf, Refusal, refusal } from '../../tosca/diagnostics.js';
import { codeOf } from '../errors.js';

const CONNECT_MS = 10_000;
/** The only sign of a database that has vanished without closing its connections. */
const QUERY_MS = 60_000;
const RETRY_MS = 250;

/** Connection faults, shutdowns, a transaction ended for idling, no free connection, and a standby after a failover. */
const OUTAGE = /^(08...|57P0.|25P03|53300|25006)$/;
const LOGIN_REFUSED = /^(28...|3D000)$/;
const DEADLOCK = '40P01';

export interface OutageOptions {
  /** Work waits for a database that has gone away since it was opened. Without this it is refused at once. */
  waitsOutOutages?: boolean;
  /** Called when such a wait begins. */
  onOutage?: (message: string) => void;
}

/** The connections of one process to PostgreSQL, and what it does when they fail. */
export class Connections {
  /** Without the password. */
  readonly address: string;
  readonly #url: string;
  readonly #options: OutageOptions;
  #hasAnswered = false;
  #isOut = false;
  #closed = false;

  constructor(url: string, options: OutageOptions) {
    this.address = addressOf(url);
    this.#url = url;
    this.#options = options;
  }

  pool(max: number): pg.Pool {
    const pool = new pg.Pool({
      connectionString: this.#url,
      application_name: 'topoplan',
      max,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: QUERY_MS,
    });
    // A broken connection is dropped, and reported by the query that needs it.
    const ignore = (): void => undefined;
    return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  }

  /** Makes one call to the database, and says so in the user's terms if it cannot be reached. */
  async reach<T>(call: () => Promise<T>): Promise<T> {
    try {
      const result = await call();
      [this.#hasAnswered, this.#isOut] = [true, false];
      return result;
    } catch (cause) {
      const isLogin = LOGIN_REFUSED.test(codeOf(cause));
      if (cause instanceof pg.DatabaseError && !isLogin && !OUTAGE.test(codeOf(cause))) throw cause;
      const remedy = isLogin ? 'Correct TOPOPLAN_DATABASE_URL.' : 'Check that it runs, and try again.';
      const message = `The database ${this.address} cannot be used: ${messageOf(cause) || codeOf(cause)}. ${remedy}`;
      throw refusal('store-unreachable', message, undefined, { cause });
    }
  }

  async retrying<T>(work: (again: boolean) => Promise<T>): Promise<T> {
    for (let again = false; ; again = true) {
      try {
        return await work(again);
      } catch (error) {
        if (codeOf(error) !== DEADLOCK && !this.#waitsFor(error)) throw error;
        await sleep(RETRY_MS * (0.5 + Math.random()));
      }
    }
  }

  close(): void {
    this.#closed = true;
  }

  #waitsFor(error: unknown): boolean {
    const { waitsOutOutages, onOutage } = this.#options;
    if (!waitsOutOutages || !this.#hasAnswered || this.#closed) return false;
    if (!(error instanceof Refusal) || error.diagnostics[0]?.code !== 'store-unreachable') return false;
    if (!this.#isOut) onOutage?.(`The database ${this.address} does not answer. Waiting for it.`);
    this.#isOut = true;
    return true;
  }
}

function addressOf(url: string): string {
  try {
    if (!/^postgres(ql)?:\/\//.test(url)) throw new Error('it does not begin with postgres://');
    const { host, port, database = '' } = new pg.Client({ connectionString: url });
    // A slash in a password ends the host early, and the rest of the password would pass for a name.
    if (database.includes('@')) throw new Error('it has a slash before the @');
    return `${host}:${port}/${database}`;
  } catch (error) {
    // No cause: it would quote the password.
    const message = `TOPOPLAN_DATABASE_URL cannot be read: ${messageOf(error)}. Write it as postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded.`;
    throw refusal('bad-database-url', message);
  }
}
