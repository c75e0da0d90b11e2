import type { ModelLink } from '../src/bpmn/plan.js';
import { OperationError } from '../src/hosts/operation-error.js';
import {
  type Instance,
  isNode,
  type Model,
  type NodeInstance,
  required,
  stackOf,
  templateOf,
} from '../src/model/model.js';
import { outputsKey } from '../src/model/views.js';
import { convertText } from '../src/tosca/convert.js';
import { messageOf } from '../src/tosca/diagnostics.js';
import { evaluate } from '../src/tosca/evaluate.js';
import type { Field, Operation, OperationOutput, Scope, Template, ValueType } from '../src/tosca/topology.js';
import { own, type Value, type Values } from '../src/tosca/value.js';

/** What the caller gives wins over what the model has. */
export function inputsFor(operation: Operation, scope: Scope, given: Values): Values {
  const inputs: Values = { ...given };
  for (const { name, value, required: needed } of operation.inputs) {
    if (own(given, name) !== undefined) continue;
    if (!value && needed) throw new OperationError('missing-input', `The input "${name}" has no value.`);
    inputs[name] = value ? evaluate(value, scope) : null;
  }
  return inputs;
}

interface Destination {
  instance: Instance;
  capability?: string;
  attribute: string;
}

/**
 * Converts outputs and writes them to their attributes: all of them, or none if one does not fit its type.
 * Returns the converted outputs and the instances that changed.
 */
export function applyOutputs(
  model: Model,
  instance: Instance,
  operation: Operation,
  raw: Values,
  writes: (ModelLink & { instances: Instance[] })[],
): { outputs: Values; changed: Instance[] } {
  const assignments: [Destination, Value][] = [];
  const outputs = Object.entries(raw).map(([name, value]): [string, Value] => {
    const mapping = operation.outputs.find((output) => output.name === name)?.to;
    const first = mapping ? mapped(model, instance, mapping) : { instance, attribute: name };
    const written = writes
      .filter(({ attribute = name }) => attribute === name)
      .flatMap(({ instances }) => instances.map((one) => ({ instance: one, attribute: name })));
    const converted = [first, ...written].flatMap((destination) => {
      const field = destination && fieldOf(templateOf(model, destination.instance), destination);
      if (!destination || (!field && destination !== first) || (!field && !mapping)) return [];
      const typed = convert(name, value, field?.type);
      assignments.push([destination, typed]);
      return [typed];
    });
    return [name, converted[0] ?? value];
  });
  for (const [{ instance: owner, capability, attribute }, value] of assignments) {
    owner.attributes = { ...owner.attributes, [capability ? `${capability}.${attribute}` : attribute]: value };
  }
  const result = Object.fromEntries(outputs);
  if (outputs.length > 0) instance.outputs[outputsKey(operation.interface, operation.name)] = result;
  return { outputs: result, changed: assignments.map(([destination]) => destination.instance) };
}

function mapped(model: Model, instance: Instance, to: NonNullable<OperationOutput['to']>): Destination | undefined {
  const { of, node, capability, attribute } = to;
  const start = isNode(instance) || of === 'self' ? instance : required(model.nodes, instance[of]);
  const below = (top: NodeInstance): Instance | undefined => stackOf(model, top).find(({ name }) => name === node);
  const owner = node !== undefined && isNode(start) ? below(start) : start;
  return owner && { instance: owner, capability, attribute };
}

function fieldOf(template: Template, { capability, attribute }: Destination): Field | undefined {
  const capabilities = 'capabilities' in template ? template.capabilities : [];
  const owner = capability === undefined ? template : capabilities.find(({ name }) => name === capability);
  return own(owner?.attributes, attribute) ?? own(owner?.properties, attribute);
}

function convert(name: string, value: Value, type: ValueType | undefined): Value {
  if (!type) return value;
  if (typeof value !== 'string') return type.base === 'string' && typeof value !== 'object' ? String(value) : value;
  try {
    return value === '' && type.base !== 'string' ? null : convertText(value, type);
  } catch (cause) {
    throw new OperationError('bad-output', `The output "${name}" does not fit its attribute. ${messageOf(cause)}`, {
      cause,
    });
  }
}
