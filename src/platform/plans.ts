import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Catalog } from '../bpmn/catalog.js';
import type { BoundPlan, PlanSource } from '../bpmn/plan.js';
import { planXml, preparePlan } from '../bpmn/prepare-plan.js';
import { type Model, releaseOf } from '../model/model.js';
import { type Diagnostic, type Diagnostics, messageOf, refusal } from '../tosca/diagnostics.js';
import type { CsarFiles } from '../tosca/files.js';
import type { Parameter, ShippedPlan, Topology } from '../tosca/topology.js';
import { own } from '../tosca/value.js';

/** A plan that the user supplies: a path, or its content with the plans that it calls. */
export type SuppliedPlan = string | (PlanSource & { called?: Record<string, PlanSource> });

/** BPMN cannot hold the constraints and data types of a workflow's inputs, so they travel beside it. */
type DeclaredSource = PlanSource & { inputs?: Parameter[] };

export interface PlanHolder {
  topology: Topology;
  files: CsarFiles;
}

export async function readPlanFile(plan: SuppliedPlan): Promise<PlanSource> {
  if (typeof plan !== 'string') return { file: plan.file, xml: plan.xml };
  const xml = await readFile(plan, 'utf8').catch((cause: unknown) => {
    throw refusal('unreadable-plan', `The plan cannot be read: ${messageOf(cause)}`, { file: plan }, { cause });
  });
  return { file: plan, xml };
}

/** The build or termination plan that replaces the generated one, if the CSAR ships one that can run. */
export async function shippedPlan(
  holder: PlanHolder,
  kind: ShippedPlan['kind'],
  diagnostics: Diagnostics,
): Promise<PlanSource | undefined> {
  for (const plan of holder.topology.plans.filter((candidate) => candidate.kind === kind)) {
    const source = await runnablePlan(holder, plan, diagnostics);
    if (source) return source;
  }
  return undefined;
}

/** Warns of a plan in a language that cannot run. */
export async function runnablePlan(
  { files }: PlanHolder,
  plan: ShippedPlan,
  diagnostics: Diagnostics,
): Promise<PlanSource | undefined> {
  const source = plan.language === 'bpmn' ? await sourceOf(files, plan) : undefined;
  const language = source && /scriptFormat=["']groovy/i.test(source.xml) ? 'Groovy' : plan.language;
  if (language === 'bpmn') return source;
  const instead = plan.kind === 'management' ? 'Draw it in BPMN.' : `The generated ${plan.kind} plan is used instead.`;
  diagnostics.warning(
    'unsupported-plan-language',
    `The plan "${plan.name}" is written in ${language}, which cannot run here. ${instead}`,
    plan.at,
  );
  return undefined;
}

export async function namedPlan({ topology, files }: PlanHolder, name: string): Promise<PlanSource | undefined> {
  const plan = topology.plans.find((candidate) => candidate.name === name);
  return plan && sourceOf(files, plan);
}

async function sourceOf(files: CsarFiles, plan: ShippedPlan): Promise<DeclaredSource> {
  if (!plan.workflow) return planXml(files, plan);
  const { workflowPlan } = await import('../bpmn/workflows/workflow-plan.js');
  return { file: `${plan.file} (workflow ${plan.name})`, xml: workflowPlan(plan, plan.workflow), inputs: plan.inputs };
}

/** A called plan is one of the CSAR, else `NAME.bpmn` beside a plan that the user gave as a file. */
export function planFinder(holder: PlanHolder, plan?: SuppliedPlan): (name: string) => Promise<PlanSource | undefined> {
  return async (name) => {
    const shipped = await namedPlan(holder, name);
    if (shipped || plan === undefined || /[/\\]/.test(name)) return shipped;
    if (typeof plan !== 'string') return own(plan.called, name.replace(/\.bpmn$/, ''));
    return readPlanFile(join(dirname(plan), name.replace(/(\.bpmn)?$/, '.bpmn'))).catch(() => undefined);
  };
}

export function catalogOf(...models: Model[]): Catalog {
  const last = models.at(-1);
  const all = models.flatMap(({ releases }) => [...releases.values()]);
  const releases = last ? [...all.filter(({ id }) => id !== last.release), releaseOf(last)] : [];
  return new Catalog([...new Set(releases.map(({ topology }) => topology))]);
}

export interface PlanSet {
  plan: DeclaredSource;
  called: Record<string, PlanSource>;
  generated: boolean;
}

/** Binds a plan, and notes in `called` each plan that `find` supplied, so that it can be bound again without. */
export async function bindPlans(
  { plan, called, generated }: PlanSet,
  catalog: Catalog,
  givenInputs: string[],
  find?: (name: string) => Promise<PlanSource | undefined>,
): Promise<{ plan?: BoundPlan; diagnostics: Diagnostic[] }> {
  const findPlan = async (name: string): Promise<PlanSource | undefined> => {
    const source = own(called, name) ?? (await find?.(name));
    if (source) called[name] = source;
    return source;
  };
  const prepared = await preparePlan(plan, { catalog, givenInputs, generated, findPlan });
  if (prepared.plan && plan.inputs) prepared.plan.inputs = plan.inputs;
  return prepared;
}

/** Stands for the state that a plan was generated from. It changes with any instance, state or release. */
export function basisOfModel({ nodes, relationships }: Model): string | undefined {
  if (nodes.size === 0) return undefined;
  const hash = createHash('sha256');
  for (const { id, state, release } of nodes.values()) hash.update(JSON.stringify([id, state, release]));
  for (const { id, progress } of relationships.values()) hash.update(JSON.stringify([id, progress]));
  return hash.digest('hex').slice(0, 16);
}
