import { Course } from '../../../service-tasks/course.js';
import { preflight } from '../../../service-tasks/preflight.js';
import { targetsTopology } from '../../bpmn/bind/topology-operations.js';
import type { Catalog } from '../../bpmn/catalog.js';
import type { BoundPlan, Mapping } from '../../bpmn/plan.js';
import { OperationError } from '../../hosts/operation-error.js';
import type { Locations } from '../../locations/locations.js';
import { copyModel, exists, isNode, type Model, required, stackOf, takesPlace } from '../../model/model.js';
import { admit } from '../../model/transitions.js';
import type { Plan } from '../../planning/plan.js';
import type { OperationRef } from '../../planning/step-graph.js';
import type { PlannedStep } from '../../planning/steps.js';
import type { Diagnostics } from '../../tosca/diagnostics.js';
import { asText } from '../../tosca/value.js';
import type { Platform } from '../platform.js';
import { filesOf } from '../releases.js';
import type { Intent } from './intent.js';
import type { Preview, PreviewStep } from './preview.js';

interface Task {
  ref: OperationRef;
  label?: string;
  row?: string;
  given: string[];
  /** The input mappings of a task on the whole application. */
  topologyInputs?: Mapping[];
}

interface Inspection extends Pick<Preview, 'steps' | 'deletes'> {
  /** The steps of the generated plan that no task stands for. */
  leftOut: PlannedStep[];
}

/** The operations that a drawn plan, and those that it calls, may invoke. */
export function tasksOf(bound: BoundPlan | undefined, catalog: Catalog): Task[] {
  const plans = new Set(bound ? [bound] : []);
  for (const { called } of plans) for (const other of called.values()) plans.add(other);
  return [...plans].flatMap(({ tasks }) =>
    [...tasks.values()].flatMap(({ binding, inputs, reads }): Task[] => {
      if (binding.kind !== 'operation') return [];
      const given = [...inputs.map(({ name }) => name), ...reads.flatMap(({ attribute }) => attribute ?? [])];
      const { ref } = binding;
      if (!targetsTopology(ref, catalog)) return [{ ref, given }];
      return [{ ref, given, label: `${ref.operation} the application`, row: '', topologyInputs: inputs }];
    }),
  );
}

/** Says what will run each task, and reports what would keep it from running. */
export async function inspect(
  platform: Platform,
  { current, target }: Intent,
  tasks: Task[],
  generated: Plan | undefined,
  locations: () => Promise<Locations>,
  diagnostics: Diagnostics,
): Promise<Inspection> {
  const working = copyModel(current);
  admit(working, target);
  const course = new Course(current, working, target);
  const location = async (name: string) => (await locations()).get(name);
  const context = { course, plugins: await platform.plugins(), filesOf, location };
  const deleted = generated?.changes.nodes.filter(({ roles }) => roles.has('delete')).map(({ id }) => id) ?? [];
  const covered = new Set<string>();
  const steps = await Promise.all(
    tasks.map(async ({ ref, label = `${ref.operation} ${ref.target}`, row, given }): Promise<PreviewStep> => {
      const runners = new Set<string>();
      try {
        for (const subject of row === '' ? [] : course.subjectsOf(ref)) {
          const { instance, operation } = subject;
          if (operation.role === 'delete' && isNode(instance) && exists(instance)) deleted.push(instance.id);
          covered.add(`${instance.id} ${operation.role}`);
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
  return {
    steps,
    deletes: [
      ...[...new Set(deleted)].map((id) => course.selectors.label(required(working.nodes, id))),
      ...new Set(tasks.flatMap(({ ref, topologyInputs: inputs }) => (inputs && mayDelete(current, ref, inputs)) ?? [])),
    ],
    leftOut: (generated?.steps ?? []).filter(({ instance, role }) => {
      const node = working.nodes.get(instance);
      // A plan need not mention hosts, nor check anything.
      return role !== 'check' && !(node && takesPlace(working, node)) && !covered.has(`${instance} ${role}`);
    }),
  };
}

/** A task on the whole application is planned only when the run gets to it, so this says what it could come to. */
function mayDelete(current: Model, { operation }: OperationRef, inputs: Mapping[]): string | undefined {
  const nodes = [...current.nodes.values()].filter(exists);
  if (nodes.length === 0 || operation === 'instances') return undefined;
  const fixed = (input: string): string | undefined => {
    const from = inputs.find(({ name }) => name === input)?.from;
    return from && 'value' in from ? asText(from.value) : undefined;
  };
  const node = fixed('node');
  if (operation === 'heal') return 'any machine that is found dead';
  if (operation === 'migrate') return `the old copy of ${node ?? 'what is moved'}`;
  const first = nodes.find(({ name }) => name === node);
  const counts = (first ? stackOf(current, first) : []).map(
    (one) => nodes.filter(({ name }) => name === one.name).length,
  );
  const onlyGrows = first !== undefined && Number(fixed('count')) >= Math.max(...counts);
  return onlyGrows ? undefined : `any surplus instances of ${node ?? 'what is scaled'}`;
}
