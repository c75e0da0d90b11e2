/** Partial plans and their parent as BPMN, with their parameters. */
import { type PlanInput, parameterElements } from '../../bpmn/builder/build-plan.js';
import { attributeFeel } from '../../bpmn/write/data.js';
import { writePlan } from '../../bpmn/write/write-plan.js';
import type { Split } from '../../model/splits.js';
import { choosableIn, rootsOf } from '../../planning/split/copies.js';
import type { StepGraph } from '../../planning/step-graph.js';
import type { Parameter, Topology } from '../../tosca/topology.js';
import { planNameOf } from './shipped.js';

export const PARENT_PLAN = 'deploy';

/** What FEEL can name as a variable. */
const VARIABLE = /^(?!nodes$)[a-z_]\w*$/i;

export interface PlanParameters {
  inputs: Record<string, PlanInput>;
  outputs: Record<string, string>;
}

/** The input that chooses an instance of a boundary node. */
export function choiceInput(node: string): string {
  return `${node}_instance`;
}

/** The definitions keep their defaults, which may be secret, and report those that are missing. */
function declared(inputs: Parameter[]): PlanParameters['inputs'] {
  return Object.fromEntries(
    inputs.map(({ name, type, description }) => [name, { type: type.base, required: false, description }]),
  );
}

/** In: what its nodes use, and the choice of boundary instances. Out: the instances that others can choose from. */
export function parametersOf(topology: Topology, split: Split): PlanParameters {
  const inputs = declared(split.inputs);
  for (const node of choosableIn(split)) {
    const description = `The instance of ${node} to use`;
    inputs[choiceInput(node)] = { type: 'string', required: split.userProvided.includes(node), description };
  }
  const inside = new Set(split.nodes.map(({ name }) => name));
  const offered =
    split.kind === 'region'
      ? rootsOf(split).map(({ node }) => node.name)
      : topology.relationships.flatMap(({ source, target }) =>
          inside.has(target) && !inside.has(source) ? target : [],
        );
  const instances = offered.map((node): [string, string] => [
    `${node.replace(/\W/g, '_')}_instances`,
    `for one in ${attributeFeel(node, 'instances')} return one.index`,
  ]);
  const outputs = [...instances, ...attributeOutputs(topology, inside)].filter(
    ([name]) => VARIABLE.test(name) && !topology.inputs.some((input) => input.name === name),
  );
  return { inputs, outputs: Object.fromEntries(outputs) };
}

/** The topology's outputs that are simply an attribute of one of these nodes. */
function attributeOutputs({ outputs, nodes }: Topology, inside: Set<string>): [string, string][] {
  return outputs.flatMap(({ name, value }): [string, string][] => {
    if (value.kind !== 'field' || !value.live || value.capability || value.path.length + value.of.steps.length > 0)
      return [];
    const [owner = '', field = ''] = [value.of.node, value.names[0]];
    const node = inside.has(owner) ? nodes.find((one) => one.name === owner) : undefined;
    const isOwn = node && Object.hasOwn({ ...node.properties, ...node.attributes }, field);
    return isOwn ? [[name, attributeFeel(owner, field)]] : [];
  });
}

export function partialPlanXml(topology: Topology, split: Split, { steps }: StepGraph): Promise<string> {
  const parameters = parameterElements(parametersOf(topology, split));
  return writePlan({ name: planNameOf(split), steps }, { parameters });
}

export function parentPlanXml(order: { split: Split; after: string[] }[]): Promise<string> {
  const steps = order.map(({ split, after }) => {
    const { name } = split;
    return { id: name, label: `deploy ${name}`, row: name, calls: planNameOf(split), after };
  });
  const inputs = declared(order.flatMap(({ split }) => split.inputs));
  return writePlan({ name: PARENT_PLAN, steps }, { parameters: parameterElements({ inputs }) });
}
