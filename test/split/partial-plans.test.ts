import fc from 'fast-check';
import { expect, test } from 'vitest';
import { emptyModel } from '../../src/model/model.js';
import { labelledSplits } from '../../src/model/splits.js';
import { targetModel } from '../../src/model/target.js';
import { plan } from '../../src/planning/plan.js';
import { orchestrate } from '../../src/planning/split/orchestrate.js';
import { partialPlanner } from '../../src/planning/split/partial-plans.js';
import { Refusal } from '../../src/tosca/diagnostics.js';
import { designPairs, execute, outline, releaseOf } from '../planning/world.js';

function labelled(design, labels: Record<string, string | undefined>) {
  const release = releaseOf(design);
  for (const node of release.topology.nodes) {
    const name = labels[node.name];
    if (name) node.label = { name };
  }
  return release;
}

function ordered({ topology }) {
  const planner = partialPlanner(topology);
  const plans = new Map(labelledSplits(topology).map((split) => [split, planner(split)]));
  return orchestrate(plans).map((entry) => ({ ...entry, steps: plans.get(entry.split).steps }));
}

const ids = (steps) => steps.map(({ id }) => id).toSorted();

test('the partial plans share out the steps of the build, and one by one they end in the whole application', () => {
  const label = fc.constantFrom('x', 'y', 'z', undefined, undefined);
  let severalSplits = 0;
  fc.assert(
    fc.property(designPairs, fc.record({ a: label, b: label, c: label, d: label, vm1: label }), ([design], labels) => {
      const release = labelled(design, labels);
      let order;
      try {
        order = ordered(release);
      } catch (error) {
        const code = error instanceof Refusal && error.diagnostics[0].code;
        if (code === 'circular-splits' || code === 'label-contradicts-hosting') return;
        throw error;
      }
      if (order.length > 1) severalSplits++;
      let model = emptyModel(release);
      const whole = targetModel({ release, settings: model.settings });
      expect(ids(order.flatMap(({ steps }) => steps))).toEqual(ids(plan(model, whole).steps));
      const splits = [];
      for (const { split, steps } of order) {
        splits.push(split.name);
        const next = plan(model, targetModel({ release, settings: { ...model.settings, splits }, current: model }));
        expect(ids(next.steps)).toEqual(ids(steps));
        model = execute(next).model;
      }
      expect(outline(model)).toEqual(outline(whole));
      expect(plan(model, whole).steps).toEqual([]);
    }),
    { seed: 20_270_102, numRuns: 400 },
  );
  expect(severalSplits).toBeGreaterThan(50);
});

test('splits that stop their boundary node to connect it take turns', () => {
  const client = (host) => ({ host, connects: ['db'], links: ['add_source'] });
  const parts = { db: { host: 'vm0' }, one: client('vm1'), two: client('vm2') };
  const release = labelled({ parts }, { db: 'data', one: 'one', two: 'two' });
  expect(ordered(release).map(({ after }) => after)).toEqual([[], ['data'], ['data']]);
  for (const operation of release.topology.relationships.flatMap(({ operations }) => operations)) {
    operation.interrupts = true;
  }
  expect(ordered(release).map(({ after }) => after)).toEqual([[], ['data'], ['one']]);
});
