import type { PlanSource } from '../../bpmn/plan.js';
import { emptyModel, type Model, releaseOf } from '../../model/model.js';
import { allSplits, labelledSplits, type Split, splitsNamed } from '../../model/splits.js';
import { targetModel } from '../../model/target.js';
import { plan } from '../../planning/plan.js';
import type { StepGraph } from '../../planning/step-graph.js';
import type { Diagnostics } from '../../tosca/diagnostics.js';
import type { Topology } from '../../tosca/topology.js';
import { namedPlan, type PlanHolder, shippedPlan } from '../plans.js';

export const FOLDER = 'Plans/splits';
const PREFIX = 'split-';

/** The name of a split's partial plan, which is also that of its file. */
export function planNameOf({ name }: Split): string {
  return `${PREFIX}${name.replace(/[^\p{L}\p{N}_.-]/gu, '_')}`;
}

export function splitOfPlan(topology: Topology, name: string): Split | undefined {
  return name.startsWith(PREFIX) ? allSplits(topology).find((split) => planNameOf(split) === name) : undefined;
}

/** What `Settings.splits` is when these splits are deployed. */
export function deployedSplits(topology: Topology, names: string[] = []): string[] | undefined {
  if (names.length === 0) return undefined;
  const splits = splitsNamed(topology, names);
  return splits.length < labelledSplits(topology).length ? splits.map(({ name }) => name) : undefined;
}

async function shippedPartialPlan(csar: PlanHolder, names: string[]): Promise<PlanSource | undefined> {
  const [split, other] = splitsNamed(csar.topology, names);
  return split && !other ? namedPlan(csar, planNameOf(split)) : undefined;
}

/**
 * The shipped plan that builds a new application: the build plan, or the partial plan of its one split. The plans
 * that `split` wrote know no locations, so they give way where a placement calls for other steps.
 */
export async function shippedFirstPlan(
  csar: PlanHolder,
  target: Model,
  diagnostics: Diagnostics,
): Promise<PlanSource | undefined> {
  const { splits } = target.settings;
  const source = await (splits ? shippedPartialPlan(csar, splits) : shippedPlan(csar, 'build', diagnostics));
  if (!source?.file.startsWith(`${FOLDER}/`)) return source;
  const release = releaseOf(target);
  const unplaced = targetModel({ release, settings: { placements: {}, counts: {}, splits } });
  const [asDeclared, needed] = [unplaced, target].map((model) => outline(plan(emptyModel(release), model)));
  if (asDeclared === needed) return source;
  diagnostics.warning(
    'plan-not-used',
    `These locations need other steps than ${source.file} has, so a generated plan runs.`,
  );
  return undefined;
}

/** The same for two plans with the same tasks in the same order. */
export function outline({ steps }: StepGraph): string {
  return steps
    .map(({ id, ref, after }) => JSON.stringify([id, ref, after.toSorted()]))
    .toSorted()
    .join('\n');
}
