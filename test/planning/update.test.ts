import { expect, test } from 'vitest';
import { copyModel, type Model } from '../../src/model/model.js';
import { Secrets } from '../../src/model/secrets.js';
import { targetModel } from '../../src/model/target.js';
import { dataLosses } from '../../src/planning/data-loss.js';
import { type Plan, plan } from '../../src/planning/plan.js';
import { describeChanges } from '../../src/platform/changes/preview.js';
import { type Expression, literal } from '../../src/tosca/expression.js';
import type { Role } from '../../src/tosca/topology.js';
import { type Design, deployed, execute, LIFECYCLE, type Part, releaseOf, targetOf } from './world.js';

const ONE_SHOT: Role[] = ['create', 'delete'];
const MODIFIES: Role[] = [...LIFECYCLE, 'modify'];

function field(name: string, node?: string): Expression {
  return { kind: 'field', of: { node, steps: [] }, names: [name], path: [], live: true };
}

const towards = (current: Model, design: Design) => plan(current, targetOf(design, current));
const labels = ({ steps }: Plan) => steps.map(({ label }) => label.replace(/\[.*/, ''));
const summary = ({ changes }: Plan) =>
  describeChanges(changes, () => new Secrets()).map(({ action, name, reasons }) =>
    [`${action} ${name}`, ...reasons].join('; '),
  );
const losses = ({ changes }: Plan) =>
  dataLosses(changes, { protects: () => true, discard: new Set() }).map(({ node }) => node.name);

/** Runs only the steps that `keeps` lets through, as a drawn plan would. */
function runOnly(whole: Plan, keeps: RegExp, failAt?: number): Model {
  const steps = whole.steps.filter(({ label }) => keeps.test(label)).map((step) => ({ ...step, after: [] }));
  return execute({ ...whole, steps }, [], failAt).model;
}

const REPLACED = ['stop app', 'delete app', 'create app', 'configure app', 'start app'];
const RESTARTED = ['stop app', 'configure app', 'start app'];
const revision = field('revision');

test.each<[string, Partial<Part>, Partial<Part>, string, string[]]>([
  [
    'a value that only create reads, where there is nothing else',
    { roles: ONE_SHOT, inputs: { create: revision } },
    { revision: 2 },
    'replace app; input create.value: 1 -> 2; only creating it can apply that',
    ['delete app', 'create app'],
  ],
  [
    'a value that only create reads',
    { inputs: { create: revision } },
    { revision: 2 },
    'replace app; input create.value: 1 -> 2; only creating it can apply that',
    REPLACED,
  ],
  [
    'a value that configure reads too',
    { inputs: { create: revision, configure: revision } },
    { revision: 2 },
    'reconfigure app; property revision: 1 -> 2',
    RESTARTED,
  ],
  [
    'a value that create reads, where there is modify',
    { roles: MODIFIES, inputs: { create: revision } },
    { revision: 2 },
    'reconfigure app; property revision: 1 -> 2',
    ['modify app'],
  ],
  ['a value that nothing takes in', { roles: ONE_SHOT }, { revision: 2 }, 'record app; property revision: 1 -> 2', []],
  [
    "create's own script",
    { scripts: { create: 'a.sh' } },
    { scripts: { create: 'b.sh' } },
    'replace app; script a.sh changed; script b.sh changed; only creating it can apply that',
    REPLACED,
  ],
  [
    'two scripts that swap places',
    { scripts: { configure: 'a.sh', start: 'b.sh' } },
    { scripts: { configure: 'b.sh', start: 'a.sh' } },
    'reconfigure app; script a.sh changed; script b.sh changed',
    RESTARTED,
  ],
  [
    "start's script, which modify cannot apply",
    { roles: MODIFIES, scripts: { start: 'a.sh' } },
    { scripts: { start: 'b.sh' } },
    'reconfigure app; script a.sh changed; script b.sh changed',
    [...RESTARTED, 'modify app'],
  ],
])('an update of %s is applied, once', (_what, part, edit, said, expected) => {
  const next = { parts: { app: { host: 'one', ...part, ...edit } } };
  const change = towards(deployed({ parts: { app: { host: 'one', ...part } } }), next);
  expect(summary(change)).toEqual([said]);
  expect(labels(change).toSorted()).toEqual(expected.toSorted());
  expect(summary(towards(execute(change).model, next))).toEqual([]);
});

test('a mended install script replaces neither a node that holds data nor one that hosts it', () => {
  const version = (create: string): Design => ({
    parts: { dbms: { host: 'one', scripts: { create } }, db: { host: 'dbms', stateful: true, scripts: { create } } },
  });
  const change = towards(deployed(version('a.sh')), version('b.sh'));
  expect(summary(change)[1]).toMatch(/^record db; .*script b.sh changed, for its next creation$/);
  expect(labels(change)).toEqual([]);
  expect(summary(towards(execute(change).model, version('b.sh')))).toEqual([]);
});

test('nodes that only learn an address when they are made are made again when it changes', () => {
  const parts = {
    front: { host: 'three', needs: ['web'], roles: ONE_SHOT, inputs: { create: field('address', 'web') } },
    web: { host: 'two', needs: ['db'], roles: ONE_SHOT, inputs: { create: field('address', 'db') } },
    restartable: { host: 'two', needs: ['db'], inputs: { create: field('address', 'db') } },
    db: { host: 'one' },
  };
  const current = deployed({ parts });
  for (const node of current.nodes.values()) node.attributes.address = node.id;
  expect(summary(towards(current, { parts }))).toEqual([]);
  const created = labels(towards(current, { parts, placements: { db: 'west' } })).filter((one) =>
    one.startsWith('create'),
  );
  expect(created).toEqual(['create one', 'create db', 'create web', 'create front']);
});

test('a machine is replaced for a property that its location builds in, and for no other', () => {
  const design = { parts: { db: { host: 'one', stateful: true } } };
  const current = deployed(design);
  const release = releaseOf(design);
  release.topology.nodes[0]!.properties = { size: { type: { base: 'integer' }, value: literal(8) } };
  const on = (fixed: string[]) =>
    plan(current, targetModel({ release, settings: current.settings, current, fixedProperties: () => fixed }));
  expect(summary(on([]))).toEqual(['record one; property size: null -> 8']);
  expect(summary(on(['size']))).toEqual(['replace one; property size: null -> 8', 'replace db; it gets another host']);
  expect(losses(on(['size']))).toEqual(['db']);
});

test('a relationship of another type is made again', () => {
  const links: Role[] = ['add_target', 'remove_target'];
  const version = (linkType: string) => ({
    parts: { db: { host: 'one' }, web: { host: 'two', needs: ['db'], links, linkType } },
  });
  expect(labels(towards(deployed(version('Plain')), version('Secure')))).toEqual([
    'remove_target web>db',
    'add_target web>db',
  ]);
});

test.each<[string, Partial<Part>, string]>([
  [
    'reads the changed value',
    { inputs: { configure: field('revision', 'db') }, links: ['add_target'] },
    'configure web',
  ],
  ['is to be told', { links: ['target_changed'] }, 'target_changed web>db'],
])('after half an update, the next still reaches a node that %s', (_how, web, expected) => {
  const version = (revision: number): Design => ({
    parts: {
      db: { host: 'one', roles: MODIFIES, revision },
      web: { host: 'two', needs: ['db'], ...web },
      other: { host: 'three', revision },
    },
  });
  const half = runOnly(towards(deployed(version(1)), version(2)), /modify db|stop other/, 1);
  const rest = towards(half, version(2));
  expect(labels(rest)).toContain(expected);
  expect(labels(rest)).not.toContain('modify db');
  expect(labels(towards(execute(rest).model, version(2)))).toEqual([]);
});

test('a changed property wins over what a script once reported for it', () => {
  const version = (value: number): Design => ({
    parts: {
      db: { host: 'one', revision: value },
      web: { host: 'two', needs: ['db'], links: ['add_target'], inputs: { configure: field('revision', 'db') } },
    },
  });
  const current = deployed(version(1));
  current.nodes.get('db_0')!.attributes = { revision: 1, pid: 7 };
  const change = towards(current, version(2));
  expect(summary(change)).toContain('reconfigure web; input configure.value: 1 -> 2');
  expect(execute(change).model.nodes.get('db_0')?.attributes).toEqual({ pid: 7 });
});

test('what a drawn update leaves out is still to do', () => {
  const next = { parts: { app: { host: 'one', revision: 2 } } };
  const restarted = runOnly(towards(deployed({ parts: { app: { host: 'one' } } }), next), /stop|start/);
  expect(labels(towards(restarted, next))).toEqual(RESTARTED);
});

test("a frozen node's saved state is not dropped in passing", () => {
  const db: Part = { host: 'one', stateful: true, roles: [...LIFECYCLE, 'backup', 'restore'] };
  const running = deployed({ parts: { db } });
  const down = copyModel(running);
  for (const node of down.nodes.values()) node.state = 'deleted';
  const frozen = execute(plan(running, down, { saveState: true })).model;
  expect(losses(plan(frozen, down, { saveState: true }))).toEqual([]);
  expect(losses(towards(frozen, { parts: { db }, placements: { db: 'west' } }))).toEqual([]);
  expect(losses(towards(frozen, { parts: { renamed: db } }))).toEqual(['db']);
  expect(losses(towards(frozen, { parts: { db: { ...db, roles: LIFECYCLE } } }))).toEqual(['db']);
});
