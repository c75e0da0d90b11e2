/** The plans that a CSAR or an application has: shipped in the CSAR, saved by users, or generated. */
import type { PlanSource } from '../bpmn/plan.js';
import { writePlan } from '../bpmn/write/write-plan.js';
import { type Model, releaseOf } from '../model/model.js';
import { plan as planChange } from '../planning/plan.js';
import { getApplication } from '../store/applications.js';
import type { FullRelease } from '../store/releases.js';
import { deleteSavedPlan, loadSavedPlans, putSavedPlan } from '../store/saved-plans.js';
import { now } from '../store/store.js';
import { type Diagnostic, Diagnostics, refusal, suggestion } from '../tosca/diagnostics.js';
import type { ShippedPlan } from '../tosca/topology.js';
import { openCatalogued } from './catalogue.js';
import { generatedPlans } from './changes/generated-plans.js';
import { namedPlan, type PlanHolder } from './plans.js';
import type { Platform } from './platform.js';
import { describeParameter, type TopologyView } from './reading/describe-topology.js';
import { generatePlan } from './reading/generate-plan.js';
import { planFindings } from './reading/plan-findings.js';
import { readModel } from './reading/read-model.js';

/** A CSAR of the catalogue, or the one that an application runs. */
export type Subject = { csar: string } | { application: string };

/** Of plans with one name, the first of these is meant. */
export type PlanOrigin = 'shipped' | 'saved' | 'generated';

export interface PlanEntry {
  name: string;
  origin: PlanOrigin;
  kind: ShippedPlan['kind'];
  /** Only `bpmn` can run. */
  language: string;
  /** Those that the CSAR declares for a shipped plan. */
  inputs?: TopologyView['inputs'];
  savedBy?: string;
  savedAt?: string;
}

/** A plan's content, with that of the plans which it may call, by name. */
export interface PostedPlan {
  xml: string;
  file?: string;
  called?: Record<string, PlanSource>;
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._-]{0,99}$/u;

export async function holderOf(
  platform: Platform,
  subject: Subject,
): Promise<PlanHolder & { name: string; model?: Model }> {
  if ('csar' in subject) return openCatalogued(platform, subject.csar);
  const model = await readModel(platform, await getApplication(platform.store, subject.application));
  return { ...(releaseOf(model) as FullRelease), model };
}

async function plansOf(
  platform: Platform,
  subject: Subject,
): Promise<{ entry: PlanEntry; read: () => Promise<string> | string }[]> {
  const holder = await holderOf(platform, subject);
  const { topology, model } = holder;
  const generated = (name: string, kind: PlanEntry['kind'], read: () => Promise<string>) => ({
    entry: { name, origin: 'generated' as const, kind, language: 'bpmn' },
    read,
  });
  return [
    ...topology.plans.map(({ name, kind, language, inputs }) => ({
      entry: { name, origin: 'shipped' as const, kind, language, inputs: inputs.map((one) => describeParameter(one)) },
      read: async () => (await namedPlan(holder, name))!.xml,
    })),
    ...(await loadSavedPlans(platform.store, holder.name)).map(({ xml, ...saved }) => ({
      entry: { ...saved, origin: 'saved' as const, kind: 'management' as const, language: 'bpmn' },
      read: () => xml,
    })),
    ...(['build', 'termination'] as const).map((kind) =>
      generated(kind, kind, async () => (await generatePlan(topology, { terminate: kind === 'termination' })).xml),
    ),
    ...[...(model ? generatedPlans(model) : [])].map(([name, intend]) =>
      generated(name, 'management', () => {
        const { steps, current, target, options, title } = intend();
        return writePlan(steps ?? planChange(current, target, options, title));
      }),
    ),
  ];
}

export async function listPlans(platform: Platform, subject: Subject): Promise<PlanEntry[]> {
  return (await plansOf(platform, subject)).map(({ entry }) => entry);
}

export async function readPlan(
  platform: Platform,
  subject: Subject,
  name: string,
  { origin }: { origin?: PlanOrigin } = {},
): Promise<PlanEntry & { xml: string }> {
  const plans = (await plansOf(platform, subject)).filter(({ entry }) => (origin ?? entry.origin) === entry.origin);
  const found = plans.find(({ entry }) => entry.name === name);
  if (found) return { ...found.entry, xml: await found.read() };
  const names = plans.map(({ entry }) => entry.name);
  throw refusal('unknown-plan', `There is no plan "${name}".${suggestion(name, names)}`);
}

/** A posted plan, ready to run: it may also call the saved plans. */
export async function withSavedPlans(
  platform: Platform,
  csarName: string,
  { xml, file = 'plan.bpmn', called }: PostedPlan,
): Promise<Required<PostedPlan>> {
  const saved = await loadSavedPlans(platform.store, csarName);
  const sources = saved.map((plan): [string, PlanSource] => [plan.name, { file: `${plan.name}.bpmn`, xml: plan.xml }]);
  return { xml, file, called: { ...Object.fromEntries(sources), ...called } };
}

/** `inputs` are the names that the plan will be given. */
export async function checkPlan(
  platform: Platform,
  subject: Subject,
  plan: PostedPlan,
  inputs: string[] = [],
): Promise<Diagnostic[]> {
  const holder = await holderOf(platform, subject);
  return planFindings(holder, await withSavedPlans(platform, holder.name, plan), inputs, new Diagnostics());
}

/** Keeps a plan for every version of the CSAR. One with errors is kept too, as work in progress. */
export async function savePlan(platform: Platform, subject: Subject, name: string, xml: string): Promise<void> {
  if (!NAME.test(name)) {
    throw refusal('bad-name', `"${name}" cannot name a plan. Use up to 100 letters, digits, spaces, dots and dashes.`);
  }
  const holder = await holderOf(platform, subject);
  if (holder.topology.plans.some((plan) => plan.name === name)) {
    throw refusal('name-taken', `The CSAR ships a plan "${name}". Save this one under another name.`);
  }
  await putSavedPlan(platform.store, holder.name, { name, xml, savedBy: platform.user, savedAt: now() });
}

export async function deletePlan(platform: Platform, subject: Subject, name: string): Promise<void> {
  if (await deleteSavedPlan(platform.store, (await holderOf(platform, subject)).name, name)) return;
  throw refusal('unknown-plan', `There is no saved plan "${name}".`);
}
