import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Model, nodeTemplate, relationshipTemplate } from '../../src/model/model.js';
import type { PlanOptions } from '../../src/planning/changes.js';
import { plan } from '../../src/planning/plan.js';
import { deployed, designPairs, execute, nothing, outline, targetOf } from './world.js';

const RUNS = { seed: 20_270_102, numRuns: 300 };
const choices = fc.array(fc.nat(50), { minLength: 1, maxLength: 12 });
const strategies = fc.constantFrom<PlanOptions>(
  {},
  { strategy: 'stop-first', stopDependents: true },
  { strategy: 'start-first' },
);

test('running plan(a, b) on a ends in b, in any allowed order, with no node ever running without its host', () => {
  fc.assert(
    fc.property(designPairs, strategies, choices, ([first, second], options, order) => {
      const a = deployed(first);
      const b = targetOf(second, a);
      const { model, orphans } = execute(plan(a, b, options), order);
      expect(orphans).toEqual([]);
      expect(outline(model)).toEqual(outline(b));
      expect(plan(model, targetOf(second, model), options).steps).toEqual([]);
    }),
    RUNS,
  );
});

test('rolling back after a failure at any step returns to a', () => {
  fc.assert(
    fc.property(designPairs, strategies, choices, fc.nat(), ([first, second], options, order, failure) => {
      const a = deployed(first);
      const forward = plan(a, targetOf(second, a), options);
      const { model: broken } = execute(forward, order, failure % (forward.steps.length + 1));
      const { model, orphans, ran } = execute(plan(broken, a, { strategy: options.strategy }), order);
      expect(orphans).toEqual([]);
      expect(outline(model)).toEqual(outline(a));
      const stopped = ran
        .filter(({ role }) => role === 'stop')
        .map(({ instance }) => broken.nodes.get(instance)?.state);
      expect(stopped.filter((state) => state !== 'started' && state !== 'stopping')).toEqual([]);
    }),
    RUNS,
  );
});

test('planning again after a failure finishes the change, and so does taking everything down', () => {
  fc.assert(
    fc.property(designPairs, strategies, choices, fc.nat(), ([first, second], options, order, failure) => {
      const a = deployed(first);
      const forward = plan(a, targetOf(second, a), options);
      const { model: broken } = execute(forward, order, failure % (forward.steps.length + 1));
      const b = targetOf(second, broken);
      expect(outline(execute(plan(broken, b, options), order).model)).toEqual(outline(b));
      expect(outline(execute(plan(broken, nothing(broken)), order).model)).toEqual({ nodes: [], relationships: [] });
    }),
    RUNS,
  );
});

/** What differs between the models, and whatever stands on that or depends on it. */
function affected(a: Model, b: Model): Set<string> {
  const revision = (model: Model, id: string) => {
    const node = model.nodes.get(id);
    return node && JSON.stringify(nodeTemplate(model, node).properties);
  };
  const ids = new Set([...a.nodes.keys(), ...b.nodes.keys()].filter((id) => revision(a, id) !== revision(b, id)));
  const links = [a, b].flatMap((model) =>
    [...model.relationships.values()].map((link) => ({ ...link, kind: relationshipTemplate(model, link).kind })),
  );
  for (const { id, source } of links) if (!a.relationships.has(id) || !b.relationships.has(id)) ids.add(source);
  for (const id of ids) {
    for (const { source, target } of links) if (target === id) ids.add(source);
  }
  return ids;
}

test('a change touches no node outside the affected set', () => {
  fc.assert(
    fc.property(designPairs, strategies, ([first, second], options) => {
      const a = deployed(first);
      const b = targetOf(second, a);
      const allowed = affected(a, b);
      const owners = plan(a, b, options).steps.map(
        ({ instance }) => (a.relationships.get(instance) ?? b.relationships.get(instance))?.source ?? instance,
      );
      expect(owners.filter((id) => !allowed.has(id))).toEqual([]);
    }),
    RUNS,
  );
});

test('a plan has no edge that another implies, and is the same for the same input', () => {
  fc.assert(
    fc.property(designPairs, strategies, ([first, second], options) => {
      const a = deployed(first);
      const b = targetOf(second, a);
      const { steps } = plan(a, b, options);
      const ancestors = new Map<string, Set<string>>();
      for (const { id, after } of steps) {
        const implied = new Set(after.flatMap((one) => [...ancestors.get(one)!]));
        expect(after.filter((one) => implied.has(one))).toEqual([]);
        ancestors.set(id, new Set([...implied, ...after]));
      }
      expect(plan(a, b, options).steps).toEqual(steps);
    }),
    RUNS,
  );
});
