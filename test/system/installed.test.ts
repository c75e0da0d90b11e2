import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, readFile, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { exampleCli, expectDashboard, expectRemoves, inPackage } from '../examples/examples.js';

const scratch = await mkdtemp(join(tmpdir(), 'topoplan-package-'));
const source = join(scratch, 'source');
const prebuilds = join(scratch, 'prebuilds');

async function run(cwd: string, [program, ...args]: string[], env = process.env): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd, env })).stdout.trim();
}

/** Packing builds anew, which must not happen in the checkout while other tests run its build. */
async function copyAsRepository(): Promise<void> {
  const filter = (path: string) => !['.git', 'node_modules', 'dist', 'coverage'].includes(basename(path));
  await cp(inPackage('.'), source, { recursive: true, filter });
  await run(source, ['git', 'init', '-q']);
  await run(source, ['git', 'add', '.']);
  const settings = ['user.name=test', 'user.email=test@example.org', 'commit.gpgsign=false'];
  await run(source, ['git', ...settings.flatMap((setting) => ['-c', setting]), 'commit', '-qm', 'Snapshot']);
  await symlink(inPackage('node_modules'), join(source, 'node_modules'));
}

/** The install script of better-sqlite3 takes such an archive instead of compiling for minutes. */
async function packBuiltAddon(): Promise<void> {
  const addon = inPackage('node_modules/better-sqlite3');
  const { version } = JSON.parse(await readFile(join(addon, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  await mkdir(prebuilds);
  await run(addon, ['tar', '-czf', join(prebuilds, name), 'build/Release/better_sqlite3.node']);
}

beforeAll(() => Promise.all([copyAsRepository(), packBuiltAddon()]).then(() => undefined));
afterAll(() => rm(scratch, { recursive: true, force: true }));

const origins = {
  'npm pack': async () => join(source, (await run(source, ['npm', 'pack', '--silent'])).split('\n').at(-1) ?? ''),
  'a git URL': async () => `git+${pathToFileURL(source).href}`,
};

test.each(Object.entries(origins))('installed from %s, topoplan deploys its example', async (_name, origin) => {
  const { folder, home, env, write } = exampleCli();
  write('package.json', {
    private: true,
    allowScripts: { 'better-sqlite3': true, ssh2: false, 'cpu-features': false },
  });
  const install = ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', await origin()];
  await run(folder, install, { ...env, npm_config_better_sqlite3_local_prebuilds: prebuilds });

  const topoplan = (...args: string[]) => run(folder, [join(folder, 'node_modules/.bin/topoplan'), ...args], env);
  await topoplan('deploy', 'node_modules/topoplan/csars/softcare', '--name', 'app', '--location', 'local');
  await expectDashboard(await topoplan('outputs', 'app', 'url'));
  await topoplan('run', 'app', 'node_modules/topoplan/plans/softcare/backup.bpmn');
  await expectRemoves(home, 7, () => topoplan('undeploy', 'app', '--yes'));

  const library = "import { buildPlan } from 'topoplan'; console.log(typeof buildPlan)";
  expect(await run(folder, [process.execPath, '--input-type=module', '--eval', library])).toBe('function');
});
