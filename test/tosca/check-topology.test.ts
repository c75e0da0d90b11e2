import { expect, test } from 'vitest';
import { checkTopology } from '../../src/tosca/check-topology.js';
import { Diagnostics } from '../../src/tosca/diagnostics.js';

function problems({ nodes = [], edges = [] }) {
  const relationships = edges.map(([source, target, kind = 'dependency'], i) => ({
    name: `r${i}`,
    source,
    target,
    kind,
  }));
  const diagnostics = new Diagnostics();
  checkTopology({ nodes, relationships }, diagnostics);
  return diagnostics.list.map(({ code, message }) => `${code}: ${message}`);
}

test('each cycle is named once, without the nodes that only lead to it', () => {
  const edges = [
    ['x', 'a'],
    ['a', 'b', 'hosting'],
    ['b', 'a'],
    ['c', 'c'],
  ];
  expect(problems({ edges })).toEqual([
    expect.stringContaining(': a -> b -> a.'),
    expect.stringContaining(': c -> c.'),
  ]);
});

test('diamonds and cycles of connections are legal', () => {
  const edges = [
    ['a', 'b'],
    ['a', 'c'],
    ['b', 'd'],
    ['c', 'd'],
    ['d', 'a', 'connection'],
  ];
  expect(problems({ edges })).toEqual([]);
});

test('a cycle through 50,000 nodes gives one short message', () => {
  const edges = Array.from({ length: 50_000 }, (_, i) => [`n${i}`, `n${(i + 1) % 50_000}`]);
  expect(problems({ edges })).toEqual([expect.stringContaining('n19 -> 49980 more -> n0')]);
});

test('a second host and a name used twice are errors', () => {
  const edges = [
    ['a', 'b', 'hosting'],
    ['a', 'c', 'hosting'],
  ];
  expect(problems({ nodes: [{ name: 'r0' }], edges })).toEqual([
    expect.stringMatching(/^duplicate-name.*"r0"/),
    expect.stringMatching(/^several-hosts.*"b" and "c"/),
  ]);
});

test.each([
  [{ min: 0, initial: 0 }, 0],
  [{ min: 1, max: 3, initial: 3 }, 0],
  [{ min: 3, max: 2, initial: 2 }, 1],
  [{ min: 1, max: 2, initial: 3 }, 1],
  [{ min: 2, initial: 1 }, 1],
  [{ min: -1, initial: 1.5 }, 1],
])('scaling %j has %i problems', (scaling, count) => {
  expect(problems({ nodes: [{ name: 'a', scaling }] })).toHaveLength(count);
});
