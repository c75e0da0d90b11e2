import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';

/** A CSAR whose one script notes each call, and fails if its input FAIL is "yes". */
function application(definitions: string) {
  const cli = scratchCli();
  const log = cli.write('log', '');
  cli.write('app/service.yaml', definitions);
  cli.write(
    'app/note.sh',
    `echo "$TOPOPLAN_NODE.$TOPOPLAN_OPERATION\${NOTE:+ $NOTE}" >> '${log}'\n[ "\${FAIL:-}" != yes ]\n`,
  );
  const calls = () => {
    const lines = readFileSync(log, 'utf8').split('\n').filter(Boolean);
    writeFileSync(log, '');
    return lines;
  };
  return { cli, calls };
}

const SITES = `tosca_definitions_version: tosca_2_0
imports: [{ profile: org.oasis-open.simple:2.0, namespace: simple }]
node_types:
  Server:
    derived_from: simple:Compute
    properties: { zone: { type: string } }
  Site:
    derived_from: simple:SoftwareComponent
    properties:
      port: { type: integer, validation: { $less_than: [$value, 9000] } }
    interfaces:
      Standard:
        operations:
          create:
            implementation: note.sh
            inputs:
              NOTE:
                $concat: [$node_index, ' ', { $get_property: [SELF, RELATIONSHIP, host, TARGET, zone] }, ':', { $get_property: [SELF, port] }]
service_template:
  inputs:
    sites: { type: integer, default: 2, validation: { $greater_than: [$value, 0] } }
    zones: { type: list, entry_schema: string, default: [north, south] }
    base: { type: integer, default: 8000 }
  node_templates:
    server:
      type: Server
      count: { $length: [{ $get_input: zones }] }
      properties: { zone: { $get_input: [zones, $node_index] } }
    site:
      type: Site
      count: { $get_input: sites }
      properties: { port: { $sum: [{ $get_input: base }, $node_index] } }
      requirements:
        - host: [server, { $remainder: [{ $sum: [$node_index, 1] }, 2] }]
  outputs:
    ports: { value: { $get_property: [site, ALL, port] } }
`;

test('TOSCA 2.0 deploys with counts from inputs, indexes, paths and validation', async () => {
  const { cli, calls } = application(SITES);
  const deploy = (status, ...inputs) =>
    cli.exits(status, 'deploy', 'app', '--location', 'local', ...inputs.flatMap((one) => ['--input', one]));
  expect((await deploy(1, 'sites=0')).stderr).toContain('"sites" has to meet the validation clause');
  expect((await deploy(1, 'base=8999')).stderr).toContain(
    'In "site", "port" has to meet the validation clause in line 10',
  );
  expect(calls()).toEqual([]);

  await deploy(0, 'sites=3');
  expect(calls().sort()).toEqual(['site.create 0 south:8000', 'site.create 1 north:8001', 'site.create 2 south:8002']);
  expect(await cli.json('outputs', 'app')).toEqual({ ports: [8000, 8001, 8002] });
  await cli.run('scale', 'app', 'site', 4);
  expect(calls()).toEqual(['site.create 3 north:8003']);
});

const WORKFLOWS = `tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Part:
    derived_from: SoftwareComponent
    properties: { mode: { type: string, default: live } }
    interfaces:
      Standard: { create: note.sh, start: note.sh, stop: note.sh }
      Admin:
        dump:
          implementation: note.sh
          inputs: { NOTE: { type: string, required: false }, FAIL: { type: string, required: false } }
topology_template:
  inputs: { suffix: { type: string, default: .sql } }
  node_templates:
    server: { type: Compute }
    a: { type: Part, requirements: [host: server] }
    b: { type: Part, properties: { mode: spare }, requirements: [host: server] }
  groups: { parts: { type: tosca.groups.Root, members: [a, b] } }
  workflows:
    deploy:
      steps:
        second: { target: a, activities: [call_operation: Standard.create, call_operation: Standard.start, set_state: started] }
        machine: { target: server, activities: [delegate: deploy], on_success: [first] }
        first: { target: b, activities: [delegate: deploy], on_success: [second] }
    undeploy:
      steps:
        dump: { target: a, activities: [inline: dump], on_success: [stop] }
        stop: { target: parts, activities: [delegate: undeploy], on_success: [machine] }
        machine: { target: server, activities: [delegate: undeploy] }
    dump:
      inputs: { fail: { type: string, default: 'no' } }
      steps:
        dump:
          target: parts
          filter: [mode: [equal: live]]
          activities:
            - call_operation:
                operation: Admin.dump
                inputs: { NOTE: { concat: [get_property: [SELF, mode], get_input: suffix] }, FAIL: { get_input: fail } }
    snapshot:
      inputs: { fail: { type: string, default: 'no', constraints: [valid_values: ['yes', 'no']] } }
      preconditions: [{ target: a, condition: [assert: [state: [equal: started]]] }]
      steps:
        pause: { target: a, activities: [call_operation: Standard.stop], on_success: [dump] }
        dump: { target: a, activities: [inline: dump], on_success: [wake], on_failure: [wake] }
        wake: { target: a, activities: [call_operation: Standard.start] }
`;

test('workflows run by name, and replace the generated plans', async () => {
  const { cli, calls } = application(WORKFLOWS);
  await cli.run('deploy', 'app', '--location', 'local');
  expect(calls()).toEqual(['b.create', 'b.start', 'a.create', 'a.start']);
  await cli.run('run', 'app', 'snapshot', '--yes');
  expect(calls()).toEqual(['a.stop', 'a.dump live.sql', 'a.start']);
  await cli.exits(1, 'run', 'app', 'snapshot', '--yes', '--input', 'fail=yes');
  expect(calls()).toEqual(['a.stop', 'a.dump live.sql', 'a.start']);
  expect((await cli.exits(1, 'run', 'app', 'snapshot', '--input', 'fail=maybe')).stderr).toContain('be one of');
  await cli.run('undeploy', 'app', '--yes');
  const [first, ...rest] = calls();
  expect([first, ...rest.sort()]).toEqual(['a.dump live.sql', 'a.stop', 'b.stop']);
});

test('what init writes can be packed and deployed', async () => {
  const cli = scratchCli();
  await cli.run('init', 'my café');
  expect((await cli.exits(1, 'init', 'my café')).stderr).toContain('no empty folder');
  expect(await cli.json('pack', 'my café')).toEqual({ file: 'my café.csar' });
  await cli.run(
    'deploy',
    'my café.csar',
    '--location',
    'local',
    '--inputs',
    cli.write('in.yaml', '\uFEFFgreeting: 1.10\r\n'),
  );
  const { file } = await cli.json('outputs', 'my café');
  expect(readFileSync(file, 'utf8')).toBe('1.10\n');

  const service = join(cli.folder, 'my café/service.yaml');
  cli.write(service, readFileSync(service, 'utf8').replace('delete.sh', 'remove.sh'));
  expect((await cli.exits(1, 'pack', 'my café', '-o', 'other.zip')).stderr).toContain('no file scripts/remove.sh');
});
