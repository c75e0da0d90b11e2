/** Workflows: those that a plan file implements, and those made of steps. */
import type { Position } from '../diagnostics.js';
import type { ShippedPlan } from '../topology.js';
import type { Workflow } from '../workflow.js';
import type { ArtifactReader } from './artifacts.js';
import type { Reading } from './drafts.js';
import { inputsIn, parameterOf } from './fields.js';
import { checkKeys, child, entriesOf, unsupported } from './shape.js';
import { error, positionOf, warning, type YamlNode } from './tree.js';
import { ValueReader } from './values.js';
import { StepReader, type Targets } from './workflow-steps.js';

const PLAN_KINDS = new Map<string, ShippedPlan['kind']>([
  ['deploy', 'build'],
  ['install', 'build'],
  ['undeploy', 'termination'],
  ['uninstall', 'termination'],
]);

export function readWorkflows(
  section: YamlNode | undefined,
  context: Targets & { reading: Reading; artifacts: ArtifactReader },
): ShippedPlan[] {
  const bodies = entriesOf(section);
  const plans = [...bodies].flatMap(([name, body]): ShippedPlan[] => {
    checkKeys(body, 'workflow');
    const inputs = inputsIn(body, context.reading.definitions);
    const reading: Reading = {
      ...context.reading,
      inputs: new Map([...context.reading.inputs, ...inputs]),
      undeclaredInput(input, at) {
        warning(at, 'unknown-input', `"${input}" is not declared, so each run has to be given it. Add it to "inputs".`);
        const definition = context.reading.definitions.define(input, []);
        inputs.set(input, definition);
        return definition;
      },
    };
    const values = new ValueReader(reading);
    const implementation = child(body, 'implementation');
    const content = implementation
      ? planFile(body, implementation, values, context.artifacts)
      : { language: 'bpmn', file: body.file.path, workflow: new StepReader(reading, context, bodies).read(body) };
    if (!content) return [];
    const parameters = [...inputs.values()].map((definition) => parameterOf(definition, values));
    return [{ name, kind: PLAN_KINDS.get(name) ?? 'management', ...content, inputs: parameters, at: positionOf(body) }];
  });
  const byName = new Map(plans.map((plan) => [plan.name, plan]));
  for (const plan of plans) completeCalls(plan, byName);
  for (const { name, kind, workflow } of plans) {
    // An application that could not be taken down again must not be deployed.
    for (const { message, at } of kind === 'management' ? [] : (workflow?.obstacles ?? [])) {
      const diagnostic = { code: 'unsupported', message: `The workflow "${name}" cannot run. ${message}`, ...at };
      section?.file.diagnostics.add({ severity: 'error', ...diagnostic, blocksDeployment: true });
    }
  }
  return plans;
}

function planFile(body: YamlNode, implementation: YamlNode, values: ValueReader, artifacts: ArtifactReader) {
  const steps = child(body, 'steps');
  if (steps) error(steps, 'wrong-shape', 'A workflow has "steps" or an "implementation". Remove one.');
  const preconditions = child(body, 'preconditions') ?? child(body, 'precondition');
  if (preconditions)
    unsupported(preconditions, 'A precondition on a plan file', 'Put a gateway into the plan instead.');
  const primary = child(implementation, 'primary') ?? implementation;
  const { files, types } = artifacts.read([primary], values);
  const [file] = files;
  if (file === undefined) return error(primary, 'missing-key', 'The implementation needs a "file".');
  return { file, language: [file, ...types].some((text) => /[.:]bpel$/i.test(text)) ? 'BPEL' : 'bpmn' };
}

function callsIn(workflow: Workflow | undefined) {
  const activities = (workflow?.steps ?? []).flatMap(({ tracks }) => tracks).flatMap((track) => track.activities);
  return activities.filter((activity) => activity.kind === 'workflow');
}

/** An inlined workflow shares the inputs of the one that holds it, and must not lead back to it. */
function completeCalls({ name, workflow, inputs, at }: ShippedPlan, plans: Map<string, ShippedPlan>): void {
  const reached = new Set<string>();
  for (const call of callsIn(workflow)) {
    reached.add(call.name);
    for (const { name: input } of plans.get(call.name)?.inputs ?? []) {
      if (call.inputs.some(([given]) => given === input) || !inputs.some((own) => own.name === input)) continue;
      call.inputs.push([input, { kind: 'input', name: input, path: [] }]);
    }
  }
  for (const other of reached) for (const call of callsIn(plans.get(other)?.workflow)) reached.add(call.name);
  if (reached.has(name))
    workflow?.obstacles.push({ message: 'It inlines itself, and would never end.', at: at as Position });
}
