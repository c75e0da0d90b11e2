import { createHash } from 'node:crypto';
import type { BoundPlan } from '../../bpmn/plan.js';
import { basisOf, writePlan } from '../../bpmn/write/write-plan.js';
import type { Locations } from '../../locations/locations.js';
import { type Model, releaseOf } from '../../model/model.js';
import type { Secrets } from '../../model/secrets.js';
import { type Plan, plan as planSteps } from '../../planning/plan.js';
import { snapshotOf } from '../../store/applications.js';
import type { FullRelease } from '../../store/releases.js';
import { type Diagnostic, Diagnostics, hasErrors, Refusal } from '../../tosca/diagnostics.js';
import type { Parameter } from '../../tosca/topology.js';
import type { Values } from '../../tosca/value.js';
import { completeInputs, givenNames, reportUnknownInputs, typedInputs } from '../inputs.js';
import { basisOfModel, bindPlans, catalogOf, planFinder, readPlanFile } from '../plans.js';
import type { Platform } from '../platform.js';
import { isChange, type RunPart } from '../runs/run.js';
import { secretsOf } from '../secrets-of.js';
import { checkData } from './check-data.js';
import { checkDestinations, tryDestinations } from './destinations.js';
import { inspect, tasksOf } from './inspect.js';
import type { ChangeRequest, Intent } from './intent.js';
import { describeChanges, type Preview } from './preview.js';

/** An intent that has a plan, and that nothing stands in the way of. */
export interface Draft {
  intent: Intent;
  part: RunPart;
  bound: BoundPlan;
  preview: Omit<Preview, 'application'>;
}

const MOST_NAMED = 8;

/** Plans an intent and checks it. Refuses with all problems at once, those already in `diagnostics` among them. */
export async function draft(
  platform: Platform,
  intent: Intent,
  request: ChangeRequest,
  diagnostics = new Diagnostics(),
): Promise<Draft> {
  const { kind, title, current, target, options = {}, csar } = intent;
  const generated = isChange(kind) ? planSteps(current, target, options, title) : undefined;
  let locations: Promise<Locations> | undefined;
  const locationsNow = (): Promise<Locations> => (locations ??= platform.locations());
  if (generated) await checkDestinations(generated.changes, await locationsNow(), diagnostics);

  const source = request.plan === undefined ? intent.source : await readPlanFile(request.plan);
  const graph = source ? undefined : (intent.steps ?? generated);
  const basis = basisFor(current, generated);
  const plan = source ?? { file: `${kind}.bpmn`, xml: await writePlan(graph ?? { name: title, steps: [] }, { basis }) };
  const plans = { plan, called: {}, generated: !source };
  const catalog = catalogOf(current, target);
  const release = releaseOf(target) as FullRelease;
  const names = [...Object.keys({ ...(source && release.inputs), ...intent.overrides }), ...givenNames(request)];
  const finder = planFinder(release, request.plan);
  const { plan: bound, diagnostics: findings } = await bindPlans(plans, catalog, names, finder);
  const inputs = planInputs(intent, request, source && (bound?.inputs ?? []), diagnostics);
  const misfit = source && bound && generated && misfitOf(basisOf(bound), basis);
  if (misfit) findings.push({ severity: 'error', code: 'stale-plan', message: misfit, file: plan.file });

  const tasks = graph?.steps.map((step) => ({ ...step, given: names })) ?? tasksOf(bound, catalog);
  // Taking down goes as far as it can, so what stands in the way of one operation does not refuse the rest.
  const obstacles = intent.policy && intent.policy !== 'halt' ? new Diagnostics() : diagnostics;
  const { steps, deletes, leftOut } = await inspect(platform, intent, tasks, generated, locationsNow, obstacles);
  if (generated && intent.protects) {
    checkData(generated.changes, intent.protects, request.discardData ?? [], bound ? leftOut : [], diagnostics);
  }
  if (generated && !diagnostics.hasErrors) {
    await tryDestinations(platform, generated.changes, await locationsNow(), diagnostics);
  }
  // A drawn build or termination plan stands for itself. One for a change is measured against the difference.
  if (request.plan !== undefined && kind !== 'deploy' && kind !== 'undeploy' && leftOut.length > 0) {
    findings.push({ severity: 'warning', code: 'steps-left-out', message: leftOutMessage(leftOut), file: plan.file });
  }
  const own = diagnostics.list.map((one) =>
    one.file === undefined || one.file === plan.file || !csar ? one : csar.locate([one])[0]!,
  );
  // The generated plan's own findings only repeat the CSAR's.
  const all: Diagnostic[] = [...(csar?.warnings ?? []), ...own, ...(source || !hasErrors(own) ? findings : [])];
  if (!bound || hasErrors(all)) throw new Refusal(all);

  let secrets: Secrets | undefined;
  const changes = generated ? describeChanges(generated.changes, () => (secrets ??= secretsOf(current, target))) : [];
  const models = { before: snapshotOf(current), ...(target !== current && { target: snapshotOf(target) }) };
  return {
    intent,
    part: { ...plans, inputs, options, ...models },
    bound,
    preview: { kind, title, changes, steps, deletes, warnings: all, plan: plan.xml },
  };
}

/** The variables that a plan starts with. `parameters` are those of a drawn plan; a generated one has none. */
function planInputs(
  { target, overrides = {}, consumed = [] }: Intent,
  request: ChangeRequest,
  parameters: Parameter[] | undefined,
  diagnostics: Diagnostics,
): Values {
  // A drawn plan that declares no inputs takes any, as its variables.
  if (parameters?.length !== 0) {
    reportUnknownInputs(request, [...consumed, ...(parameters ?? []).map(({ name }) => name)], diagnostics);
  }
  if (!parameters) return overrides;
  const { inputs, topology } = releaseOf(target);
  const given = typedInputs(request, [...parameters, ...topology.inputs], diagnostics);
  return completeInputs({ ...overrides, ...inputs, ...given }, parameters, diagnostics);
}

/** What a saved plan was made for: the state of the application, and the steps that the change needs. */
function basisFor(current: Model, generated: Plan | undefined): string | undefined {
  const state = basisOfModel(current);
  if (state === undefined || !generated) return state;
  const steps = JSON.stringify(generated.steps.map(({ id }) => id).toSorted());
  return `${state}-${createHash('sha256').update(steps).digest('hex').slice(0, 16)}`;
}

function misfitOf(madeFor: string | undefined, basis: string | undefined): string | undefined {
  if (madeFor === undefined || madeFor === basis) return undefined;
  return madeFor.split('-')[0] === basis?.split('-')[0]
    ? 'This plan was saved for another change. Give the CSAR, inputs and arguments that it was saved with, or save a new one with --save-plan.'
    : 'The application has changed since this plan was saved. Save a new one with --save-plan.';
}

function leftOutMessage(steps: { label: string }[]): string {
  const labels = steps.map(({ label }) => label);
  const more = labels.length > MOST_NAMED ? `, and ${labels.length - MOST_NAMED} more` : '';
  return `The plan leaves out: ${labels.slice(0, MOST_NAMED).join(', ')}${more}. Add what it needs, or run without --plan.`;
}
