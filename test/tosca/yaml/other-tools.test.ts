/** The habits of files that were written for other tools. */
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, readAndClose } from '../../support/csar-files.js';
import { read } from './reading.js';

const VERSION = 'tosca_simple_yaml_1_3';
const withNodes = (nodes: string, rest = '') => `topology_template:\n  node_templates: { ${nodes} }\n${rest}`;
const withVm = (body: string, rest = '') => withNodes(`vm: { type: Compute, ${body} }`, rest);
const codes = (diagnostics) => diagnostics.map(({ code }) => code);

test('the NFV profile has its types built in, and no other version has them', async () => {
  const text =
    withNodes(`vdu: { type: tosca.nodes.nfv.VDU }, net: { type: tosca.nodes.nfv.VL, properties: { vendor: a } },
    cp: { type: tosca.nodes.nfv.CP, requirements: [virtualBinding: vdu, virtualLink: net] }`);
  const { errors, warnings, links, topology } = await read('tosca_simple_profile_for_nfv_1_0_0', text);
  expect([errors, warnings, links]).toEqual([[], [], ['cp dependency vdu', 'cp dependency net']]);
  expect(topology.nodes[0].kind).toBe('machine');
  expect(codes((await read(VERSION, text)).errors)).toContain('unknown-type');
});

test.each([
  ['an empty list for an operation', withVm('interfaces: { Standard: { start: [] } }'), []],
  ['an empty map for a list', withVm('requirements: [], directives: {}'), []],
  ['artifacts as a list', withVm('artifacts: [data: data.csv]'), ['loose-syntax']],
  ['a key that is repeated with its value', withVm('metadata: { a: [b] }, metadata: { a: [b] }'), ['duplicate-key']],
  ['unbounded', 'node_types: { A: { requirements: [b: { capability: Node, occurrences: [0, unbounded] }] } }', []],
  ['the type null', `node_types: { A: { properties: { b: { type: 'null' } } } }\n${withNodes('a: { type: A }')}`, []],
  ['a template version that is none', 'metadata: { template_version: latest }', ['loose-syntax']],
  [
    'properties on a normative policy',
    withVm('', '  policies: [grow: { type: tosca.policies.Scaling, properties: { increment: 1 } }]'),
    ['not-enforced'],
  ],
  [
    'a state of its own',
    withVm('', '  workflows: { w: { steps: { s: { target: vm, activities: [set_state: down] } } } }'),
    ['unknown-state'],
  ],
])('%s is let through in 1.x', async (_, text, expected) => {
  const { errors, warnings } = await read(VERSION, text);
  expect([errors, codes(warnings)]).toEqual([[], expected]);
});

test('the normative placement policy places its targets', async () => {
  const policy = '  policies: [at: { type: tosca.policies.Placement, targets: [vm], properties: { location: lab } }]';
  expect((await read(VERSION, withVm('', policy))).topology.nodes).toMatchObject([{ location: { name: 'lab' } }]);
});

const FILTER = 'node_filter: { capabilities: [host: { properties: [mem_size: { greater_than: 512 }] }] }';

test.each([
  ['alien_dsl_2_0_0', withVm(''), "Alien4Cloud's own language"],
  ['tosca_simple_yaml_1_0_0_wd03', withVm(''), 'a working draft'],
  [VERSION, 'imports: [apache-type:1.4.0-SNAPSHOT]', "Alien4Cloud's catalogue"],
  [VERSION, withVm('metadata: { a: [b] }, metadata: { a: [c] }'), 'appears twice'],
  [VERSION, withVm('metadata: { { concat: [a, b] }: c }'), 'A function as a key'],
  [VERSION, withVm('description: {{ name }}'), 'Put quotes around'],
  [VERSION, withNodes(`vm: { type: Compute }, db: { type: DBMS, requirements: [host: { ${FILTER} }] }`), 'has a unit'],
  [VERSION, withVm('', '  inputs: { port: { type: int } }'), 'Did you mean "integer"?'],
  [VERSION, withNodes('vm: { type: tosca.nodes.nfv.Vdu.Compute }'), 'Declare it'],
  [
    VERSION,
    `policy_types: { Mine: {} }\n${withVm('', '  policies: [p: { type: Mine, properties: { a: 1 } }]')}`,
    'has no property "a"',
  ],
])('%s with %j is refused with its remedy', async (version, text, words) => {
  expect((await read(version, text)).errors[0].message).toContain(words);
});

test('TOSCA 2.0 has $in_range only where a file declares it', async () => {
  const type = 'data_types: { Low: { derived_from: integer, validation: { $in_range: [$value, [0, 9]] } } }\n';
  expect(codes((await read('tosca_2_0', type)).errors)).toEqual(['unknown-function']);
  const declared = 'functions: { in_range: { signatures: [{ arguments: [integer, list], result: boolean }] } }';
  expect((await read('tosca_2_0', type + declared)).errors).toEqual([]);
});

test('a Winery repository is told from a CSAR', async () => {
  const path = 'servicetemplates/shop/Shop/ServiceTemplate.tosca';
  const folder = folderWith({ [path]: `tosca_definitions_version: ${VERSION}\n${withNodes('a: { type: shop.App }')}` });
  expect((await readAndClose(folder)).codes).toEqual(['winery-repository']);
  expect((await readAndClose(join(folder, path))).codes).toEqual(['unknown-type', 'winery-repository']);
});

test.each(['main.tosca', 'main.xml', 'main.yaml'])('an empty %s is called empty', async (name) => {
  expect((await readAndClose(join(folderWith({ [name]: '\n' }), name))).codes).toEqual(['empty-file']);
});

const digest = (algorithm: string, text: string) => createHash(algorithm).update(text).digest('hex');

test.each([
  [`checksum: ${digest('sha256', 'rows')}, checksum_algorithm: SHA-256`, []],
  [`checksum: ${digest('md5', 'rows').toUpperCase()}`, []],
  [`checksum: ${digest('sha256', 'other rows')}`, [{ code: 'bad-checksum', blocksDeployment: true }]],
  ['checksum: ab, checksum_algorithm: CRC', [{ code: 'unsupported', blocksDeployment: true }]],
])('an artifact with %s is compared with its file', async (checksum, expected) => {
  const main = withVm(`artifacts: { data: { file: data.csv, ${checksum} } }`);
  const folder = folderWith({ 'main.yaml': `tosca_definitions_version: ${VERSION}\n${main}`, 'data.csv': 'rows' });
  expect((await readAndClose(folder)).diagnostics).toMatchObject(expected);
});
