import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';

const modeOf = (file: string) => statSync(file).mode & 0o777;

it('brings back a lost data folder, with its files and with a run that was under way', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  cli.locations({ east: { driver: 'local' } });
  cli.write('home/plugins/mine.js', '// a plugin');
  cli.write('home/node_modules/large/index.js', '');
  app.hold('web.configure');
  const csar = app.csar('csar', { web: { template: { properties: { revision: 1, password: 'very-secret' } } } });
  const owner = cli.start('deploy', csar, '--name', 'app', '--location', 'east');
  await app.untilBegun('web.configure');
  const { file, keyFile, ...made } = await cli.json('backup', 'copy');
  expect(made).toMatchObject({ applications: 1, leftOut: ['hosts', 'node_modules'] });
  expect([modeOf(file), modeOf(keyFile)]).toEqual([0o600, 0o600]);
  const key = readFileSync(keyFile, 'utf8').trim();
  for (const secret of ['very-secret', key, Buffer.from(key, 'base64')])
    expect(readFileSync(file).includes(secret)).toBe(false);
  expect((await cli.exits(1, 'backup', 'copy')).stderr).toContain('there already');

  owner.kill('SIGKILL');
  await owner.finished;
  for (const name of readdirSync(cli.home))
    if (name !== 'hosts') renameSync(join(cli.home, name), join(cli.folder, `lost-${name}`));
  cli.write('home/plugins/mine.js', '// newer');
  expect((await cli.run('restore', 'copy')).stderr).toMatch(/mine\.js\.restored[^]*topoplan resume app/);
  expect(readFileSync(join(cli.home, 'plugins/mine.js'), 'utf8')).toBe('// newer');
  expect(readFileSync(join(cli.home, 'key'), 'utf8').trim()).toBe(key);
  app.hold('web.configure', false);
  await cli.run('resume', 'app');

  await cli.run('backup', 'second');
  cli.env.TOPOPLAN_HOME = join(cli.folder, 'elsewhere');
  await cli.run('restore', 'second');
  expect(await cli.json('status', 'app', '--refresh')).toMatchObject({ state: 'deployed' });
  await cli.run('undeploy', 'app', '--yes');
  expect(readdirSync(join(cli.home, 'hosts'))).toEqual([]);
  app.expectRan(stepsOf(['web'], [...UP, ...DOWN]));
});

it('refuses what is not a whole backup with its key, and leaves the data folder empty', async () => {
  const cli = scratchCli();
  await cli.run('token', 'create', 'ci');
  const { file, keyFile } = await cli.json('backup', 'copy');
  const whole = readFileSync(file);
  cli.env.TOPOPLAN_HOME = join(cli.folder, 'new');
  const refusal = async (content: Buffer, ...options: string[]) => {
    writeFileSync(join(cli.folder, 'other'), content);
    const { stderr } = await cli.exits(1, 'restore', 'other', ...options);
    expect(readdirSync(cli.env.TOPOPLAN_HOME)).toEqual([]);
    return stderr;
  };
  const store = readFileSync(join(cli.home, 'topoplan.db'));
  for (const content of [whole.subarray(0, whole.length / 2), Buffer.from('notes'), store]) {
    expect(await refusal(content, '--key-file', keyFile)).toContain('not a whole backup');
  }
  expect(await refusal(whole)).toContain('other.key is not there');
  expect(await refusal(whole, '--key-file', cli.write('key', randomBytes(32).toString('base64')))).toContain(
    'another key',
  );

  cli.env.TOPOPLAN_KEY = readFileSync(keyFile, 'utf8');
  await cli.run('restore', 'other');
  expect(await cli.json('token', 'list')).toMatchObject([{ name: 'ci' }]);
  await cli.run('backup', 'third');
  expect(existsSync(join(cli.folder, 'third.key'))).toBe(false);
});
