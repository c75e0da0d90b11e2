import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';

const LOCAL = ['--name', 'app', '--location', 'local'];

test('deploys in order, reports, and takes down again after the CSAR is gone', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  const csar = app.csar(
    'shop',
    { db: {}, web: { needs: ['db'], links: ['pre_configure_source', 'add_target', 'remove_target'] } },
    {
      script: 'echo "hello from $STEP"; echo "count=41" >> "$TOPOPLAN_OUTPUTS"',
      topology: { outputs: { visitors: { value: { get_attribute: ['web', 'count'] } } } },
    },
  );

  expect((await cli.run('deploy', csar, ...LOCAL)).stdout).toBe('visitors: 41\n');
  app.expectOrder(
    ...stepsOf(['db'], UP),
    'web.create',
    'web>db.pre_configure_source',
    'web.configure',
    'web.start',
    'web>db.add_target',
  );
  expect(await cli.json('list')).toMatchObject([{ name: 'app', csar: 'shop', state: 'deployed' }]);
  expect(await cli.json('outputs', 'app')).toEqual({ visitors: 41 });
  expect((await cli.run('status', 'app')).stdout).toMatch(/web +started +vm_web +local/);
  expect((await cli.run('logs', 'app', '--node', 'db', '--operation', 'start')).stdout).toMatch(
    /db\.start \| hello from db\.start/,
  );

  rmSync(csar, { recursive: true });
  app.clear();
  expect((await cli.exits(1, 'undeploy', 'app')).stderr).toMatch(/This deletes: .*web[^]*--yes/);
  await cli.run('undeploy', 'app', '--yes');
  app.expectRan([...stepsOf(['db', 'web'], DOWN), 'web>db.remove_target']);
  app.expectOrder('web>db.remove_target', 'web.stop', 'web.delete', 'db.stop', 'db.delete');
  expect(await cli.json('list')).toEqual([]);
  expect(readdirSync(join(cli.home, 'hosts'))).toEqual([]);
});

test('a failing script ends the run with its last words, and undeploy still cleans up', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  app.fail('db.configure');
  const { stderr } = await cli.exits(1, 'deploy', app.csar('shop', { db: {}, web: { needs: ['db'] } }), ...LOCAL);
  expect(stderr).toMatch(/db\.configure failed[^]*db\.configure was asked to fail[^]*topoplan resume app/);
  expect((await cli.json('status', 'app')).nodes).toContainEqual(
    expect.objectContaining({ node: 'db', state: 'error' }),
  );
  await cli.run('undeploy', 'app', '--yes');
  app.expectRan(['db.create', 'db.configure', 'db.delete']);
});

test('reports every problem at once, before anything runs', async () => {
  const cli = scratchCli();
  cli.write('bad/setup.exe', '');
  cli.write(
    'bad/service.yaml',
    `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  inputs:
    size: { type: integer }
    port: { type: integer }
  node_templates:
    vm: { type: Compute }
    web:
      type: SoftwareComponent
      requirements: [{ host: vm }]
      interfaces:
        Standard:
          create: setup.exe
          stop: absent.sh
`,
  );
  const { stdout, stderr } = await cli.exits(
    1,
    'deploy',
    'bad',
    '--input',
    'port=eighty',
    '--input',
    'szie=1',
    '--json',
  );
  const codes = JSON.parse(stdout).diagnostics.map(({ code }: { code: string }) => code);
  expect(codes.toSorted()).toEqual([
    'bad-input',
    'cannot-run',
    'cannot-run',
    'missing-input',
    'no-location',
    'unknown-input',
  ]);
  expect(stderr).toMatch(/bad\/service\.yaml:14:\d+: error: web\.stop cannot run.*absent\.sh/);
  expect(stderr).toContain('Did you mean "size"?');
  expect(await cli.json('list')).toEqual([]);
});

test.each([
  [
    'a policy that names local',
    { vm: { type: 'Compute' } },
    { groups: { g: { members: ['vm'], policies: [{ 'brooklyn.location': 'local' }] } } },
  ],
  [
    'a loopback address',
    { vm: { type: 'topoplan.nodes.SshHost', properties: { address: '127.0.0.1', ssh_port: 1 } } },
    {},
  ],
  ['a node with no host', { tool: { type: 'tosca.nodes.Root', interfaces: { Standard: { create: 'touch.sh' } } } }, {}],
])('a CSAR alone gets nothing run on this machine: %s', async (_how, nodes, rest) => {
  const cli = scratchCli();
  const mark = join(cli.folder, 'ran');
  const web = {
    type: 'SoftwareComponent',
    requirements: [{ host: 'vm' }],
    interfaces: { Standard: { create: 'touch.sh' } },
  };
  cli.write('sly/touch.sh', `touch '${mark}'`);
  cli.write('sly/service.yaml', {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    topology_template: { node_templates: { ...nodes, ...('vm' in nodes && { web }) }, ...rest },
  });
  expect((await cli.exits(1, 'deploy', 'sly')).stderr).toContain('--allow-local');
  expect(existsSync(mark)).toBe(false);
  await cli.run('deploy', 'sly', '--allow-local', '--dry-run');
});

test('inputs arrive by their declared type, from a file and from the command line', async () => {
  const cli = scratchCli();
  const inputs = { version: { type: 'string' }, port: { type: 'integer' }, tags: { type: 'list', default: ['a b'] } };
  const names = Object.keys(inputs);
  const all = Object.fromEntries(names.map((name) => [name, { get_input: name }]));
  cli.write('typed/show.sh', 'echo "$version|$port|$tags"');
  cli.write('typed/service.yaml', {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    topology_template: {
      inputs,
      node_templates: {
        tool: {
          type: 'tosca.nodes.Root',
          interfaces: { Standard: { start: { implementation: 'show.sh', inputs: all } } },
        },
      },
      outputs: { port: { value: all.port } },
    },
  });
  cli.write('inputs.yaml', '\uFEFFversion: 1.10\r\nport: 1\r\n');
  const run = await cli.json('deploy', 'typed', ...LOCAL, '--inputs', 'inputs.yaml', '--input', 'port=8080');
  expect(run.outputs).toEqual({ port: 8080 });
  const again = await cli.json('invoke', 'app', 'tool', 'Standard.start', '--input', 'version=$(id) "x"');
  expect(again.outputs.stdout).toBe('$(id) "x"|8080|["a b"]\n');
  expect((await cli.run('logs', 'app', '--run', 1)).stdout).toContain('1.10|8080|["a b"]');
});

test('the plan that is written is the plan that runs, and the same bytes each time', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  const csar = app.csar('shop', { db: {}, web: { needs: ['db'] } });
  const { stdout: written } = await cli.run('plan', csar);
  await cli.run('deploy', csar, ...LOCAL, '--save-plan', 'saved.bpmn');
  expect(readFileSync(join(cli.folder, 'saved.bpmn'), 'utf8').trim()).toBe(written.trim());
  expect((await cli.run('deploy', csar, ...LOCAL, '--dry-run')).stdout).toMatch(
    /start web +on vm_web +shell record\.sh/,
  );
  app.expectRan([]);

  await cli.run('deploy', csar, ...LOCAL, '--plan', 'saved.bpmn');
  await cli.run('plan', csar, '--terminate', '-o', 'down.bpmn');
  await cli.run('undeploy', 'app', '--plan', 'down.bpmn', '--yes');
  app.expectRan(stepsOf(['db', 'web'], [...UP, ...DOWN]));
});

test('wrong usage exits 2, and an unknown name gets a suggestion', async () => {
  const cli = scratchCli();
  await cli.exits(2, 'deploy');
  await cli.exits(2, 'scale', 'app', 'web', 'many');
  const csar = probe(cli).csar('shop', { db: {} });
  await cli.run('deploy', csar, '--location', 'local');
  expect((await cli.exits(1, 'status', 'shpo')).stderr).toContain('Did you mean "shop"?');
  expect((await cli.exits(1, 'invoke', 'shop', 'db', 'strat')).stderr).toContain('Did you mean "start"?');
  expect((await cli.exits(1, 'deploy', csar, '--location', 'local')).stderr).toContain('already');
  expect((await cli.exits(1, 'deploy', csar, '--name', 'b', '--location', 'locl')).stderr).toContain(
    'Did you mean "local"?',
  );
});
