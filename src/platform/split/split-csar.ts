import { isDeepStrictEqual } from 'node:util';
import { allSplits, type Split } from '../../model/splits.js';
import { orchestrate } from '../../planning/split/orchestrate.js';
import { partialPlanner } from '../../planning/split/partial-plans.js';
import { type NewPlan, writeCsar } from '../../tosca/archive/write-csar.js';
import { groupBy } from '../../tosca/collections.js';
import { type Diagnostic, Diagnostics, hasErrors, Refusal, refusal } from '../../tosca/diagnostics.js';
import { type Csar, readCsar } from '../../tosca/read-csar.js';
import type { Topology } from '../../tosca/topology.js';
import { runnablePlan } from '../plans.js';
import { readTopology } from '../reading/generate-plan.js';
import { validate } from '../reading/validate.js';
import { PARENT_PLAN, parametersOf, parentPlanXml, partialPlanXml } from './plan-files.js';
import { FOLDER, planNameOf } from './shipped.js';

/** One run reads 100 plan files, and the parent is one. */
const MOST_SPLITS = 99;

export interface SplitDefinition {
  name: string;
  kind: Split['kind'];
  /** The name of its partial plan. */
  plan: string;
  nodes: string[];
  relationships: string[];
  boundary: string[];
  /** The splits that the parent plan runs directly before it. The parent runs no region. */
  after: string[];
  inputs: { name: string; required: boolean }[];
  outputs: string[];
  steps: number;
}

export interface Splitting {
  splits: SplitDefinition[];
  /** By node: the split that provisions it, and that split's plan. */
  orchestrationMap: Record<string, { split: string; plan: string }>;
  warnings: Diagnostic[];
}

/** Derives a CSAR's splits. With `output`, a new folder or zip, it writes the CSAR there with their plans. */
export async function splitCsar(path: string, output?: string): Promise<Splitting> {
  const { csar, diagnostics: warnings } = await readCsar(path);
  try {
    if (!csar || hasErrors(warnings)) throw new Refusal(warnings);
    const { plans, ...result } = await derive(csar).catch((error: unknown) => {
      throw error instanceof Refusal ? new Refusal([...warnings, ...csar.locate(error.diagnostics)]) : error;
    });
    if (output !== undefined) {
      const files = { [`${FOLDER}/splits.json`]: `${JSON.stringify(result, undefined, 2)}\n` };
      await writeCsar({ path, csar, plans, files }, output, (written) => verify(csar.topology, written, path));
    }
    return { ...result, warnings };
  } finally {
    csar?.close();
  }
}

async function derive(csar: Csar): Promise<Omit<Splitting, 'warnings'> & { plans: NewPlan[] }> {
  const { topology } = csar;
  const all = allSplits(topology);
  refuseUnlessWritable(all);
  const planner = partialPlanner(topology);
  const graphs = new Map(all.map((split) => [split, planner(split)]));
  const order = orchestrate(new Map([...graphs].filter(([{ kind }]) => kind === 'label')));
  const regions = all.filter(({ kind }) => kind === 'region').map((split) => ({ split, after: [] }));

  const file = (name: string): string => `${FOLDER}/${name}.bpmn`;
  const plans: NewPlan[] = [
    { name: PARENT_PLAN, kind: 'build', file: file('parent'), xml: await parentPlanXml(order) },
  ];
  const splits: SplitDefinition[] = [];
  for (const { split, after } of [...order, ...regions]) {
    const [plan, graph] = [planNameOf(split), graphs.get(split)!];
    const { inputs, outputs } = parametersOf(topology, split);
    const needed = split.inputs
      .filter((input) => input.required && input.default === undefined)
      .map(({ name }) => name);
    plans.push({ name: plan, kind: 'management', file: file(plan), xml: await partialPlanXml(topology, split, graph) });
    splits.push({
      name: split.name,
      kind: split.kind,
      plan,
      nodes: split.nodes.map(({ name }) => name),
      relationships: split.relationships.map(({ name }) => name),
      boundary: split.boundary,
      after,
      inputs: Object.entries(inputs).map(([name, { required = false }]) => ({
        name,
        required: required || needed.includes(name),
      })),
      outputs: Object.keys(outputs),
      steps: graph.steps.length,
    });
  }
  await refuseRivals(csar, plans);
  const map = splits.flatMap(({ name, kind, plan, nodes }) =>
    kind === 'label' ? nodes.map((node) => [node, { split: name, plan }] as const) : [],
  );
  return { splits, orchestrationMap: Object.fromEntries(map), plans };
}

function refuseUnlessWritable(splits: Split[]): void {
  if (splits.length === 0) {
    const remedy = "Add policies of the type topoplan.policies.Split, or set Winery's target labels.";
    throw refusal('no-splits', `No node has a target label, and there is no scaling plan. ${remedy}`);
  }
  if (splits.filter(({ kind }) => kind === 'label').length > MOST_SPLITS) {
    throw refusal('too-many-plans', `One plan can call ${MOST_SPLITS} partial plans at most. Use fewer labels.`);
  }
  for (const [one, other] of groupBy(splits, (split) => planNameOf(split).toLowerCase()).values()) {
    if (!one || !other) continue;
    throw refusal('duplicate-name', `The splits "${one.name}" and "${other.name}" would share a plan. Rename one.`);
  }
}

/** No plan of the user's is replaced or hidden, and none from an earlier splitting is left to mislead. */
async function refuseRivals(csar: Csar, plans: NewPlan[]): Promise<void> {
  const diagnostics = new Diagnostics();
  for (const shipped of csar.topology.plans) {
    const { name, kind, file, at } = shipped;
    if (plans.some((plan) => plan.name === name && plan.file === file)) continue;
    const builds = kind === 'build' && (await runnablePlan(csar, shipped, new Diagnostics()));
    if (file.startsWith(`${FOLDER}/`)) {
      diagnostics.error('plan-in-the-way', `The plan "${name}" is of a split that is gone. Remove it.`, at);
    } else if (builds || plans.some((plan) => plan.name === name)) {
      const message = `A generated plan would take the place of "${name}". Remove it, or make it a management plan of another name.`;
      diagnostics.error('plan-in-the-way', message, at);
    }
  }
  diagnostics.throwIfErrors();
}

/** The result has to be valid, and to mean what its source does. */
async function verify(source: Topology, written: string, path: string): Promise<void> {
  const meaning = ({ name: _name, plans: _plans, ...rest }: Topology): unknown =>
    JSON.parse(JSON.stringify(rest, (key, value: unknown) => (key === 'at' ? undefined : value)));
  const [problem] = (await validate(written, { inputs: [] })).diagnostics.filter(
    ({ severity }) => severity === 'error',
  );
  if (!problem && isDeepStrictEqual(meaning(source), meaning((await readTopology(written)).topology))) return;
  const cause = problem
    ? `would not be valid: ${problem.message}`
    : 'would differ from it. Give it as a folder that holds all its files.';
  throw refusal('not-splittable', `Nothing was written, because this CSAR with its plans added ${cause}`, {
    file: path,
  });
}
