import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { daemonsIn, expectDashboard, inPackage, post } from '../examples/examples.js';
import { folderWith } from '../support/csar-files.js';
import { trafficDuring } from '../support/traffic.js';
import { deployedSoftcare, expectAcknowledgedPosts, expectNoneFailed } from './softcare.js';

test('the forum goes to a platform and back without a failed request, and follows its database', async () => {
  const { cli, cf, url, places } = await deployedSoftcare();
  const move = (placement) => trafficDuring(url, () => cli.run('migrate', 'app', placement, '--yes'));

  const there = await move('forum=paas');
  expectNoneFailed(there);
  expect(await places()).not.toHaveProperty('vm_forum');
  const meanwhile = await move('forum_db=west');
  const back = await move('forum=east');
  expectNoneFailed(back);

  expect(await places()).toMatchObject({ forum: ['east'], vm_forum: ['east'], forum_db: ['west'] });
  expect([...cf.all('apps'), ...cf.all('routes')]).toEqual([]);
  await expectAcknowledgedPosts(url, [...there, ...meanwhile, ...back]);
});

test('a database moves with every acknowledged post, by either strategy', async () => {
  const { cli, url, places } = await deployedSoftcare();
  const requests = await trafficDuring(url, async () => {
    await cli.run('migrate', 'app', 'forum_db=west', '--yes');
    await cli.run('migrate', 'app', 'forum_db=east', 'forum=west', '--strategy', 'stop-first', '--yes');
  });
  expect(await places()).toMatchObject({ forum: ['west'], forum_db: ['east'], vm_forum_db: ['east'] });
  await expectAcknowledgedPosts(url, requests);
});

test('if the new copy fails, the old one never stops serving, and rollback removes the new one', async () => {
  const csar = folderWith({});
  cpSync(inPackage('csars/softcare'), csar, { recursive: true });
  writeFileSync(join(csar, 'services/forum/platform.mjs'), 'process.exit(1);');
  const script = join(csar, 'scripts/service.sh');
  const refusesWest = '[ "$TOPOPLAN_OPERATION@$TOPOPLAN_LOCATION" != start@west ] || exit 1\n';
  writeFileSync(script, refusesWest + readFileSync(script, 'utf8'));
  const { cli, cf, url, places } = await deployedSoftcare(undefined, csar);
  const before = [await places(), daemonsIn(cli.home)];

  const requests = await trafficDuring(url, async () => {
    for (const placement of ['forum=paas', 'forum_db=west']) {
      expect((await cli.exits(1, 'migrate', 'app', placement, '--yes')).stderr).toContain('.start failed');
      await cli.run('rollback', 'app', '--yes');
    }
  });
  expectNoneFailed(requests);
  expect([await places(), daemonsIn(cli.home)]).toEqual(before);
  expect([...cf.all('apps'), ...cf.all('routes')]).toEqual([]);
});

test('a push that is killed resumes with the same application, and heal restarts it after a crash', async () => {
  const { cli, cf, url } = await deployedSoftcare();
  const migration = cli.start('migrate', 'app', 'forum=paas', '--yes');
  cf.intercept = (call) => (call === 'POST /v3/builds' ? void migration.kill('SIGKILL') : undefined);
  expect((await migration.finished).status).toBeNull();
  await cli.run('resume', 'app');
  expect([cf.all('apps').length, cf.all('builds').length]).toEqual([1, 1]);
  expect(await expectDashboard(url)).toContain(cf.all('routes')[0].url);

  process.kill(cf.all('apps')[0].own.instance.pid, 'SIGKILL');
  await cli.run('heal', 'app', '--yes');
  await expectDashboard(url);
  await cli.run('undeploy', 'app', '--yes');
  expect([...cf.all('apps'), ...cf.all('routes')]).toEqual([]);
});

test('the dashboard lets go of a forum only when its calls there are over', async () => {
  const { cli, url } = await deployedSoftcare();
  const host = readdirSync(join(cli.home, 'hosts')).find((name) => name.includes('dashboard'));
  const countIn = (folder) => () =>
    readdirSync(join(cli.home, 'hosts', host, 'softcare/app/dashboard_0', folder)).length;
  const forum = daemonsIn(cli.home).forum_0;
  process.kill(forum, 'SIGSTOP');
  const posting = post(url, 'under way');
  await expect.poll(countIn('calls'), { timeout: 10_000 }).toBe(1);

  const removal = cli.start('invoke', 'app', 'dashboard_to_forum', 'remove_target', '--yes');
  await expect.poll(countIn('targets'), { timeout: 10_000 }).toBe(2);
  await sleep(500);
  expect(removal.exitCode).toBeNull();
  process.kill(forum, 'SIGCONT');
  expect([await posting, (await removal.finished).status]).toEqual([303, 0]);
});
