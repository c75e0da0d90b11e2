import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { openPlatform } from '../../src/platform/platform.js';
import { applicationById } from '../../src/store/applications.js';
import { takeClaim } from '../../src/store/claims.js';
import { loadJournal } from '../../src/store/runs.js';
import { inTransaction } from '../../src/store/store.js';
import { created, opened, refused, runOf, storeBehaviour } from '../store/store-behaviour.js';
import { scratchCli } from '../support/cli.js';
import { type Postgres, startPostgres } from '../support/postgres.js';
import { startTcpProxy } from '../support/tcp-proxy.js';

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

const newPlace = async () => ({ home: scratchCli().home, databaseUrl: await postgres.database() });

describe('the store on PostgreSQL', () => storeBehaviour(() => postgres.database()));

it('says what is wrong with the URL, and never shows the password', async () => {
  const { home, databaseUrl } = await newPlace();
  const cases = {
    'does not begin with postgres://': databaseUrl.replace('postgres:', 'mysql:'),
    'percent-encoded': 'postgres://topoplan:word/#@127.0.0.1/d',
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
  await expect.poll(() => thaw).toBeDefined();
  await writer.flush();
  thaw();
  await expect(frozen).rejects.toMatchObject(refused('store-unreachable'));
  expect(await applicationById(store, 'app')).toMatchObject({ name: 'app' });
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
