import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchCli } from '../support/cli.js';

const STORES = join(import.meta.dirname, '../fixtures/stores');

it.each(readdirSync(STORES).filter((name) => name.endsWith('.tgz')))('resumes the run in %s', async (name) => {
  const cli = scratchCli();
  execFileSync('tar', ['-xzf', join(STORES, name)], { cwd: cli.folder });
  const trace = () => readFileSync(join(cli.folder, 'trace'), 'utf8').trimEnd().split('\n');
  const before = trace();
  expect(before.toSorted()).toEqual(['db.create', 'db.start', 'db.warm', 'db.warm', 'web.create']);

  await cli.exits(3, 'resume', 'app');
  expect(await cli.json('approve', 'app')).toMatchObject({ status: 'done', outputs: { note: 'picked up' } });
  expect(trace()).toEqual([...before, 'db.warm', 'web.start fixture-password']);
  await cli.run('undeploy', 'app', '--yes');
  expect(trace().slice(-4)).toEqual(['web.stop', 'web.delete', 'db.stop', 'db.delete']);
  expect(readdirSync(join(cli.home, 'hosts'))).toEqual([]);
});
