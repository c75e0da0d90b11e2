import type { BoundTask, TaskBinding } from '../bpmn/plan.js';
import { own, type Values } from '../tosca/value.js';
import type { Step } from './agenda.js';
import { awaitApproval, race, unsupported } from './events.js';
import { dataError, evaluate, instanceOf, mapOutputs, mapped, readNode, variablesInside } from './expressions.js';
import { describe, graphOf } from './graph.js';
import type { Place } from './place.js';
import { PlanError } from './plan-error.js';
import { Variables } from './variables.js';

const MAX_CALL_DEPTH = 32;

/** Executes an activity once. */
export function performActivity(place: Place, done: Step): void {
  perform(place, () => completeActivity(place, done));
}

/** Notes how to compensate what the activity did. */
export function completeActivity({ node, scope, variables }: Place, done: Step): void {
  const { handler } = node;
  if (handler)
    scope.undos.push({ activity: node, run: (job, undone) => scope.runHandler(handler, job, variables, undone) });
  done();
}

function perform(place: Place, done: Step): void {
  const { node, process } = place;
  const task = process.plan.tasks.get(node.id);
  if (task) return performTask(place, task, done);
  if (node.type === 'UserTask' || node.type === 'ManualTask') return awaitApproval(place, done);
  if (node.type === 'ReceiveTask') return race(place, [node], done);
  if (!node.body) throw unsupported(node);
  const variables = variablesInside(place);
  place.scope.runInside({ ...place, variables }, node.body, () => {
    mapOutputs(place, variables);
    done();
  });
}

function performTask(place: Place, task: BoundTask, done: Step): void {
  const { node, process, variables } = place;
  const { binding, writes } = task;
  const inputs = { ...readLinks(place, task), ...mapped(place, task.inputs) };
  const finish = (outputs: Values): void => {
    variables.assign(mapped(place, task.outputs, outputs));
    done();
  };
  if (binding.kind === 'feel') {
    variables.set(binding.variable, evaluate(place, binding.expression, inputs));
    return finish({});
  }
  if (binding.kind === 'call') return callPlan(place, binding.plan, inputs, finish);
  const request = { element: node.id, ...targetOf(place, binding), inputs, writes };
  process.run.calls.add(place, { key: process.run.keyFor(node), ...request }, finish);
}

function targetOf(place: Place, binding: Extract<TaskBinding, { kind: 'operation' | 'script' }>) {
  const selected = binding.instance && { instance: instanceOf(place, binding.instance) };
  if (binding.kind === 'operation') return { ref: { ...binding.ref, ...selected } };
  const { node, language, source } = binding;
  return { ref: { target: node, ...selected, operation: place.node.id }, script: { language, source } };
}

/** A link to a whole node gives all of its attributes, but no operation gets the list of its instances unasked. */
function readLinks(place: Place, { reads, binding }: BoundTask): Values {
  let inputs: Values = {};
  for (const { node, attribute } of reads) {
    const whole = (name: string) => name !== 'instances' || binding.kind === 'feel';
    const values = readNode(place, node, (name) => (attribute === undefined ? whole(name) : name === attribute));
    if (attribute !== undefined && own(values, attribute) === undefined) {
      throw dataError(place, `the node "${node}" has no value for "${attribute}" yet.`);
    }
    inputs = { ...inputs, ...values };
  }
  return inputs;
}

function callPlan(place: Place, name: string, given: Values, done: (outputs: Values) => void): void {
  const { node, process: caller } = place;
  if (caller.depth >= MAX_CALL_DEPTH) {
    const message = `${describe(node)} calls plans more than ${MAX_CALL_DEPTH} deep. Give the recursion an end.`;
    throw new PlanError('call-depth', message, node.id);
  }
  const other = caller.plan.called.get(name);
  const plan = other ?? caller.plan;
  const processId = other?.processId ?? name;
  const [container, signature] = [graphOf(plan).processes.get(processId), plan.processes.get(processId)];
  if (!container || !signature) throw unsupported(node);

  const variables = new Variables(given);
  const callers = place.variables.all();
  for (const input of signature.inputs) {
    const value = [own(given, input.name), own(callers, input.name), input.default].find((one) => one !== undefined);
    if (value === undefined && input.required) throw dataError(place, `"${name}" needs the input "${input.name}".`);
    variables.set(input.name, value ?? null);
  }
  const process = { run: caller.run, plan, planName: other ? name : caller.planName, depth: caller.depth + 1 };
  const inside = { ...place, process, variables };
  place.scope.runInside(inside, container, () => done(mapped(inside, signature.outputs)));
}
