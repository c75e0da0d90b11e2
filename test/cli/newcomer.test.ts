import { cpSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { BIN, scratchCli } from '../support/cli.js';

test("the manual's paths hold in a copy of the examples, which overwrites nothing", async () => {
  const cli = scratchCli();
  expect((await cli.run('examples', "Ann's copy")).stderr).toContain(`deploy 'Ann'\\''s copy/csars/softcare'`);
  await cli.run('validate', "Ann's copy/csars/softcare", '--plan', "Ann's copy/plans/softcare/backup.bpmn");
  expect((await cli.exits(1, 'examples', "Ann's copy")).stderr).toContain('no empty folder');
});

test('first mistakes are answered in plain words', async () => {
  const cli = scratchCli();
  expect((await cli.run('help', 'deploy')).stdout).toContain('Usage: topoplan deploy');
  await cli.run('init', 'shop');
  expect((await cli.exits(1, 'plan', 'shop', '-o', 'no/plan.bpmn')).stderr).toBe(
    'no/plan.bpmn: error: This cannot be used: no such file or directory.\n',
  );
  expect((await cli.exits(1, 'deploy', 'shop', '--inputs', 'password=hunter2')).stderr).toBe(
    'error: --inputs takes a file. To set one input, write --input NAME=VALUE.\n',
  );
  cli.write('shop/scripts/create.sh', 'mkdri topoplan-page');
  expect((await cli.exits(1, 'deploy', 'shop', '--location', 'local')).stderr).toContain('topoplan resume shop CSAR');
  cli.write('shop/scripts/create.sh', 'mkdir topoplan-page');
  expect((await cli.run('resume', 'shop', 'shop')).stderr).not.toContain('Nothing to resume');
  expect((await cli.run('resume', 'shop')).stderr).toContain('Nothing to resume');
  expect((await cli.run('logs', 'shop', '--node', 'pgae')).stderr).toContain('No operation of run 1 (deploy) matches');
});

test('an installation whose SQLite module was never built says how to mend it', () => {
  const { folder, env } = scratchCli();
  cpSync(dirname(BIN), join(folder, 'dist'), {
    recursive: true,
    filter: (path) => !/dist\/(types|console)/.test(path),
  });
  mkdirSync(join(folder, 'node_modules'));
  for (const name of ['better-sqlite3', 'bindings', 'file-uri-to-path']) {
    const filter = (path: string) => !/better-sqlite3\/(build|deps)$/.test(path);
    cpSync(join(BIN, '../../node_modules', name), join(folder, 'node_modules', name), { recursive: true, filter });
  }
  cpSync(join(BIN, '../../package.json'), join(folder, 'package.json'));
  const { status, stderr } = spawnSync(process.execPath, [join(folder, 'dist/topoplan.js'), 'list'], { env });
  expect(String(stderr)).toMatch(/^error: The SQLite module is not built .*npm ci\.\n$/);
  expect(status).toBe(1);
});
