import { Catalog } from '../../bpmn/catalog.js';
import type { PlanSource } from '../../bpmn/plan.js';
import { type Diagnostic, Diagnostics, Refusal } from '../../tosca/diagnostics.js';
import { bindPlans, type PlanHolder, planFinder, readPlanFile, runnablePlan, type SuppliedPlan } from '../plans.js';
import { withBuiltInChecks } from '../releases.js';

/** Like an absent file, a shipped plan that cannot be read matters only when it is to run. */
const UNREADABLE = new Set(['malformed-xml', 'not-bpmn']);

/** Adds the findings in the CSAR's own plans to `inside`, and returns those in `plan`. */
export async function planFindings(
  csar: PlanHolder,
  plan: SuppliedPlan | undefined,
  inputs: string[],
  inside: Diagnostics,
): Promise<Diagnostic[]> {
  const catalog = new Catalog([withBuiltInChecks(csar.topology)]);
  const check = async (source: PlanSource, given: string[], from?: SuppliedPlan): Promise<Diagnostic[]> => {
    const names = [...csar.topology.inputs.map(({ name }) => name), ...given];
    return (await bindPlans({ plan: source, called: {}, generated: false }, catalog, names, planFinder(csar, from)))
      .diagnostics;
  };
  for (const shipped of csar.topology.plans) {
    try {
      const source = await runnablePlan(csar, shipped, inside);
      const found = source
        ? await check(
            source,
            shipped.inputs.map(({ name }) => name),
          )
        : [];
      for (const one of found) inside.add(UNREADABLE.has(one.code) ? { ...one, severity: 'warning' } : one);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // An absent file is no fault of the definitions.
      for (const diagnostic of error.diagnostics) inside.add({ ...diagnostic, severity: 'warning' });
    }
  }
  const outside = new Diagnostics();
  try {
    return plan === undefined ? [] : await check(await readPlanFile(plan), inputs, plan);
  } catch (error) {
    outside.addRefusal(error);
    return outside.list;
  }
}
