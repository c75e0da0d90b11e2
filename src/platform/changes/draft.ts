import { Course } from '../../../service-tasks/course.js';
import { preflight } from '../../../service-tasks/preflight.js';
import { targetsTopology } from '../../bpmn/bind/topology-operations.js';
import type { Catalog } from '../../bpmn/catalog.js';
import type { BoundPlan } from '../../bpmn/plan.js';
import { basisOf, writePlan } from '../../bpmn/write/write-plan.js';
import { OperationError } from '../../hosts/operation-error.js';
import type { Locations } from '../../locations/locations.js';
import { copyModel, exists, isNode, releaseOf } from '../../model/model.js';
import type { Secrets } from '../../model/secrets.js';
import { admit } from '../../model/transitions.js';
import { plan as planChange } from '../../planning/plan.js';
import type { OperationRef } from '../../planning/step-graph.js';
import { snapshotOf } from '../../store/applications.js';
import type { FullRelease } from '../../store/releases.js';
import { type Diagnostic, Diagnostics, hasErrors, Refusal } from '../../tosca/diagnostics.js';
import { completeInputs, givenNames, reportUnknownInputs, typedInputs } from '../inputs.js';
import { basisOfModel, bindPlans, catalogOf, planFinder, readPlanFile } from '../plans.js';
import type { Platform } from '../platform.js';
import { filesOf } from '../releases.js';
import { isChange, type RunPart } from '../runs/run.js';
import { secretsOf } from '../secrets-of.js';
import { checkData, checkLocations } from './checks.js';
import type { ChangeRequest, Intent } from './intent.js';
import { describeChanges, type Preview, type PreviewStep } from './preview.js';

/** An intent that has a plan, and that nothing stands in the way of. */
export interface Draft {
  intent: Intent;
  part: RunPart;
  bound: BoundPlan;
  preview: Omit<Preview, 'application'>;
}

interface Task {
  ref: OperationRef;
  label?: string;
  row?: string;
  given: string[];
}

/** Plans an intent and checks it. Refuses with all problems at once, those already in `diagnostics` among them. */
export async function draft(
  platform: Platform,
  intent: Intent,
  request: ChangeRequest,
  diagnostics = new Diagnostics(),
): Promise<Draft> {
  const { kind, title, current, target, options = {}, csar } = intent;
  const generated = isChange(kind) ? planChange(current, target, options, title) : undefined;
  let locations: Promise<Locations> | undefined;
  const locationsNow = (): Promise<Locations> => (locations ??= platform.locations());
  if (generated) {
    if (intent.protects) checkData(generated.changes, intent.protects, request.discardData ?? [], diagnostics);
    await checkLocations(generated.changes, await locationsNow(), diagnostics);
  }

  const source = request.plan === undefined ? intent.source : await readPlanFile(request.plan);
  const graph = source ? undefined : (intent.steps ?? generated);
  const basis = basisOfModel(current);
  const plan = source ?? { file: `${kind}.bpmn`, xml: await writePlan(graph ?? { name: title, steps: [] }, { basis }) };
  const plans = { plan, called: {}, generated: !source };
  const catalog = catalogOf(current, target);
  const release = releaseOf(target) as FullRelease;
  const shared = source ? release.inputs : {};
  const names = [...Object.keys({ ...shared, ...intent.overrides }), ...givenNames(request)];
  const { plan: bound, diagnostics: findings } = await bindPlans(
    plans,
    catalog,
    names,
    planFinder(release, request.plan),
  );

  const parameters = bound?.inputs ?? [];
  const inputs = completeInputs(
    {
      ...intent.overrides,
      ...shared,
      ...(source && typedInputs(request, [...parameters, ...release.topology.inputs], diagnostics)),
    },
    parameters,
    diagnostics,
  );
  const declared = [...(intent.consumed ?? []), ...parameters.map(({ name }) => name)];
  // A plan that declares no inputs takes any, as its variables.
  if (!source || parameters.length > 0) reportUnknownInputs(request, declared, diagnostics);
  const madeFor = source && bound && isChange(kind) ? basisOf(bound) : undefined;
  if (madeFor !== undefined && madeFor !== basis) {
    const message = 'The application has changed since this plan was saved. Save a new one with --save-plan.';
    findings.push({ severity: 'error', code: 'stale-plan', message, file: plan.file });
  }

  const tasks = graph?.steps.map((step) => ({ ...step, given: names })) ?? tasksOf(bound, catalog);
  // Taking down goes as far as it can, so what stands in the way of one operation does not refuse the rest.
  const obstacles = intent.policy && intent.policy !== 'halt' ? new Diagnostics() : diagnostics;
  const { steps, deletes } = await inspect(platform, intent, tasks, locationsNow, obstacles);
  const own = diagnostics.list.map((one) =>
    one.file === undefined || one.file === plan.file || !csar ? one : csar.locate([one])[0]!,
  );
  // The generated plan's own findings only repeat the CSAR's.
  const all: Diagnostic[] = [...(csar?.warnings ?? []), ...own, ...(source || !hasErrors(own) ? findings : [])];
  if (!bound || hasErrors(all)) throw new Refusal(all);

  let secrets: Secrets | undefined;
  const changes = generated ? describeChanges(generated.changes, () => (secrets ??= secretsOf(current, target))) : [];
  const removed = generated?.changes.nodes.filter(({ roles }) => roles.has('delete')).map(({ id }) => id) ?? [];
  const part = {
    ...plans,
    inputs,
    options,
    before: snapshotOf(current),
    ...(target !== current && { target: snapshotOf(target) }),
  };
  return {
    intent,
    part,
    bound,
    preview: { kind, title, changes, steps, deletes: deletes(removed), warnings: all, plan: plan.xml },
  };
}

/** The operations that a drawn plan, and those that it calls, may invoke. */
function tasksOf(bound: BoundPlan | undefined, catalog: Catalog): Task[] {
  const plans = new Set(bound ? [bound] : []);
  for (const { called } of plans) for (const other of called.values()) plans.add(other);
  return [...plans].flatMap(({ tasks }) =>
    [...tasks.values()].flatMap(({ binding, inputs, reads }): Task[] => {
      if (binding.kind !== 'operation') return [];
      const given = [...inputs.map(({ name }) => name), ...reads.flatMap(({ attribute }) => attribute ?? [])];
      const { ref } = binding;
      return [
        { ref, given, ...(targetsTopology(ref, catalog) && { label: `${ref.operation} the application`, row: '' }) },
      ];
    }),
  );
}

async function inspect(
  platform: Platform,
  { current, target }: Intent,
  tasks: Task[],
  locations: () => Promise<Locations>,
  diagnostics: Diagnostics,
): Promise<{ steps: PreviewStep[]; deletes: (more: string[]) => string[] }> {
  const working = copyModel(current);
  admit(working, target);
  const course = new Course(current, working, target);
  const location = async (name: string) => (await locations()).get(name);
  const context = { course, plugins: await platform.plugins(), filesOf, location };
  const deleted: string[] = [];
  const steps = await Promise.all(
    tasks.map(async ({ ref, label = `${ref.operation} ${ref.target}`, row, given }): Promise<PreviewStep> => {
      const runners = new Set<string>();
      try {
        for (const subject of row === '' ? [] : course.subjectsOf(ref)) {
          const { instance, operation } = subject;
          if (operation.role === 'delete' && isNode(instance) && exists(instance)) deleted.push(instance.id);
          runners.add(await preflight(context, subject, given, diagnostics));
        }
      } catch (error) {
        if (!(error instanceof OperationError)) throw error;
        // An earlier task of the plan may make that instance.
        diagnostics.warning(error.code, error.message);
      }
      return { label, ...(row && { host: row }), runner: [...runners].join(', ') };
    }),
  );
  const labelOf = (id: string): string => course.selectors.label(working.nodes.get(id)!);
  return { steps, deletes: (more) => [...new Set([...more, ...deleted])].map(labelOf) };
}
