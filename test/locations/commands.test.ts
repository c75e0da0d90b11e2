import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { startCloudFoundry } from '../support/cloud-foundry/index.js';

test('locations list shows each location, and no credential', async () => {
  const cli = scratchCli();
  cli.locations({
    lab: { driver: 'ssh', user: 'deploy', password: 'never-shown', hosts: ['127.0.0.2', '127.0.0.3'] },
    aws: { driver: 'aws-ec2', region: 'eu-west-1', image: 'ami-1', endpoint: 'http://127.0.0.1:1' },
    paas: { driver: 'cloudfoundry', api: '127.0.0.1:1/', org: 'care', space: 'live' },
  });
  expect(await cli.json('locations', 'list')).toEqual([
    { name: 'local', driver: 'local', level: 'machine', summary: 'this machine' },
    { name: 'lab', driver: 'ssh', level: 'machine', summary: '2 hosts, as deploy', vacancies: 2 },
    { name: 'aws', driver: 'aws-ec2', level: 'machine', summary: 'ami-1 in eu-west-1' },
    { name: 'paas', driver: 'cloudfoundry', level: 'platform', summary: 'care/live at https://127.0.0.1:1' },
  ]);
  expect((await cli.run('locations', 'list')).stdout).toMatch(/^lab +ssh +machine +2 +2 hosts, as deploy$/m);
});

test('every mistake in the settings of clouds is reported with its line', async () => {
  const cli = scratchCli();
  const lines = [
    'aws:',
    '  driver: aws-ec2',
    '  image: debian-12',
    '  securityGroups: web',
    'paas:',
    '  driver: cloudfoundry',
    '  api: https://me:never-shown@127.0.0.1',
    '  org: care',
    '  spaec: live',
  ];
  cli.write(join(cli.home, 'locations.yaml'), lines.join('\n'));
  const { stderr } = await cli.exits(1, 'locations', 'list');
  for (const problem of [
    /:1\b.*"region" is missing/,
    /:3\b.*"ami-"/,
    /:4\b.*"sg-"/,
    /:7\b.*no user/,
    /:9\b.*mean "space"/,
  ]) {
    expect(stderr).toMatch(problem);
  }
  expect(stderr).not.toContain('never-shown');
});

test('locations check fails if one location does, and leaves nothing behind', async () => {
  const cf = await startCloudFoundry();
  onTestFinished(() => cf.stop());
  const cli = scratchCli();
  cli.locations({ paas: cf.location, other: { ...cf.location, space: 'lve' } });

  expect((await cli.json('locations', 'check', 'local', 'paas')).map(({ ok }) => ok)).toEqual([true, true]);
  expect((await cli.exits(1, 'locations', 'check')).stdout).toMatch(/^other +space +failed .*mean "live"/m);
  expect((await cli.exits(1, 'locations', 'check', 'pas')).stderr).toContain('Did you mean "paas"?');
  expect(readdirSync(join(cli.home, 'hosts'))).toEqual([]);
});
