import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './sshd.js';

const DEBIAN = '/usr/lib/postgresql';
const NOBODY = 65_534;
const PASSWORD = 'p@ss word';

/** Starts a real PostgreSQL of the caller's own, on loopback. Its databases sort in a way that is not by bytes. */
export async function startPostgres() {
  const [version] = readdirSync(DEBIAN).toSorted((a, b) => Number(b) - Number(a));
  const program = (name: string) => join(DEBIAN, version, 'bin', name);
  const folder = mkdtempSync(join(tmpdir(), 'topoplan-postgres-'));
  const data = join(folder, 'data');
  const isRoot = process.getuid?.() === 0;
  // It refuses to run as root.
  const as = { cwd: folder, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  if (isRoot) chownSync(folder, NOBODY, NOBODY);
  writeFileSync(join(folder, 'password'), PASSWORD);
  const locale = ['--locale=C.UTF-8', '--locale-provider=icu', '--icu-locale=en'];
  const login = ['--username=admin', '--auth=scram-sha-256', '--pwfile=password'];
  await promisify(execFile)(program('initdb'), [data, '--no-sync', ...locale, ...login], as);
  const port = await freePort();
  const urlOf = (user: string, database: string) =>
    `postgres://${user}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${database}`;

  let server;
  async function start() {
    server = spawn(program('postgres'), ['-D', data, '-h', '127.0.0.1', '-p', `${port}`, '-k', ''], {
      ...as,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    let log = '';
    await new Promise<void>((resolve, reject) => {
      server.stderr.on('data', (chunk) => {
        log = (log + chunk).slice(-4000);
        if (log.includes('ready to accept connections')) resolve();
      });
      server.once('exit', () => reject(new Error(`PostgreSQL did not start: ${log}`)));
    });
  }

  /** As a crash: it writes nothing more, and has to recover at its next start. */
  async function crash() {
    if (server.exitCode === null) await Promise.all([once(server, 'exit'), server.kill('SIGQUIT')]);
  }

  async function query(url: string, text: string, values?: unknown[]) {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  await start();
  const admin = urlOf('admin', 'postgres');
  await query(admin, `create user topoplan password '${PASSWORD}'`);
  let databases = 0;
  return {
    port,
    start,
    crash,
    query,
    get pid() {
      return server.pid;
    },
    /** Gives the URL of a new one, whose owner has no other rights. */
    async database() {
      const name = `d${++databases}`;
      await query(admin, `create database ${name} owner topoplan`);
      return urlOf('topoplan', name);
    },
    async stop() {
      await crash();
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;
