/** What holds for the store on every database. */
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { backup } from '../../src/platform/backup/backup.js';
import { restore } from '../../src/platform/backup/restore.js';
import { openPlatform } from '../../src/platform/platform.js';
import { forgetHostKey, knownHostsOf } from '../../src/platform/runs/known-hosts.js';
import { createFirstToken, createToken, listTokens } from '../../src/platform/tokens.js';
import { applicationById, findApplication, listApplications } from '../../src/store/applications.js';
import { addEntry, deleteEntry } from '../../src/store/catalogue.js';
import { ChunkWriter, readChunks } from '../../src/store/chunks.js';
import { CLAIM_MS, takeClaim } from '../../src/store/claims.js';
import { requireCsar } from '../../src/store/csars.js';
import { runOfKey, saveKey } from '../../src/store/idempotency-keys.js';
import { storedLeases } from '../../src/store/leases.js';
import { loadEvents, loadJournal, loadRun } from '../../src/store/runs.js';
import { FORMAT_VERSION, inTransaction, now } from '../../src/store/store.js';
import { Writer } from '../../src/store/writer.js';
import { scratchCli } from '../support/cli.js';

const RECORD = { release: 'r', csar: 'c', settings: {}, revision: 1, runs: 1, lastRun: 'run', lastChange: 'run' };

export const refused = (code: string) => ({ diagnostics: [{ code }] });

export function runOf(application: string, more = {}) {
  return { id: `run-of-${application}`, application, number: 1, status: 'running', waits: [], ...more };
}

/** Makes an application whose id is its name, and gives its owner. */
export async function created(store, name: string) {
  const writer = new Writer(store, name, 'first');
  onTestFinished(() => writer.close().catch(() => undefined));
  writer.create({ name, createdAt: now() }, RECORD);
  await writer.flush();
  return writer;
}

export async function opened(place, options = {}) {
  const platform = await openPlatform({ ...place, ...options });
  onTestFinished(() => platform.close());
  return platform;
}

const expire = ({ db }) => db.updateTable('applications').set({ owned_until: '2000' }).execute();

/** `newDatabase` gives the URL of an empty one, or '' for SQLite. */
export function storeBehaviour(newDatabase: () => Promise<string>) {
  const newPlace = async () => ({ home: scratchCli().home, databaseUrl: await newDatabase() });

  it('is made once by several who start together, and so is the first token', async () => {
    const place = await newPlace();
    const cli = scratchCli();
    Object.assign(cli.env, { TOPOPLAN_HOME: place.home, TOPOPLAN_DATABASE_URL: place.databaseUrl });
    await Promise.all([cli.run('list'), cli.run('list'), cli.run('list')]);
    const platform = await opened(place);
    const tokens = await Promise.all([1, 2, 3].map(() => createFirstToken(platform)));
    expect(tokens.filter(Boolean)).toHaveLength(1);
  });

  it('refuses another key and a newer format', async () => {
    const place = await newPlace();
    const { store } = await opened(place);
    const key = readFileSync(join(place.home, 'key'));
    writeFileSync(join(place.home, 'key'), randomBytes(32).toString('base64'));
    await expect(openPlatform(place)).rejects.toMatchObject(refused('key-wrong'));
    writeFileSync(join(place.home, 'key'), key);
    await store.db
      .updateTable('store_format')
      .set({ version: FORMAT_VERSION + 1 })
      .execute();
    await expect(openPlatform(place)).rejects.toMatchObject(refused('store-newer'));
  });

  it('lists names by their bytes, and finds the living application among those of one name', async () => {
    const { store } = await opened(await newPlace());
    for (const name of ['b', 'a-b', 'B', 'ab', 'é']) await created(store, name);
    expect((await listApplications(store)).map(({ name }) => name)).toEqual(['B', 'a-b', 'ab', 'b', 'é']);

    const row = { id: 'old', name: 'b', created_at: '9999', record: store.vault.seal(RECORD) };
    await store.db.insertInto('applications').values(row).execute();
    expect(await findApplication(store, 'b')).toMatchObject({ id: 'b', removed: false });
  });

  it('creates an application however long its CSAR took to copy', async () => {
    const { store } = await opened(await newPlace());
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const writer = new Writer(store, 'id', 'owner');
    await vi.advanceTimersByTimeAsync(2 * CLAIM_MS);
    vi.useRealTimers();
    writer.create({ name: 'app', createdAt: now() }, RECORD);
    await writer.close();
    expect(await findApplication(store, 'app')).toMatchObject({ id: 'id' });
  });

  it('gives an expired claim to one of many, and lets the former owner write and start nothing', async () => {
    const { store } = await opened(await newPlace());
    const writer = await created(store, 'app');
    await expect(takeClaim(store, 'app', 'second')).rejects.toMatchObject(refused('busy'));
    await expire(store);
    const takers = await Promise.allSettled(['a', 'b', 'c', 'd'].map((owner) => takeClaim(store, 'app', owner)));
    expect(takers.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + CLAIM_MS });
    onTestFinished(() => void vi.useRealTimers());
    await expect(writer.confirm()).rejects.toMatchObject(refused('claim-lost'));
    writer.append('journal', 'run', 1, 'late');
    const leases = storedLeases(store, (work) => writer.perform(work));
    await expect(leases.acquire(['host'], 'late')).rejects.toMatchObject(refused('claim-lost'));
    expect([await loadJournal(store, 'run'), await leases.taken()]).toEqual([[], new Set()]);
  });

  it('does not take an owner on another machine for dead because its process id is free here', async () => {
    const { store } = await opened(await newPlace());
    await created(store, 'app');
    await store.db
      .updateTable('applications')
      .set({ owner_pid: 2 ** 30 })
      .execute();
    expect((await applicationById(store, 'app')).owner).toBeUndefined();
    await store.db
      .updateTable('applications')
      .set((row) => ({ owner_machine: row('owner_machine', '||', 'x') }))
      .execute();
    expect((await applicationById(store, 'app')).owner).toMatchObject({ pid: 2 ** 30 });
  });

  it('commits all that a writer holds, or nothing', async () => {
    const { store } = await opened(await newPlace());
    const writer = await created(store, 'app');
    const key = { id: 'key', request: 'one' };
    writer.saveRun(runOf('app'));
    for (const position of [1, 2, 3]) writer.append('events', 'run', position, { position });
    await writer.perform((within) => saveKey(within, key, 'run'));

    writer.saveRun(runOf('app', { status: 'done' }));
    writer.append('events', 'run', 4, { position: 4 });
    await expect(writer.perform((within) => saveKey(within, key, 'other'))).rejects.toThrow(/unique/i);
    expect(await loadRun(store, 'run-of-app')).toEqual(runOf('app'));
    expect(await loadEvents(store, 'run', 1)).toEqual([{ position: 2 }, { position: 3 }]);
    expect(await runOfKey(store, key)).toBe('run');
  });

  it('leases each host to one holder, whoever asks at once', async () => {
    const { store } = await opened(await newPlace());
    const pool = ['a', 'b', 'c', 'd', 'e'];
    const tenants = [storedLeases(store), storedLeases(store)];
    const given = await Promise.all([0, 1, 2, 3, 4, 5, 6].map((n) => tenants[n % 2].acquire(pool, `holder${n}`)));
    expect(given.flatMap((host) => host ?? []).toSorted()).toEqual(pool);
    const holder = `holder${given.indexOf('c')}`;
    expect(await tenants[0].acquire(pool, holder)).toBe('c');
    await tenants[0].release(holder);
    expect(await tenants[1].acquire(pool, 'next')).toBe('c');
  });

  it('never deletes a CSAR from under a release that is being added', async () => {
    const { store } = await opened(await newPlace());
    await created(store, 'app');
    const [entry, empty] = [{ id: 'csar', name: 'shop', digest: 'd', createdAt: now() }, store.vault.seal({})];
    await store.db
      .insertInto('csars')
      .values({ id: 'csar', name: 'shop', created_at: now(), manifest: empty })
      .execute();
    await addEntry(store, entry);
    let deleting: Promise<unknown> | undefined;
    await inTransaction(store, async (within) => {
      await requireCsar(within, 'csar');
      deleting = deleteEntry(store, entry).catch((error) => error);
      await new Promise((resolve) => setTimeout(resolve, 100));
      await within.db
        .insertInto('releases')
        .values({ id: 'r', application_id: 'app', csar_id: 'csar', inputs: empty })
        .execute();
    });
    expect(await deleting).toMatchObject(refused('csar-in-use'));
  });

  it('forgets the key of one host', async () => {
    const platform = await opened(await newPlace());
    const known = knownHostsOf(platform);
    for (const host of ['db', '[db]:2222']) await known.add(`${host} ssh-ed25519 KEY`);
    await forgetHostKey(platform, 'DB:2222');
    await expect(forgetHostKey(platform, '[db]:2222')).rejects.toMatchObject(refused('unknown-host'));
    await forgetHostKey(platform, 'db');
  });

  it('backs up one moment while it is written, and restores it under another key', async () => {
    const origin = await newPlace();
    const source = await opened(origin);
    const { store } = source;
    const content = randomBytes(9 * 2 ** 20 + 1);
    const chunks = new ChunkWriter(store, 'owner');
    await chunks.add(
      'file',
      Readable.from(Array.from({ length: 10 }, (_, n) => content.subarray(n << 20, (n + 1) << 20))),
    );
    await chunks.flush();
    await createToken(source, 'ci', 'operator');
    await knownHostsOf(source).add('db ssh-ed25519 KEY');
    const writer = await created(store, 'app');
    let [written, isDone] = [0, false];
    const write = () => {
      writer.saveRun(runOf('app', { written: ++written }));
      writer.append('journal', 'run', written, written);
      return writer.flush();
    };
    while (written < 210) await write();

    const copying = backup(await opened(origin), join(scratchCli().folder, 'copy')).finally(() => (isDone = true));
    do await write();
    while (!isDone);
    const { file } = await copying;

    const place = await newPlace();
    const target = await opened(place);
    expect(await restore(file, place)).toMatchObject({ applications: 1, held: ['app'] });
    const run = await loadRun(target.store, 'run-of-app');
    expect(run).toMatchObject({ status: 'failed', failures: [{ code: 'restored' }] });
    expect(await loadJournal(target.store, 'run')).toEqual(Array.from({ length: run.written }, (_, n) => n + 1));
    expect((await buffer(readChunks(target.store, 'owner', 'file', content.length))).equals(content)).toBe(true);
    expect((await applicationById(target.store, 'app')).owner).toBeUndefined();
    expect(await listTokens(target)).toEqual(await listTokens(source));
    await forgetHostKey(target, 'db');
    await expect(restore(file, place)).rejects.toMatchObject(refused('store-not-empty'));
  });
}
