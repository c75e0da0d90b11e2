import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { endDaemonsAfterTest, expectDashboard, expectRemoves, inPackage, post } from '../examples/examples.js';
import { scratchCli } from '../support/cli.js';
import { startSshd } from '../support/sshd.js';

test('Softcare runs on seven hosts over OpenSSH', async () => {
  const addresses = Array.from({ length: 7 }, (_, index) => `127.0.0.${index + 11}`);
  const sshd = await startSshd({ addresses });
  onTestFinished(() => sshd.stop());
  endDaemonsAfterTest(sshd.home);
  const { user, port, privateKeyFile } = sshd;
  const cli = scratchCli();
  cli.locations({ lab: { driver: 'ssh', user, port, privateKeyFile, hosts: addresses } });

  const options = ['--name', 'app', '--location', 'lab', '--input', `node_path=${process.execPath}`];
  const { outputs } = await cli.json('deploy', inPackage('csars/softcare'), ...options);

  const { nodes } = await cli.json('status', 'app');
  const listening = nodes.flatMap(({ attributes }) => (attributes.url ? new URL(attributes.url).hostname : []));
  expect(listening.toSorted()).toEqual(addresses);

  expect(await post(outputs.url, 'before the backup')).toBe(303);
  await cli.run('run', 'app', inPackage('plans/softcare/backup.bpmn'));
  expect(await post(outputs.url, 'after the backup')).toBe(303);
  await cli.run('invoke', 'app', 'forum_db', 'restore', '--yes');
  const page = await expectDashboard(outputs.url);
  expect(page).toContain('before the backup');
  expect(page).not.toContain('after the backup');

  await expectRemoves(sshd.home, 7, () => cli.run('undeploy', 'app', '--yes'));
  expect(readdirSync(join(sshd.home, 'softcare/app'))).toEqual([]);
});
