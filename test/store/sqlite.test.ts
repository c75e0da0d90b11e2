import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, it } from 'vitest';
import { FORMAT_VERSION, openStore } from '../../src/store/store.js';
import { scratchCli } from '../support/cli.js';
import { storeBehaviour } from './store-behaviour.js';

storeBehaviour(async () => '');

function execute(file: string, statement: string) {
  const database = new Database(file);
  database.exec(statement);
  database.close();
}

const SPOILERS: [string, string, (file: string, key: string) => void][] = [
  ['newer', 'store-newer', (file) => execute(file, `update store_format set version = ${FORMAT_VERSION + 1}`)],
  ['overwritten', 'store-damaged', (file) => writeFileSync(file, randomBytes(8192))],
  ['spoilt in the middle', 'store-damaged', (file) => writeFileSync(file, readFileSync(file).fill(7, 40_960, 45_056))],
  ['cut short', 'store-damaged', (file) => truncateSync(file, 20_000)],
  ['foreign', 'store-damaged', (file) => (rmSync(file), execute(file, 'create table notes (text)'))],
  ['under another key', 'key-wrong', (_, key) => writeFileSync(key, randomBytes(32).toString('base64'))],
  ['without its key', 'key-missing', (_, key) => rmSync(key)],
  ['with half a key', 'key-malformed', (_, key) => truncateSync(key, 10)],
];

it.each(SPOILERS)('refuses a store that is %s, and leaves it untouched', async (_, code, spoil) => {
  const { home } = scratchCli();
  await (await openStore(home)).db.destroy();
  const file = join(home, 'topoplan.db');
  spoil(file, join(home, 'key'));
  const before = readFileSync(file);
  await expect(openStore(home)).rejects.toMatchObject({ diagnostics: [{ code }] });
  expect(readFileSync(file).equals(before)).toBe(true);
});

it('keeps its key private', async () => {
  const cli = scratchCli();
  await (await openStore(cli.home)).db.destroy();
  expect(statSync(join(cli.home, 'key')).mode & 0o777).toBe(0o600);
});

it('waits for another process that is just creating the store', async () => {
  const cli = scratchCli();
  const other = new Database(join(cli.home, 'topoplan.db'));
  other.exec('begin immediate');
  const listing = cli.run('list');
  await expect
    .poll(() => statSync(join(cli.home, 'key'), { throwIfNoEntry: false }), { timeout: 30_000 })
    .toBeDefined();
  setTimeout(() => other.close(), 200);
  expect((await listing).status).toBe(0);
});
