import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { startSshd } from '../support/sshd.js';

function webOnHost(port: number, operations: Record<string, string>) {
  const vm = { type: 'topoplan.nodes.SshHost', properties: { address: '127.0.0.1', ssh_port: port } };
  const web = { type: 'SoftwareComponent', requirements: [{ host: 'vm' }], interfaces: { Standard: operations } };
  return { tosca_definitions_version: 'tosca_simple_yaml_1_3', topology_template: { node_templates: { vm, web } } };
}

test("a machine that names no login is reached with xOpera's variables", async () => {
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  const cli = scratchCli();
  cli.write('csar/create.sh', ': >created');
  cli.write('csar/service.yaml', webOnHost(sshd.port, { create: 'create.sh' }));
  Object.assign(cli.env, { OPERA_SSH_USER: 'no-such-user', OPERA_SSH_IDENTITY_FILE: sshd.privateKeyFile });
  expect((await cli.exits(1, 'deploy', 'csar', '-n', 'app', '--allow-local')).stderr).toContain(
    'login of no-such-user',
  );

  cli.env.OPERA_SSH_USER = sshd.user;
  await cli.run('resume', 'app');
  expect(existsSync(join(sshd.home, 'created'))).toBe(true);
});

test('a dead machine with its own address cannot be healed, and can be left by migrating', async () => {
  const sshd = await startSshd();
  const cli = scratchCli();
  cli.write('csar/step.sh', 'true');
  cli.write('csar/service.yaml', webOnHost(sshd.port, { start: 'step.sh', stop: 'step.sh' }));
  const key = cli.write('key', readFileSync(sshd.privateKeyFile, 'utf8'));
  Object.assign(cli.env, { OPERA_SSH_USER: sshd.user, OPERA_SSH_IDENTITY_FILE: key });
  await cli.run('deploy', 'csar', '-n', 'app', '--allow-local').finally(() => sshd.stop());

  expect((await cli.exits(1, 'heal', 'app', '--yes')).stderr).toContain('has an address of its own');
  await cli.run('migrate', 'app', 'vm=local', '--yes');
  const moved = { state: 'started', location: 'local' };
  expect((await cli.json('status', 'app')).nodes).toMatchObject([moved, moved]);
});
