import { expect, test } from 'vitest';
import type { Model } from '../../src/model/model.js';
import type { PlanOptions } from '../../src/planning/changes.js';
import { dataLosses } from '../../src/planning/data-loss.js';
import { type Plan, plan } from '../../src/planning/plan.js';
import type { Role } from '../../src/tosca/topology.js';
import { type Design, deployed, execute, LIFECYCLE, nothing, targetOf } from './world.js';

const TOLD: Role[] = ['add_target', 'remove_target'];
const HANDS_OVER: Role[] = [...LIFECYCLE, 'backup', 'restore'];

function change(from: Design, to: Design, options?: PlanOptions): Plan {
  const current = deployed(from);
  return plan(current, targetOf(to, current), options);
}

function build(design: Design): Plan {
  const target = targetOf(design);
  return plan(nothing(target), target);
}

const labels = ({ steps }: Plan) => steps.map(({ label }) => label);

/** Each step has to wait for the one before, in whatever order the plan is run. */
function expectChain({ steps }: Plan, ...chain: string[]): void {
  const ancestors = new Map<string, Set<string>>();
  const byId = new Map(steps.map((step) => [step.id, step.label]));
  for (const { label, after } of steps) {
    const direct = after.map((id) => byId.get(id)!);
    ancestors.set(label, new Set(direct.flatMap((one) => [one, ...ancestors.get(one)!])));
  }
  for (const [index, label] of chain.slice(1).entries())
    expect([...(ancestors.get(label) ?? [])], label).toContain(chain[index]);
}

function losses(result: Plan, discard: string[] = []): string[] {
  return dataLosses(result.changes, { protects: () => true, discard: new Set(discard) }).map(({ node }) => node.name);
}

test("a build follows the standard's order, and a termination reverses it", () => {
  const links: Role[] = [
    'pre_configure_source',
    'pre_configure_target',
    'post_configure_source',
    'post_configure_target',
    'add_source',
    'remove_source',
    ...TOLD,
  ];
  const design = { parts: { db: { host: 'one' }, web: { host: 'two', needs: ['db'], links } } };
  const up = build(design);
  expectChain(
    up,
    'create one',
    'create db',
    'pre_configure_target web>db',
    'configure db',
    'post_configure_target web>db',
    'start db',
  );
  expectChain(
    up,
    'start db',
    'create web',
    'pre_configure_source web>db',
    'configure web',
    'post_configure_source web>db',
    'start web',
    'add_target web>db',
  );
  expectChain(up, 'start web', 'add_source web>db');
  expect(up.steps.find(({ label }) => label === 'add_source web>db')?.row).toBe('one');
  expect(up.steps.find(({ label }) => label === 'create two')?.after).toEqual([]);

  const running = deployed(design);
  expectChain(
    plan(running, nothing(running)),
    'remove_target web>db',
    'stop web',
    'delete web',
    'remove_source web>db',
    'stop db',
    'delete db',
    'delete one',
  );
});

test('order passes through a node that has no scripts, and that node gets no step', () => {
  const result = build({
    parts: {
      db: { host: 'one' },
      mid: { host: 'one', needs: ['db'], roles: [] },
      web: { host: 'one', needs: ['mid'] },
    },
  });
  expect(labels(result).filter((label) => label.endsWith('mid'))).toEqual([]);
  expectChain(result, 'start db', 'create web');
});

test('connections may form a cycle, and are made once both ends run', () => {
  const result = build({
    parts: { a: { host: 'one', connects: ['b'], links: TOLD }, b: { host: 'two', connects: ['a'], links: TOLD } },
  });
  for (const end of ['a', 'b'])
    for (const link of ['a>b', 'b>a']) expectChain(result, `start ${end}`, `add_target ${link}`);
});

test('an ordering rule holds in the build and in every later plan', () => {
  const parts = {
    keeper: { host: 'one' },
    master: { host: 'two', needs: ['keeper'], links: ['pre_configure_source' as const] },
  };
  const design: Design = { parts, rules: [{ first: 'configure', next: 'pre_configure_source' }] };
  expectChain(build(design), 'configure master', 'pre_configure_source master>keeper', 'start master');
  expectChain(
    change(design, { ...design, counts: { two: 2 } }),
    'configure master[1]',
    'pre_configure_source master>keeper[1-0]',
    'start master[1]',
  );
  expect(() => build({ parts, rules: [{ first: 'start', next: 'create' }] })).toThrow(/contradict/);
  expect(() => build({ parts, rules: [{ first: 'start', next: 'stop' }] })).toThrow(/cannot be ordered/);
});

test.each<[string, Role[], Role[], string[]]>([
  [
    'modify, and target_changed',
    [...LIFECYCLE, 'modify'],
    ['target_changed', ...TOLD],
    ['modify db', 'target_changed web>db'],
  ],
  [
    'reconnecting',
    LIFECYCLE,
    TOLD,
    ['remove_target web>db', 'stop db', 'configure db', 'start db', 'add_target web>db'],
  ],
  ['restarting what cannot be told', LIFECYCLE, [], ['stop web', 'stop db', 'configure db', 'start db', 'start web']],
])('a changed property is applied in place, by %s', (_how, roles, links, expected) => {
  const version = (revision: number) => ({
    parts: { db: { host: 'one', roles, revision }, web: { host: 'two', needs: ['db'], links }, other: { host: 'one' } },
  });
  const result = change(version(1), version(2));
  expect(labels(result).toSorted()).toEqual(expected.toSorted());
  expectChain(result, ...expected);
});

test('a node that is replaced on its machine goes first, with what it hosts', () => {
  const version = (type: string) => ({ parts: { server: { host: 'one', type }, site: { host: 'server' } } });
  const result = change(version('Old'), version('New'), { strategy: 'start-first' });
  expectChain(result, 'delete site[0g0]', 'delete server[0g0]', 'create server[0g1]', 'create site[0g1]');
  expect(labels(result).filter((label) => label.endsWith('one'))).toEqual([]);
});

test('a host stays for those that do not move, and is used again on the way back', () => {
  const parts = { server: { host: 'one' }, shop: { host: 'server' }, blog: { host: 'server' } };
  const moved = change({ parts }, { parts, placements: { shop: 'west' } });
  expect(
    labels(moved)
      .filter((label) => /^(create|delete)/.test(label))
      .toSorted(),
  ).toEqual(['create one[1]', 'create server[1]', 'create shop[0g1]', 'delete shop[0g0]']);
  const { model } = execute(moved);
  expect(labels(plan(model, targetOf({ parts }, model))).filter((label) => label.startsWith('create'))).toEqual([
    'create shop[0g2]',
  ]);
});

test.each<PlanOptions>([{ strategy: 'start-first' }, { strategy: 'stop-first', stopDependents: true }])(
  'state is handed over with the writers stopped, and the old copy goes only after the restore ($strategy)',
  (options) => {
    const parts = {
      db: { host: 'one', roles: HANDS_OVER, stateful: true },
      web: { host: 'two', needs: ['db'], links: TOLD },
    };
    const result = change({ parts }, { parts, placements: { db: 'west' } }, options);
    expectChain(result, 'start db[0g1]', 'stop web', 'backup db[0g0]', 'restore db[0g1]', 'start web');
    expectChain(result, 'restore db[0g1]', 'stop db[0g0]', 'delete db[0g0]', 'delete one[0g0]');
    expect(losses(result)).toEqual([]);
  },
);

test('nothing lets go of a writer before the copy that takes over runs', () => {
  const parts = {
    db: { host: 'one', roles: HANDS_OVER, stateful: true },
    web: { host: 'two', needs: ['db'], links: TOLD },
    plugin: { host: 'web' },
    front: { host: 'three', needs: ['web'], links: TOLD },
  };
  const result = change({ parts }, { parts, placements: { db: 'west' } }, { strategy: 'start-first' });
  expectChain(result, 'start db[0g1]', 'remove_target front>web', 'stop web');
  expectChain(result, 'start db[0g1]', 'stop plugin', 'stop web');
});

test('a writer that moves too is stopped before the backup', () => {
  const parts = {
    db: { host: 'one', roles: HANDS_OVER, stateful: true },
    web: { host: 'two', needs: ['db'], links: TOLD },
    front: { host: 'three', needs: ['web'], links: TOLD },
  };
  const result = change({ parts }, { parts, placements: { db: 'west', web: 'west' } }, { strategy: 'start-first' });
  expectChain(
    result,
    'stop web[0g0]',
    'backup db[0g0]',
    'restore db[0g1]',
    'start web[0g1]',
    'add_target front>web[0-0g1]',
  );
});

test('rolling back after the switch hands the newer data back', () => {
  const parts = {
    db: { host: 'one', roles: HANDS_OVER, stateful: true },
    web: { host: 'two', needs: ['db'], links: TOLD },
  };
  const forward = change({ parts }, { parts, placements: { db: 'west' } }, { strategy: 'start-first' });
  const before: Model = forward.changes.current;
  const steps = forward.steps.filter(({ label }) => !/^(stop|delete) .*0g0/.test(label));
  const switched = execute({ ...forward, steps }, [], steps.length - 1).model;
  const back = plan(switched, before, { strategy: 'start-first' });
  expectChain(back, 'stop web', 'backup db[0g1]', 'restore db[0g0]', 'delete db[0g1]');
});

test('deleting a stateful node is a loss, unless its data is given up', () => {
  const db = { host: 'one', stateful: true };
  const moved = change({ parts: { db } }, { parts: { db }, placements: { db: 'west' } });
  expect(losses(moved)).toEqual(['db']);
  expect(losses(moved, ['db'])).toEqual([]);
  expect(losses(moved, ['one'])).toEqual([]);
  const canHandOver = { parts: { db: { ...db, roles: HANDS_OVER } } };
  expect(losses(change({ ...canHandOver, counts: { one: 2 } }, canHandOver))).toEqual(['db']);
});

test('a chain of 5,000 dependencies is planned without recursion', () => {
  const parts = Object.fromEntries(
    Array.from({ length: 5000 }, (_, index) => [
      `n${index}`,
      { host: 'one', needs: index > 0 ? [`n${index - 1}`] : [] },
    ]),
  );
  const { steps } = build({ parts });
  expect(steps).toHaveLength(15_001);
  expect(steps.filter(({ after }) => after.length !== 1)).toHaveLength(1);
});
