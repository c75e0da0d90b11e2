import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writePlan } from '../../src/bpmn/write/write-plan.js';
import { compare } from '../../src/platform/evaluation/compare.js';
import { parseXml } from '../../src/tosca/xml/xml-tree.js';
import { scratchCli } from '../support/cli.js';
import { ancestorsOf, stepGraphs } from '../support/step-graphs.js';
import { bpel, bpmn, invoke, tasks } from './plans.js';

const chain = bpmn(tasks('a b c'), 'a>b b>c');

async function ordersOf(...plans) {
  const { differingOrders } = await compare(plans);
  return differingOrders.map(({ first, second, orders }) => `${first} ${second}: ${orders.join(' ')}`).toSorted();
}

test('an operation is the same however it is written', async () => {
  const written = [
    '<serviceTask name="other" implementation="tosca:my.db/http://example.org/lifecycle/start"/>',
    '<task name="Start&#10;MY.DB"/>',
    '<task name="my.db.Standard.start"/>',
    '<serviceTask implementation="##WebService" x:topic="tosca:my.db/start"/>',
    '<serviceTask><extensionElements><x:taskDefinition type="my.db.start"/></extensionElements></serviceTask>',
  ];
  expect(await compare(written.map((task) => bpmn(task)))).toMatchObject({ sameOperations: true, shared: 1 });
});

test('missing and repeated operations are listed, and order holds across them', async () => {
  const other = bpmn(`${tasks('a x c')}<task id="again" name="c.run"/>`, 'a>x x>c c>again');
  const { differingOperations, ...rest } = await compare([chain, other]);
  expect(rest).toMatchObject({ sameOperations: false, sameOrder: true, shared: 2 });
  expect(differingOperations).toEqual([
    { operation: 'b.run', counts: [1, 0] },
    { operation: 'c.run', counts: [1, 2] },
    { operation: 'x.run', counts: [0, 1] },
  ]);
});

test('a swap and a fork are each one difference', async () => {
  const swapped = bpmn(tasks('a b c'), 'a>c c>b');
  const forked = bpmn(`${tasks('a b c')}<parallelGateway id="g"/>`, 'a>g g>b g>c');
  expect(await ordersOf(chain, swapped, forked)).toEqual(['b.run c.run: before after unordered']);
});

test('operations on one loop come in either order', async () => {
  expect(await ordersOf(chain, bpmn(tasks('a b c'), 'a>b b>c c>b'))).toEqual(['c.run b.run: after either']);
});

const link = (kind) =>
  `<intermediate${kind}Event id="${kind}"><linkEventDefinition name="l"/></intermediate${kind}Event>`;

test.each([
  ['a sub-process', bpmn(`${tasks('a c')}<subProcess id="s">${tasks('b')}</subProcess>`, 'a>s s>c')],
  ['a boundary event', bpmn(`${tasks('a b c')}<boundaryEvent id="e" attachedToRef="b"/>`, 'a>b e>c')],
  ['link events', bpmn(tasks('a b c') + link('Throw') + link('Catch'), 'a>Throw Catch>b b>c')],
  ['a BPEL sequence', bpel(`<sequence>${invoke('a')}<scope>${invoke('b')}</scope>${invoke('c')}</sequence>`)],
  [
    'BPEL links',
    bpel(`<flow>${invoke('c', '<targets><target linkName="l"/></targets>')}
      <sequence><sources><source linkName="l"/></sources>${invoke('a')}${invoke('b')}</sequence></flow>`),
  ],
  [
    'a BPEL fault handler',
    bpel(`<faultHandlers><catchAll>${invoke('c')}</catchAll></faultHandlers>
      <sequence>${invoke('a')}${invoke('b')}</sequence>`),
  ],
])('order is followed through %s', async (_, plan) => {
  expect(await compare([chain, plan])).toMatchObject({ sameOperations: true, differingOrders: [] });
});

test('generated plans differ in order exactly where their graphs do', async () => {
  const property = fc.asyncProperty(stepGraphs, stepGraphs, async (one, other) => {
    const ancestors = [one, other].map(({ steps }) => ancestorsOf(steps));
    const order = (a, b) =>
      ancestors.map((of) => (of.get(b).has(a) ? 'before' : of.get(a).has(b) ? 'after' : 'unordered'));
    const shared = one.steps.map(({ id }) => id).filter((id) => ancestors[1]?.has(id));
    const alike = shared.every((a) => shared.every((b) => new Set(order(a, b)).size === 1));

    const plans = await Promise.all([one, other].map(async (graph) => ({ file: '', xml: await writePlan(graph) })));
    const { sameOrder, differingOrders } = await compare(plans);
    expect(sameOrder).toBe(alike);
    for (const { first, second, orders } of differingOrders) {
      expect(orders).toEqual(order(first, second));
      expect(orders[0]).not.toBe(orders[1]);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 60 });
});

test('a chain of 10,000 against its reverse gives a bounded list', async () => {
  const names = Array.from({ length: 10_000 }, (_, index) => `n${index}`);
  const chained = (order) =>
    bpmn(
      tasks(order.join(' ')),
      order
        .slice(1)
        .map((name, index) => `${order[index]}>${name}`)
        .join(' '),
    );
  const { differingOrders, ...rest } = await compare([chained(names), chained(names.toReversed())]);
  expect(rest).toMatchObject({ shared: 10_000, sameOrder: false, truncated: true });
  expect(differingOrders).toHaveLength(1000);
});

test('the command prints the differences and draws a chart in which names stay text', async () => {
  const { write, run, exits, folder } = scratchCli();
  write('<a&b>.bpmn', chain.xml);
  write('b.bpmn', bpmn(tasks('a b c'), 'a>c c>b').xml);
  const { stdout } = await run('compare', '<a&b>.bpmn', 'b.bpmn', '--chart', 'chart.svg');
  expect(stdout).toContain('They call the same 3 operations.');
  expect(stdout).toMatch(/b\.run +c\.run +before +after/);
  const chart = parseXml(readFileSync(join(folder, 'chart.svg'), 'utf8'), 'chart.svg');
  expect(chart.children.map(({ text }) => text)).toEqual(expect.arrayContaining(['<a&b>.bpmn', 'XML elements', '7']));
  expect((await exits(1, 'compare', 'b.bpmn')).stderr).toContain('at least two plans');
});
