import { expect, onTestFinished, test } from 'vitest';
import { daemonsIn, endDaemonsAfterTest, expectDashboard, post } from '../examples/examples.js';
import { deployedSoftcare, expectAcknowledgedPosts } from '../migration/softcare.js';
import { scratchCli } from '../support/cli.js';
import { freePort, startSshd } from '../support/sshd.js';
import { trafficDuring } from '../support/traffic.js';

/** A provider: one sshd that answers at several loopback addresses. */
async function startPool(network: number, size: number) {
  const hosts = Array.from({ length: size }, (_, index) => `127.0.${network}.${index + 1}`);
  const sshd = await startSshd({ addresses: hosts });
  const { port, user, privateKeyFile, home } = sshd;
  onTestFinished(() => sshd.stop());
  endDaemonsAfterTest(home);
  return { home, location: { driver: 'ssh', hosts, port, user, privateKeyFile } };
}

async function softcareOverSsh() {
  const [east, west] = [await startPool(71, 7), await startPool(72, 2)];
  return { east, west, ...(await deployedSoftcare({ east: east.location, west: west.location })) };
}

test.each(['start-first', 'stop-first'])(
  '%s: the dashboard changes provider while the forum goes to a platform, and back',
  async (strategy) => {
    const { cli, cf, url, places, east, west } = await softcareOverSsh();
    const migrate = async (...placements: string[]): Promise<string> =>
      (await cli.json('migrate', 'app', ...placements, '--strategy', strategy, '--yes')).outputs.url;
    const vacancies = async () => (await cli.json('locations', 'list')).flatMap((one) => one.vacancies ?? []);
    const [placed, { forum_0: _forum, dashboard_0: _dashboard, ...untouched }] = [await places(), daemonsIn(east.home)];
    expect(await post(url, 'before the move')).toBe(303);

    const moved = await migrate('dashboard=west', 'forum=paas');
    expect(moved).toContain('127.0.72.');
    expect(await post(moved, 'through the platform')).toBe(303);
    expect(await expectDashboard(moved)).toContain(cf.all('routes')[0].url);
    expect([daemonsIn(east.home), await vacancies()]).toEqual([untouched, [2, 1]]);

    const returned = await migrate('dashboard=east', 'forum=east');
    expect(await expectDashboard(returned)).toMatch(/through the platform.*before the move/s);
    expect([await places(), await vacancies()]).toEqual([placed, [0, 2]]);
    expect([daemonsIn(west.home), cf.all('apps'), cf.all('routes')]).toEqual([{}, [], []]);
  },
);

test('a database changes provider with every acknowledged post', async () => {
  const { cli, url, west } = await softcareOverSsh();
  const requests = await trafficDuring(url, () => cli.run('migrate', 'app', 'forum_db=west', '--yes'));
  expect(Object.keys(daemonsIn(west.home))).toEqual(['forum_db_0g1']);
  await expectAcknowledgedPosts(url, requests);
});

test('locations check logs in to every host of a pool', async () => {
  const { location } = await startPool(73, 2);
  const cli = scratchCli();
  const closed = `127.0.0.1:${await freePort()}`;
  const { privateKeyFile: _, ...keyless } = location;
  cli.locations({
    good: location,
    partly: { ...location, hosts: [location.hosts[0], closed] },
    locked: { ...keyless, hosts: location.hosts[1], password: 'never-shown' },
  });
  await cli.run('locations', 'check', 'good');

  const { stdout } = await cli.exits(1, 'locations', 'check', 'partly', 'locked', '--json');
  expect(JSON.parse(stdout).flatMap(({ findings }) => findings)).toMatchObject([
    { ok: true },
    { ok: false, subject: closed, detail: expect.stringContaining('Cannot reach') },
    { ok: false, detail: expect.stringContaining('refused the login') },
  ]);
  expect(stdout).not.toContain('never-shown');
});
