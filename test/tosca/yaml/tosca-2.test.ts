import { describe, expect, test } from 'vitest';
import { mutantsAccepted } from './mutations.js';
import { built, read as readAs } from './reading.js';

const read = (main, others?) => readAs('tosca_2_0', main, others);

const GRID = `data_types:
  Size:
    derived_from: scalar
    units: { B: 1 }
    prefixes: { '': 1, k: 1000, M: 1000000 }
capability_types:
  Slot: { properties: { room: { type: Size, default: 1 MB } } }
relationship_types: { Uses: {} }
node_types:
  Store:
    properties:
      name: { type: string, default: main }
      fast: { type: boolean, default: false }
      low: { type: integer, default: 1 }
      high: { type: integer, default: 2, validation: { $greater_than: [$value, { $get_property: [SELF, low] }] } }
      kind: { type: string, value: disk }
      quota: { type: Size, default: 5 kB, validation: { $less_than: [$value, 1 MB] } }
    capabilities: { slot: Slot }
  Worker:
    requirements: [store: { capability: Slot, relationship: Uses, count_range: [1, 2] }]
service_template:
  inputs: { workers: { type: integer, default: 3 } }
  node_templates:
    store: { type: Store, count: 2, properties: { low: 0 } }
    worker:
      type: Worker
      count: { $get_input: workers }
      requirements: [store: store]
`;

const changed = (from, to) => {
  expect(GRID).toContain(from);
  return read(GRID.replace(from, to));
};

test.each([
  ['{ low: 0 }', '{ low: "0" }', 'bad-value'],
  ['{ low: 0 }', '{ low: 1.0 }', 'bad-value'],
  ['{ low: 0 }', '{ name: 12 }', 'bad-value'],
  ['{ low: 0 }', '{ name: null }', 'bad-value'],
  ['{ low: 0 }', '{ fast: False }', 'bad-value'],
  ['{ low: 0 }', '{ quota: 2000 kB }', 'bad-value'],
  ['{ low: 0 }', '{ quota: 5kB }', 'bad-value'],
  ['{ low: 0 }', '{ quota: 5 KB }', 'bad-value'],
  ['{ low: 0 }', '{ kind: tape }', 'fixed-value'],
  ['{ low: 0 }', '{ name: { $get_inptu: workers } }', 'unknown-function'],
  ['{ low: 0 }', '{ name: { get_input: workers } }', 'unknown-function'],
  ['{ low: 0 }', '{ name: { $get_property: [SELF, nmae] } }', 'unknown-property'],
  ['type: Store, count', 'type: Compute, count', 'unknown-type'],
  ["'': 1, ", '', 'bad-scalar-type'],
  ['[store: store]', '[store: store, store: store, store: store]', 'requirement-count'],
  ['[store: store]', '{ store: store }', 'loose-syntax'],
  ['{ workers: { type: integer, default: 3 } }', '', 'wrong-shape'],
  ['count: 2', 'count: -1', 'bad-value'],
])('%s written as %s is refused', async (from, to, code) => {
  expect((await changed(from, to)).errors.map((error) => error.code)).toContain(code);
});

test('a file sees only what it imports itself, and a profile is found by its name', async () => {
  const files = {
    'base.yaml': 'profile: acme:1\nnode_types: { Base: {} }',
    'web.yaml': 'node_types: { Web: { derived_from: Base } }',
  };
  const main =
    'imports: [profile: acme:1, { url: web.yaml, namespace: w }]\nservice_template: { node_templates: { a: { type: w:Web } } }';
  expect((await read(main, files)).errors).toMatchObject([{ code: 'unknown-type', file: 'web.yaml' }]);
  const { errors, topology } = await read(main, { ...files, 'web.yaml': `imports: [base.yaml]\n${files['web.yaml']}` });
  expect([errors, topology.nodes[0].types]).toEqual([[], ['Web', 'Base']]);
});

describe('counted nodes are paired', () => {
  const linksWith = async (assignment, inputs?) => {
    const { topology, errors } = await changed('[store: store]', `[store: ${assignment}]`);
    expect(errors).toEqual([]);
    return built(topology, inputs)
      .links.join(' ')
      .replace(/[a-z_]/g, '');
  };

  test.each([
    ['store', '0>0 1>1 2>0'],
    ['[store, 1]', '0>1 1>1 2>1'],
    ['{ node: Store, count: 2 }', '0>0 0>1 1>0 1>1 2>0 2>1'],
    ['{ node: store, allocation: { room: 500 kB } }', '0>0 1>1 2>0'],
  ])('by %s', async (assignment, links) => {
    expect(await linksWith(assignment)).toBe(links);
  });

  test('only as far as the targets reach', async () => {
    await expect(linksWith('[store, $node_index]')).rejects.toThrow('needs instance 2 of "store"');
    await expect(linksWith('{ node: store, allocation: { room: 600 kB } }')).rejects.toThrow('enough capacity');
    expect(await linksWith('[store, $node_index]', { workers: 2 })).toBe('0>0 1>1');
  });
});

test('a clause that compares two properties is checked for each instance', async () => {
  const { topology } = await changed('{ low: 0 }', '{ low: { $sum: [$node_index, 1] } }');
  expect(() => built(topology)).toThrow('"high" has to meet the validation clause');
});

test.each([
  ['{ $concat: [[1], [2]] }', [1, 2]],
  ['{ $join: [[a, 2], "-"] }', 'a-2'],
  ['{ $token: ["a:b", ":", 1] }', 'b'],
  ['{ $and: [{ $has_prefix: [abc, a] }, { $not: [{ $contains: [abc, x] }] }] }', true],
  ['{ $xor: [{ $matches: [abc, "b"] }, { $valid_values: [2, [1, 2]] }] }', false],
  ['{ $has_all_keys: [{ a: 1, b: 2 }, [a, b]] }', true],
  ['{ $intersection: [{ $union: [[1, 2], [2, 3]] }, [3, 1]] }', [1, 3]],
  ['{ $round: [{ $quotient: [7, 2] }] }', 3],
  ['{ $sum: [{ $get_property: [store, quota] }, 1 MB] }', '1005 kB'],
  ['{ $get_property: [worker, 1, RELATIONSHIP, store, CAPABILITY, room] }', '1 MB'],
  ['{ $get_property: [store, ALL, low] }', [0, 0]],
  ['$$5', '$5'],
])('%s gives %j', async (call, value) => {
  const { topology, errors } = await read(`${GRID}  outputs: { it: { value: ${call} } }`);
  expect([errors, built(topology).outputs]).toEqual([[], { it: value }]);
});

test('a filter compares scalars by their units', async () => {
  const filter = '{ node_filter: { $greater_than: [{ $get_property: [SELF, CAPABILITY, room] }, 900 kB] } }';
  const small = '    small: { type: Store, capabilities: { slot: { properties: { room: 800 kB } } } }\n';
  expect((await read(GRID.replace('store: store]', `store: ${filter}]`) + small)).links).toEqual([
    'worker dependency store',
  ]);
});

test.each([
  ['type: Store, count', 'type: Store, directives: [select], count'],
  ['type: Store, count: 2', 'type: Store, directives: [substitute]'],
  ['[store: store]', '[store: { node_filter: { $equal: [1, 2] } }]'],
])('%s written as %s is valid, and blocks deployment', async (from, to) => {
  expect((await changed(from, to)).errors).toMatchObject([{ blocksDeployment: true }]);
});

test('any change gives a topology of plain JSON, or an error', async () => {
  expect(await mutantsAccepted(GRID, read)).toBeGreaterThan(0);
});
