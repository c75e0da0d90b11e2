import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkInput, convertText } from '../../../src/tosca/convert.js';
import { Diagnostics } from '../../../src/tosca/diagnostics.js';
import { evaluate } from '../../../src/tosca/evaluate.js';
import { readYamlTopology } from '../../../src/tosca/yaml/read-yaml.js';

const HEADER = 'tosca_definitions_version: tosca_simple_yaml_1_3\n';

async function read(main, others = {}) {
  const texts = new Map(Object.entries({ 'main.yaml': main, ...others }));
  const readText = async (path) => (texts.has(path) ? HEADER + texts.get(path) : undefined);
  const diagnostics = new Diagnostics();
  const source = { name: 'app', files: { list: [], get: () => undefined }, readText };
  const topology = await readYamlTopology(source, 'main.yaml', diagnostics);
  return { topology, errors: diagnostics.list.filter(({ severity }) => severity === 'error') };
}

function scopeOf(topology, self, inputs = {}) {
  const view = (name) => {
    const links = topology.relationships.filter(({ source }) => source === name);
    const host = links.find(({ kind }) => kind === 'hosting');
    return {
      template: topology.nodes.find((node) => node.name === name),
      id: `${name}_0`,
      attribute: () => undefined,
      host: () => host && view(host.target),
      outgoing: () => links.map((template) => ({ template, target: () => view(template.target) })),
    };
  };
  return { inputs, self: view(self), instancesOf: (name) => [view(name)] };
}

const TYPES = `node_types:
  App:
    derived_from: SoftwareComponent
    properties: { release: { type: version, default: 1.10 } }
    interfaces:
      Standard:
        inputs: { RELEASE: { get_property: [SELF, release] } }
        create: create.sh`;

const SHOP = `imports: [{ file: lib/types.yaml, namespace_prefix: lib }]
topology_template:
  inputs: { port: { type: integer, constraints: [in_range: [1, 99]] } }
  node_templates:
    vm: { type: topoplan.nodes.SshHost, properties: { address: vm.test } }
    cloud: { type: Compute, interfaces: { Standard: { create: up.yaml, delete: down.sh } } }
    db: { type: DBMS, requirements: [host: vm] }
    app:
      type: lib:App
      requirements: [host: vm, dependency: db, dependency: db]
      interfaces:
        Standard:
          create:
            inputs:
              URL: { concat: [
                get_attribute: [HOST, endpoint, ip_address], ":", get_input: port
              ] }
  policies:
    - near: { type: topoplan.policies.Location, targets: [app], properties: { location: lab } }
    - again: { type: topoplan.policies.Retry, targets: [app], properties: { retries: 2, operations: [create] } }
    - order: { type: topoplan.policies.Order, properties: { first: configure, next: add_target } }`;

const readShop = (text = SHOP) => read(text, { 'lib/types.yaml': TYPES });

test('an operation inherits its script and inputs, and they evaluate', async () => {
  const { topology, errors } = await readShop();
  expect(errors).toEqual([]);
  const create = topology.nodes[3].operations.find(({ role }) => role === 'create');
  expect(create).toMatchObject({
    implementations: [{ artifact: { files: ['lib/create.sh'] }, runsOn: 'self' }],
    retry: { retries: 2, delaySeconds: 1, backoff: 2 },
  });
  const scope = scopeOf(topology, 'app', { port: 80 });
  expect(create.inputs.map(({ value }) => evaluate(value, scope))).toEqual(['1.10', 'vm.test:80']);
});

test('machines, placement, state and relationships follow from types and policies', async () => {
  const { topology } = await readShop();
  const [vm, cloud, db, app] = topology.nodes;
  expect(vm).toMatchObject({ kind: 'machine', location: { name: 'lab' } });
  expect(evaluate(vm.login.address, scopeOf(topology, 'vm'))).toBe('vm.test');
  expect(cloud.operations.filter(({ provisions }) => provisions).map(({ name }) => name)).toEqual(['create', 'delete']);
  expect([db.stateful, app.stateful]).toEqual([true, false]);
  expect(topology.relationships.map(({ name }) => name)).toEqual(['db_to_vm', 'app_to_vm', 'app_to_db', 'app_to_db_2']);
  expect(topology.orderingRules).toMatchObject([{ first: 'configure', next: 'add_target' }]);
});

test('supplied values are converted and checked', async () => {
  const [port] = (await readShop()).topology.inputs;
  expect(checkInput(port, convertText('80', port.type))).toBeUndefined();
  expect(checkInput(port, 100)).toMatch(/range/);
  expect(() => convertText('1.5', port.type)).toThrow(/integer/);
  expect(['007', '7', '[a, 1]'].map((text) => convertText(text, { base: 'any' }))).toEqual(['007', 7, ['a', 1]]);
});

test.each([
  ['type: DBMS', 'type: DBSM', 'unknown-type', 8],
  ['get_input: port', 'get_input: prot', 'unknown-input', 17],
  ['  create:\n', '  craete:\n', 'unknown-operation', 14],
  ['requirements: [host: vm] ', 'requirement: [host: vm] ', 'unknown-key', 8],
  ['dependency: db]', 'dependency: { node_filter: {} }]', 'unmatched-requirement', 11],
  ['lib/types.yaml', 'types.yaml', 'missing-import', 2],
])('%s written as %s is an error', async (right, wrong, code, line) => {
  expect((await readShop(SHOP.replace(right, wrong))).errors).toMatchObject([{ code, line, file: 'main.yaml' }]);
});

test('a value defined through itself is refused', async () => {
  const { topology } = await read(`topology_template:
  node_templates:
    db: { type: DBMS, properties: { port: { get_property: [SELF, port] } } }`);
  expect(() => evaluate(topology.nodes[0].properties.port.value, scopeOf(topology, 'db'))).toThrow(/through itself/);
});

test('aliases that expand without bound are refused', async () => {
  const levels = Array.from({ length: 30 }, (_, level) => `  - &a${level + 1} [*a${level}, *a${level}]`);
  const { errors } = await read(['dsl_definitions:', '  - &a0 x', ...levels].join('\n'));
  expect(errors[0].message).toMatch(/aliases expand/);
});

test('a damaged file gives a topology or an error', async () => {
  const words = SHOP.split(/([\w.]+)/);
  const damage = fc.constantFrom('', '[]', '{}', '~', '[a]', '{a: b}', '__proto__', 'SELF', 'vm', '-1');
  const property = fc.asyncProperty(fc.nat(words.length - 1), damage, async (index, word) => {
    const { topology, errors } = await readShop(words.with(index, word).join(''));
    return topology !== undefined || errors.length > 0;
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});
