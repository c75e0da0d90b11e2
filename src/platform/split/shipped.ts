import type { PlanSource } from '../../bpmn/plan.js';
import { labelledSplits, type Split, splitsNamed } from '../../model/splits.js';
import type { Topology } from '../../tosca/topology.js';
import { namedPlan, type PlanHolder } from '../plans.js';

/** The name of a split's partial plan, which is also that of its file. */
export function planNameOf({ name }: Split): string {
  return `split-${name.replace(/[^\p{L}\p{N}_.-]/gu, '_')}`;
}

/** What `Settings.splits` is when these splits are deployed. */
export function deployedSplits(topology: Topology, names: string[] = []): string[] | undefined {
  if (names.length === 0) return undefined;
  const splits = splitsNamed(topology, names);
  return splits.length < labelledSplits(topology).length ? splits.map(({ name }) => name) : undefined;
}

/** The partial plan that the CSAR ships, if an application begins with just one split. */
export async function shippedPartialPlan(csar: PlanHolder, names: string[]): Promise<PlanSource | undefined> {
  const [split, other] = splitsNamed(csar.topology, names);
  return split && !other ? namedPlan(csar, planNameOf(split)) : undefined;
}
