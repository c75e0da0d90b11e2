import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Worker } from '../../src/api/workers/pool.js';
import { openPlatform } from '../../src/platform/platform.js';
import { forgetHostKey, knownHostsOf } from '../../src/platform/runs/known-hosts.js';
import { applicationById } from '../../src/store/applications.js';
import { CLAIM_MS, takeClaim } from '../../src/store/claims.js';
import { loadJournal } from '../../src/store/runs.js';
import { allowPauses, inTransaction } from '../../src/store/store.js';
import { lifecycle, yamlCsar } from '../plugins/tools/csars.js';
import { created, opened, refused, runOf, storeBehaviour } from '../store/store-behaviour.js';
import { scratchCli } from '../support/cli.js';
import { cluster } from '../support/cluster.js';
import { type Postgres, startPostgres } from '../support/postgres.js';
import { probe } from '../support/probe.js';
import { startTcpProxy } from '../support/tcp-proxy.js';

// The real one finds the package from within dist/.
vi.mock('../../src/api/package-files.js', () => ({
  packageFile: (...path: string[]) => join(import.meta.dirname, '../..', ...path),
}));

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

const newPlace = async () => ({ home: scratchCli().home, databaseUrl: await postgres.database() });

describe('the store on PostgreSQL', () => {
  storeBehaviour(() => postgres.database());
});

it('says what is wrong with the URL, and never shows the password', async () => {
  const { home, databaseUrl } = await newPlace();
  const cases = {
    'does not begin with postgres://': databaseUrl.replace('postgres:', 'mysql:'),
    'percent-encoded': 'postgres://topoplan:word/#@127.0.0.1/d',
    'slash before the @': 'postgres://127.0.0.1:1/word@127.0.0.1/d',
    'authentication failed': databaseUrl.replace('word@', 'wordy@'),
    'does not exist': `${databaseUrl}x`,
  };
  for (const [said, url] of Object.entries(cases)) {
    const { message } = await openPlatform({ home, databaseUrl: url }).catch((error) => error);
    expect(message).toContain(said);
    expect(message).not.toMatch(/\bword/);
  }
});

it("times claims by the database's clock", async () => {
  const { store } = await opened(await newPlace());
  await created(store, 'app');
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  await expect(takeClaim(store, 'app', 'hasty')).rejects.toMatchObject(refused('busy'));
});

it("puts a run's job in the commit that saves the run", async () => {
  const place = await newPlace();
  const { store } = await opened(place);
  const jobs = () =>
    postgres.query(
      place.databaseUrl,
      'select key, run_at, run_at <= now() as due from topoplan_jobs.jobs order by key',
    );
  const [queued, timed, failing] = await Promise.all(
    ['queued', 'timed', 'failing'].map((name) => created(store, name)),
  );
  queued.saveRun(runOf('queued'));
  await queued.close();
  const due = '2999-01-01T00:00:00.000Z';
  timed.saveRun(runOf('timed', { status: 'waiting', waits: [{}, { due: '3999' }, { due }] }));
  await timed.flush();
  failing.saveRun(runOf('failing'));
  failing.append('journal', 'run', Number.NaN, 'refused by the database');
  await expect(failing.flush()).rejects.toThrow(/integer/);
  expect(await jobs()).toMatchObject([
    { key: 'run-of-queued', due: true },
    { key: 'run-of-timed', run_at: new Date(due) },
  ]);
  timed.saveRun(runOf('timed', { status: 'done' }));
  await timed.close();
  expect(await jobs()).toMatchObject([{ key: 'run-of-queued' }]);
});

it('stores each write once, wherever in a commit the connection is cut', async () => {
  const place = await newPlace();
  await opened(place);
  const proxy = await startTcpProxy({ port: postgres.port });
  onTestFinished(() => proxy.close());
  const { store } = await opened(place, {
    databaseUrl: place.databaseUrl.replace(`:${postgres.port}`, `:${proxy.port}`),
  });
  const writer = await created(store, 'app');
  const written = [];
  const write = () => {
    writer.append('journal', 'run', written.push(written.length), written.at(-1));
    return writer.flush();
  };
  for (let bytes = 1; bytes < 900; bytes += 150) {
    proxy.dropAfter(bytes);
    await write();
  }
  proxy.dropAfter(Infinity);
  const before = proxy.connections.total;
  proxy.dropReplyTo('commit\0');
  await write();
  expect(proxy.connections.total).toBeGreaterThan(before);
  expect(await loadJournal(store, 'run')).toEqual(written);
});

it('ends the transaction of a frozen process before its claim runs out', async () => {
  const { store } = await opened(await newPlace(), { waitsOutOutages: false });
  const writer = await created(store, 'app');
  let thaw;
  const frozen = inTransaction(store, async ({ db }) => {
    await db.updateTable('applications').set({ name: 'lost' }).execute();
    await new Promise((resolve) => (thaw = resolve));
  });
  const patient = inTransaction(store, async (within) => {
    await allowPauses(within);
    await frozen.catch(() => undefined);
    return applicationById(within, 'app');
  });
  await expect.poll(() => thaw).toBeDefined();
  await writer.flush();
  thaw();
  await expect(frozen).rejects.toMatchObject(refused('store-unreachable'));
  expect(await patient).toMatchObject({ name: 'app' });
});

it('waits out an outage, or refuses at once where a request waits', async () => {
  const place = await newPlace();
  const notices = [];
  const { store } = await opened(place, { onOutage: (message) => notices.push(message) });
  const hasty = await opened(place, { waitsOutOutages: false });
  const writer = await created(store, 'app');
  await postgres.crash();
  writer.append('journal', 'run', 1, 'kept');
  const paused = Promise.all([writer.flush(), applicationById(store, 'app')]);
  await expect(applicationById(hasty.store, 'app')).rejects.toMatchObject(refused('store-unreachable'));
  await expect(openPlatform(place)).rejects.toMatchObject(refused('store-unreachable'));
  await sleep(600);
  await postgres.start();
  await paused;
  expect(await loadJournal(hasty.store, 'run')).toEqual(['kept']);
  expect(notices).toEqual([expect.stringContaining('Waiting')]);
});

it('has a use for a worker that was started during an outage', async () => {
  const { home, databaseUrl } = await newPlace();
  const proxy = await startTcpProxy({ port: postgres.port });
  proxy.refusing = true;
  vi.stubEnv('TOPOPLAN_DATABASE_URL', databaseUrl.replace(`:${postgres.port}`, `:${proxy.port}`));
  const worker = new Worker({ home, allowLocal: false, waitsOutOutages: true });
  vi.unstubAllEnvs();
  onTestFinished(() => worker.stop().then(() => proxy.close()));
  await expect(worker.call('', 'takeUpRun', 'none')).rejects.toMatchObject(refused('store-unreachable'));
  proxy.refusing = false;
  await expect(worker.call('', 'takeUpRun', 'none')).rejects.toMatchObject(refused('unknown-run'));
});

it('hands OpenSSH no host key that was forgotten', async () => {
  const platform = await opened(await newPlace());
  const copy = join(platform.home, 'copy');
  await knownHostsOf(platform, { copy }).add('web ssh-ed25519 old');
  await forgetHostKey(platform, 'web');
  await knownHostsOf(platform, { copy }).add('web ssh-ed25519 new');
  expect(readFileSync(copy, 'utf8')).toBe('web ssh-ed25519 new\n');
});

it('lets invocations take turns across servers', async () => {
  const { member, server } = await cluster(postgres, 1);
  const app = probe(member());
  const servers = [await server(), await server()];
  await servers[0].upload(app.csar('shop', { web: { operations: ['start'] } }));
  await servers[0].run({ kind: 'deploy', csar: 'shop', name: 'app', location: 'lab' });
  const call = { application: 'app', node: 'web', operation: 'start' };
  await Promise.all([...servers, ...servers].map((one) => one.expectReply(200, 'POST /invocations?wait=50', call)));
  expect(app.begun()).toEqual(Array(5).fill('web.start'));
});

it("leaves Ansible's controller with its server over an outage, and knows no outcome once that is gone", async () => {
  const { pool, env, member, server } = await cluster(postgres, 1);
  const { home } = pool.servers[0];
  const play = (step: string) => {
    const raw = `cd ${home}; echo ${step} >>ran; while [ -e ran ] && [ ! -e ${step} ]; do sleep 0.1; done`;
    return JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: [{ raw }] }]);
  };
  const ran = () => (existsSync(join(home, 'ran')) ? readFileSync(join(home, 'ran'), 'utf8') : '');
  const plays = { 'create.yml': play('create'), 'start.yml': play('start') };
  const proxy = await startTcpProxy({ port: postgres.port });
  onTestFinished(() => proxy.close());
  const other = await server('--allow-local');
  env.TOPOPLAN_DATABASE_URL = env.TOPOPLAN_DATABASE_URL.replace(`:${postgres.port}`, `:${proxy.port}`);
  const owner = await server('--allow-local');
  await owner.upload(yamlCsar(lifecycle({ create: 'create.yml', start: 'start.yml' }), plays));
  const deploy = { kind: 'deploy', csar: 'shop', name: 'app', location: 'lab', allowLocal: true };
  const { id } = await owner.expectReply(202, 'POST /runs', deploy);
  await expect.poll(ran, { timeout: 60_000 }).toBe('create\n');

  // The claim runs out meanwhile, and the other server is the first to be back.
  proxy.refusing = true;
  await postgres.crash();
  await sleep(CLAIM_MS);
  await postgres.start();
  await sleep(1800);
  proxy.refusing = false;
  member().write(join(home, 'create'), '');
  await expect.poll(ran, { timeout: 30_000 }).toBe('create\nstart\n');
  expect([...owner.log, ...other.log].filter(({ line }) => line)).toEqual([]);

  owner.kill();
  const { failures } = await other.atRest(id);
  expect(failures).toMatchObject([{ outcome: 'unknown', message: expect.stringContaining('on another server') }]);
  member().write(join(home, 'start'), '');
  expect(ran()).toBe('create\nstart\n');
});
