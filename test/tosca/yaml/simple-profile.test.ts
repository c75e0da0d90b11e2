import { describe, expect, test } from 'vitest';
import { withFieldDefaults } from '../../../src/tosca/value-problem.js';
import { mutantsAccepted } from './mutations.js';
import { built, read as readAs } from './reading.js';

const read = (main, others?) => readAs('tosca_simple_yaml_1_3', main, others);
const nodes = (text, rest = '') => read(`topology_template:\n  node_templates:\n${text}\n${rest}`);
const machine = (name, memory) =>
  `    ${name}: { type: Compute, capabilities: { host: { properties: { mem_size: ${memory} } } } }\n`;

describe('a requirement without a target', () => {
  const FILTERED =
    '    dbms: { type: DBMS, requirements: [host: { node_filter: { capabilities: [host: { properties: [mem_size: { greater_or_equal: 2 GB }] }] } }] }\n';

  test('takes the only node that fits, and guesses at none', async () => {
    expect((await nodes(`${machine('a', '1 GB')}    dbms: { type: DBMS }`)).links).toEqual(['dbms hosting a']);
    const { links, warnings } = await nodes(`${machine('a', '1 GB')}${machine('b', '1 GB')}    dbms: { type: DBMS }`);
    expect([links, warnings[0].message]).toEqual([[], expect.stringContaining('Several nodes (a, b) fit')]);
  });

  test('is not met by a node that waits for it', async () => {
    const { links, errors } = await nodes(
      '    vm: { type: Compute, requirements: [dependency: key] }\n    key: { type: SoftwareComponent }',
    );
    expect([links, errors]).toEqual([['vm dependency key'], []]);
  });

  test('is narrowed by its filter', async () => {
    expect((await nodes(machine('a', '512 MB') + machine('b', '4096 MB') + FILTERED)).links).toEqual([
      'dbms hosting b',
    ]);
    expect((await nodes(machine('a', '512 MB') + FILTERED)).errors).toMatchObject([{ blocksDeployment: true }]);
  });

  test('has its filter checked on deploying, if that depends on inputs', async () => {
    const { topology } = await nodes(
      machine('a', '{ get_input: memory }') + FILTERED,
      '  inputs: { memory: { type: scalar-unit.size } }',
    );
    expect(built(topology, { memory: '2 GB' }).links).toEqual(['dbms_0>a_0']);
    expect(() => built(topology, { memory: '1 GB' })).toThrow('"a" does not pass the filter');
  });
});

test('a value from a function has to meet the constraints', async () => {
  const { topology } = await nodes(
    '    vm: { type: Compute, capabilities: { endpoint: { properties: { port: { get_input: port } } } } }',
    '  inputs: { port: { type: string } }',
  );
  expect(built(topology, { port: '22' }).nodes).toEqual(['vm_0']);
  expect(() => built(topology, { port: '70000' })).toThrow('"port" has to be in the range [1,65535]');
});

test("a complex input gets its fields' defaults", async () => {
  const { topology } = await read(
    'topology_template: { inputs: { logins: { type: list, entry_schema: Credential } } }',
  );
  expect(withFieldDefaults(topology.inputs[0], [{ token: 123 }])).toEqual([{ token: '123', token_type: 'password' }]);
});

const FARM = `node_types:
  Web:
    derived_from: SoftwareComponent
    properties: { title: { type: string }, port: { type: integer, default: 80 } }
    attributes: { url: { type: string }, pid: { type: string, default: { get_operation_output: [SELF, Standard, start, PID] } } }
    artifacts: { site: site.zip }
    interfaces:
      Standard:
        create: { implementation: create.sh, inputs: { ZIP: { get_artifact: [SELF, site, /tmp/site.zip] } } }
        start: { implementation: start.sh, outputs: { address: [SELF, url] } }
topology_template:
  inputs: { servers: { type: integer, default: 2 } }
  node_templates:
    vm: { type: Compute, capabilities: { scalable: { properties: { default_instances: { get_input: servers } } } } }
    one: { type: Web, properties: { title: 'a:b', port: 81 }, requirements: [host: vm] }
    two: { copy: one, properties: { title: { token: [get_property: [one, title], ':', 1] } } }
  outputs:
    webs: { value: { join: [get_nodes_of_type: Web, '+'] } }
  workflows:
    restart:
      steps:
        first: { target: one, activities: [call_operation: Standard.start], on_success: [second] }
        second: { target: two, activities: [call_operation: Standard.start, set_state: started] }
`;

test('copies, counts from inputs and functions', async () => {
  const { topology, errors } = await read(FARM);
  expect(errors).toEqual([]);
  const { nodes: ids, properties, outputs } = built(topology, { servers: 3 });
  expect(ids.filter((id) => id.startsWith('two'))).toEqual(['two_0', 'two_1', 'two_2']);
  expect(properties('two_2')).toMatchObject({ title: 'b', port: 81 });
  expect(outputs).toEqual({ webs: 'one+two' });
  const [create, start] = topology.nodes[1].operations.filter(({ implementations }) => implementations.length > 0);
  expect(create.inputs[0].value).toMatchObject({ kind: 'artifact', name: 'site', location: '/tmp/site.zip' });
  expect(start.outputs).toEqual([{ name: 'address', to: { of: 'self', attribute: 'url' } }, { name: 'PID' }]);
});

test.each([
  ['/tmp/site.zip]', '/tmp/site.zip, true]', 'unsupported'],
  ['[SELF, url]', '[SELF, uri]', 'unknown-attribute'],
  ['get_input: servers', 'get_input: [servers, 0]', 'bad-path'],
  ['on_success: [second]', 'on_success: [secnod]', 'unknown-step'],
  ['set_state: started] }', 'set_state: started], on_failure: [first] }', 'dependency-cycle'],
  ['Standard.start],', 'Standard.strat],', 'unknown-operation'],
])('%s written as %s is an error', async (from, to, code) => {
  expect((await read(FARM.replace(from, to))).errors[0]).toMatchObject({ code });
});

const TYPES = `node_types:
  Store:
    properties: { size: { type: string }, port: { type: integer } }
    attributes: { url: { type: string } }
    capabilities: { data: Endpoint }
    requirements: [host: { capability: Container, relationship: HostedOn }]
  Engine: { derived_from: DBMS, capabilities: { socket: Endpoint } }
  App: { requirements: [data: { capability: Endpoint, relationship: ConnectsTo }] }
`;
const flavour = (size) => `imports: [types.yaml]
topology_template:
  inputs: { listen: { type: integer }, size: { type: string } }
  substitution_mappings:
    node_type: Store
    substitution_filter: { properties: [size: { equal: ${size} }] }
    properties: { port: [listen] }
    attributes: { url: [address] }
    capabilities: { data: [${size}, socket] }
    requirements: { host: [${size}, host] }
  node_templates:
    ${size}: { type: Engine, properties: { port: { get_input: listen } } }
  outputs: { address: { value: { concat: [':', get_property: [${size}, port]] } } }
`;
const SYSTEM = `imports: [types.yaml, small.yaml, large.yaml]
topology_template:
  node_templates:
    vm: { type: Compute }
    store: { type: Store, directives: [substitute], properties: { size: large, port: 5432 }, requirements: [host: vm] }
    app: { type: App, requirements: [data: store] }
  outputs: { url: { value: { get_attribute: [store, url] } } }
`;
const readSystem = (main = SYSTEM, large = flavour('large')) =>
  read(main, { 'types.yaml': TYPES, 'small.yaml': flavour('small'), 'large.yaml': large });

test('a node is substituted by the template that its properties select', async () => {
  const { topology, errors, links } = await readSystem();
  expect(errors).toEqual([]);
  expect(topology.declared).toEqual({ nodes: 3, relationships: 2 });
  expect(links).toEqual(
    expect.arrayContaining(['store.large hosting vm', 'app dependency store.large', 'store dependency store.large']),
  );
  expect(built(topology).outputs).toEqual({ url: ':5432' });
  expect((await readSystem(SYSTEM.replace('size: large', 'size: huge'))).errors).toMatchObject([
    { code: 'no-substitution' },
  ]);
});

test.each([
  ['a template', FARM, read],
  ['a system', SYSTEM, readSystem],
  ['a substituting template', flavour('large'), (text) => readSystem(SYSTEM, text)],
])('any change to %s gives a topology of plain JSON, or an error', async (_, text, reader) => {
  expect(await mutantsAccepted(text, reader)).toBeGreaterThan(0);
});
