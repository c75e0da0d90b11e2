/** Writes a TOSCA workflow as BPMN, so that it runs as every other plan does. */
import { Refusal, refusal } from '../../tosca/diagnostics.js';
import type { ShippedPlan } from '../../tosca/topology.js';
import type { Activity, Track, Workflow, WorkflowStep } from '../../tosca/workflow.js';
import { parameterElements } from '../builder/build-plan.js';
import { Draft, Path, type Tail } from '../builder/draft.js';
import { type Body, extend, type Steps } from '../builder/steps.js';
import { Feel } from '../builder/task-options.js';
import { writeDocument } from '../write/document.js';
import { feelOf } from './expression-feel.js';

/** Handlers are drawn once for each step that they cover, and may have handlers themselves. */
const MAX_DRAWN_STEPS = 50_000;

export function workflowPlan({ name, inputs, at }: ShippedPlan, workflow: Workflow): string {
  const { obstacles, precondition, steps, outputs } = workflow;
  if (obstacles.length > 0) {
    const problem = `The workflow "${name}" cannot run.`;
    throw new Refusal(
      obstacles.map((one) => ({
        severity: 'error',
        code: 'unsupported',
        message: `${problem} ${one.message}`,
        ...one.at,
      })),
    );
  }
  const draft = new Draft();
  const path = Path.begin(draft);
  if (precondition) {
    extend(path, (plan) =>
      plan.choose([{ when: feelOf(precondition), run: () => {} }], (unmet) => unmet.fail('precondition-unmet')),
    );
  }
  const byName = new Map(steps.map((step) => [step.name, step]));
  const followers = new Set(steps.flatMap(({ onSuccess, onFailure }) => [...onSuccess, ...onFailure]));
  let drawn = 0;

  /** Continues `from` with the steps that `starts` lead to on success. Each waits for its predecessors among them. */
  function draw(from: Path, starts: string[]): void {
    const waiting = predecessorCounts(starts, byName);
    const arrived = new Map<string, Tail[]>();
    const ready: string[] = [];
    const ends: Tail[] = [];
    const leave = (branch: Path, names: string[]): void => {
      if (names.length > 1) branch.append({ tag: 'parallelGateway' });
      const tail = branch.merge() as Tail;
      if (names.length === 0) ends.push(tail);
      for (const next of names) {
        const tails = arrived.get(next) ?? [];
        arrived.set(next, tails);
        if (tails.push(tail) === waiting.get(next)) ready.push(next);
      }
    };
    leave(from, starts);
    for (const stepName of ready) {
      if (++drawn > MAX_DRAWN_STEPS) {
        throw refusal(
          'too-large',
          `With its handlers, "${name}" has more than ${MAX_DRAWN_STEPS} steps. Split it.`,
          at,
        );
      }
      const step = byName.get(stepName) as WorkflowStep;
      const branch = new Path(draft, from.flow);
      join(branch, arrived.get(stepName) ?? []);
      drawStep(branch, step);
      leave(branch, step.onSuccess);
    }
    join(from, ends);
  }

  /** The run still fails once the handlers are through: they tidy up, and do not make the step's work done. */
  function drawStep(branch: Path, step: WorkflowStep): void {
    const tracks = step.tracks.filter(({ activities }) => activities.length > 0).map(trackBody);
    const [only] = tracks;
    if (!only) return;
    const body: Body = tracks.length === 1 ? only : (plan) => plan.parallel(...tracks);
    if (step.onFailure.length === 0) return extend(branch, body);
    extend(branch, (plan) => plan.group(step.name, body));
    const attachedTo = branch.tails[0]?.from;
    const caught = branch.place({ tag: 'boundaryEvent', attachedTo, children: [draft.errorDefinition(undefined)] });
    const handler = branch.branch({ from: caught });
    draw(handler, step.onFailure);
    extend(handler, (plan) => plan.fail(`${step.name} failed`));
  }

  draw(
    path,
    [...byName.keys()].filter((step) => !followers.has(step)),
  );
  const children = parameterElements({
    inputs: Object.fromEntries(
      inputs.map(({ name: input, type, required, default: fallback }) => [
        input,
        { type: type.base, default: fallback, required: required && fallback === undefined },
      ]),
    ),
    outputs: Object.fromEntries(outputs.map((output) => [output.name, feelOf(output.value)])),
  });
  return writeDocument({ name, flow: path.end(), children, siblings: draft.errorElements }, draft.ids);
}

function predecessorCounts(starts: string[], steps: Map<string, WorkflowStep>): Map<string, number> {
  const counts = new Map(starts.map((start) => [start, 1]));
  for (const name of counts.keys()) {
    for (const next of steps.get(name)?.onSuccess ?? []) counts.set(next, (counts.get(next) ?? 0) + 1);
  }
  return counts;
}

function join(path: Path, tails: Tail[]): void {
  if (tails.length > 1) path.gather(tails, { tag: 'parallelGateway' });
  else path.tails = tails;
}

function trackBody({ filter, activities }: Track): Body {
  const run: Body = (plan) => {
    for (const activity of activities) perform(plan, activity);
  };
  return filter ? (plan) => plan.choose([{ when: feelOf(filter), run }]) : run;
}

function perform(plan: Steps, activity: Activity): void {
  const inputs = Object.fromEntries(
    activity.inputs.map(([name, value]) => [name, value.kind === 'value' ? value.value : new Feel(feelOf(value))]),
  );
  if (activity.kind === 'workflow') plan.call(activity.name, { inputs });
  else plan.operation(activity.target, activity.operation, { interface: activity.interface, inputs });
}
