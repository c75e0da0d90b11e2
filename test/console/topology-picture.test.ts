import { expect, test } from 'vitest';
import { layOutTopology } from '../../src/console/topology/layout.js';
import { append } from '../../src/tosca/collections.js';

// The console's browsers have it, and Node 20 does not.
Map.groupBy ??= (items, keyOf) => {
  const groups = new Map();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
};

const nodes = (count: number) => Array.from({ length: count }, (_, index) => ({ id: `${index}`, label: '', type: '' }));
const link = (source: number, target: number) => ({ source: `${source}`, target: `${target}` });

test('a link that closes a cycle leads left, between the stacks that it joins and inside the picture', () => {
  const { links, stacks, height } = layOutTopology(nodes(3), [link(0, 1), link(1, 2), link(2, 0)]);
  const [back] = links.filter(({ from, to }) => to.x < from.x);
  expect(back.from.x).toBe(stacks[2].x);
  expect(back.to.x).toBe(stacks[0].x + stacks[0].width);
  expect(back.via.map(({ y }) => y > 0 && y < height)).toEqual([true]);
});

test('a tangle is drawn without its lines, and says so', () => {
  const all = nodes(12).flatMap((_, source) => nodes(source).map((_, target) => link(source, target)));
  expect(layOutTopology(nodes(12), all)).toMatchObject({ links: [], hasHiddenLinks: true });
  expect(layOutTopology(nodes(6), all).links).toHaveLength(15);
});
