import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { invoke, migrate, type RunEvent } from '../../src/index.js';
import { application, jobFolders, refused, rig } from '../recovery/rig.js';
import { startSshd } from '../support/sshd.js';
import { startTcpProxy } from '../support/tcp-proxy.js';

/** The pools `near` and `far` each have a host behind a proxy, and `far` a dead one after it. */
async function pools() {
  const all = await rig();
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  const [near, far] = await Promise.all([startTcpProxy({ port: sshd.port }), startTcpProxy({ port: sshd.port })]);
  for (const proxy of [near, far]) onTestFinished(() => proxy.close());
  const pool = (...ports: number[]) => ({
    driver: 'ssh',
    user: sshd.user,
    privateKeyFile: sshd.privateKeyFile,
    hosts: ports.map((port) => `127.0.0.1:${port}`),
  });
  all.cli.locations({ near: pool(near.port), far: pool(far.port, 1) });
  await all.deploy(all.trace.csar('csar', { web: { operations: ['start', 'stop', 'work'] } }), { location: 'near' });
  return { ...all, sshd, near, far };
}

test('the folder of a job whose host missed the clean-up goes with the next run', async () => {
  const { platform, carryOut, sshd, near } = await pools();
  const work = () => invoke(platform, { application, node: 'web', operation: 'work' });
  const onEvent = (event: RunEvent) => {
    if (event.type !== 'operation' || event.status !== 'done') return;
    near.refusing = true;
    near.drop();
  };
  expect((await carryOut(work(), { onEvent })).status).toBe('done');
  expect(jobFolders(sshd.home)).toHaveLength(1);

  near.refusing = false;
  await carryOut(work());
  expect(jobFolders(sshd.home)).toEqual([]);
});

test('a stop-first move tries the host that it would get, and no other, before it stops anything', async () => {
  const { platform, carryOut, trace, far } = await pools();
  const move = () => migrate(platform, { application, placements: { web: 'far' }, strategy: 'stop-first' });
  far.refusing = true;
  await expect(move()).rejects.toMatchObject(refused('destination-unusable'));
  trace.expectRan(['web.start']);

  far.refusing = false;
  expect((await carryOut(move())).status).toBe('done');
});

test('a machine with its own address is tried before an update moves to it, and keeps no files', async () => {
  const { cli } = await rig();
  const sshd = await startSshd();
  onTestFinished(() => sshd.stop());
  cli.write('csar/step.sh', 'true');
  cli.write('csar/service.yaml', {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    topology_template: {
      inputs: { port: { type: 'integer' } },
      node_templates: {
        vm: { type: 'topoplan.nodes.SshHost', properties: { address: '127.0.0.1', ssh_port: { get_input: 'port' } } },
        web: {
          type: 'SoftwareComponent',
          requirements: [{ host: 'vm' }],
          interfaces: { Standard: { start: 'step.sh', stop: 'step.sh' } },
        },
      },
    },
  });
  Object.assign(cli.env, { OPERA_SSH_USER: sshd.user, OPERA_SSH_IDENTITY_FILE: sshd.privateKeyFile });
  await cli.run('deploy', 'csar', '-n', application, '--allow-local', '-i', `port=${sshd.port}`);
  expect((await cli.exits(1, 'update', application, '-i', 'port=1', '--yes')).stderr).toContain('Nothing was stopped');

  const scripts = () => readdirSync(sshd.home, { recursive: true }).filter((path) => path.includes('step.sh'));
  expect(scripts()).toHaveLength(1);
  await cli.run('undeploy', application, '--yes');
  expect(scripts()).toEqual([]);
});
