import { expect, onTestFinished, test } from 'vitest';
import {
  daemonsIn,
  endDaemonsAfterTest,
  expectDashboard,
  expectEnded,
  expectRemoves,
  inPackage,
  post,
} from '../examples/examples.js';
import { scratchCli } from '../support/cli.js';
import { probe, stepsOf, UP } from '../support/probe.js';
import { type Sshd, startSshd } from '../support/sshd.js';

function pool(sshd: Sshd, hosts: string[]) {
  return { lab: { driver: 'ssh', user: sshd.user, privateKeyFile: sshd.privateKeyFile, hosts } };
}

test('Softcare keeps its data while it is scaled, loses a database process, is healed and updated', async () => {
  const addresses = Array.from({ length: 9 }, (_, index) => `127.0.0.${index + 2}`);
  const sshd = await startSshd({ addresses });
  onTestFinished(() => sshd.stop());
  endDaemonsAfterTest(sshd.home);
  const cli = scratchCli();
  cli.locations(
    pool(
      sshd,
      addresses.map((address) => `${address}:${sshd.port}`),
    ),
  );
  const deploy = [
    'deploy',
    inPackage('csars/softcare'),
    '--location',
    'lab',
    '--input',
    `node_path=${process.execPath}`,
  ];
  const { url } = (await cli.json(...deploy)).outputs;
  expect(await post(url, 'Still here?')).toBe(303);

  await cli.run('scale', 'softcare', 'forum', 3);
  const { forum_db_0: killed, ...others } = daemonsIn(sshd.home);
  process.kill(killed, 'SIGKILL');
  await expectEnded(killed);
  await cli.exits(1, 'status', 'softcare', '--refresh');
  await cli.run('heal', 'softcare');
  expect(daemonsIn(sshd.home)).toMatchObject(others);
  await cli.run('update', 'softcare', '--input', 'title=Renamed');

  const pages = [];
  for (let count = 0; count < 3; count++) pages.push(await expectDashboard(url));
  for (const page of pages) expect(page).toMatch(/<h1>Renamed[^]*Still here\?/);
  expect(new Set(pages.map((page) => /Forum<.*?From (\S+)</s.exec(page)?.[1])).size).toBe(3);
  await expectRemoves(sshd.home, 9, () => cli.run('undeploy', 'softcare', '--yes'));
});

test('heal rebuilds a lost host with what it carried, and reconnects its dependents', async () => {
  const lasting = await startSshd({ addresses: ['127.0.0.2', '127.0.0.3'] });
  const doomed = await startSshd({ settings: [`AuthorizedKeysFile ${lasting.privateKeyFile}.pub`] });
  onTestFinished(() => lasting.stop());
  const cli = scratchCli();
  const app = probe(cli);
  cli.locations(pool(lasting, [`127.0.0.1:${doomed.port}`, `127.0.0.2:${lasting.port}`, `127.0.0.3:${lasting.port}`]));
  const parts = {
    db: { template: { metadata: { stateful: 'true' } } },
    cache: { host: 'vm_db' },
    web: { needs: ['db'], links: ['add_target', 'remove_target'] },
  };
  await cli.run('deploy', app.csar('shop', parts), '--name', 'app', '--location', 'lab').finally(() => doomed.stop());
  app.clear();

  expect((await cli.exits(1, 'status', 'app', '--refresh')).stdout).toMatch(/vm_db +unreachable/);
  expect((await cli.exits(1, 'heal', 'app', '--yes')).stderr).toContain('--discard-data db');
  await cli.run('heal', 'app', '--yes', '--discard-data', 'db');
  app.expectRan([...stepsOf(['db', 'cache'], UP), 'web>db.add_target', 'web>db.remove_target']);
  const { nodes } = await cli.json('status', 'app', '--refresh');
  expect(nodes.map(({ label, state }) => `${label} ${state}`).toSorted()).toEqual(
    ['cache', 'db', 'vm_db', 'vm_web', 'web'].map((name) => `${name} started`),
  );
});
