import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { startSshd } from '../support/sshd.js';

test("a machine that names no login is reached with xOpera's variables", async () => {
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  const cli = scratchCli();
  cli.write('csar/create.sh', ': >created');
  cli.write('csar/service.yaml', {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    topology_template: {
      node_templates: {
        vm: { type: 'topoplan.nodes.SshHost', properties: { address: '127.0.0.1', ssh_port: sshd.port } },
        web: {
          type: 'SoftwareComponent',
          requirements: [{ host: 'vm' }],
          interfaces: { Standard: { create: 'create.sh' } },
        },
      },
    },
  });
  Object.assign(cli.env, { OPERA_SSH_USER: 'no-such-user', OPERA_SSH_IDENTITY_FILE: sshd.privateKeyFile });
  expect((await cli.exits(1, 'deploy', 'csar', '-n', 'app', '--allow-local')).stderr).toContain(
    'login of no-such-user',
  );

  cli.env.OPERA_SSH_USER = sshd.user;
  await cli.run('resume', 'app');
  expect(existsSync(join(sshd.home, 'created'))).toBe(true);
});
