import { type Entity, type Expression, literal } from '../expression.js';
import type { HasFields, NodeTemplate, Operation, OperationInput, OperationOutput } from '../topology.js';
import { own } from '../value.js';
import { field, firstOf, isAddress, SELF, withAliases } from './aliases.js';
import { TEXT } from './properties.js';
import type { End } from './roles.js';
import { hasField, type Stacks } from './stacks.js';
import type { Link } from './templates.js';

/** Gives a node's operation the inputs and outputs that the conventions find by name. */
export function bindToNode(operation: Operation, node: NodeTemplate, stacks: Stacks): Operation {
  const find = (name: string) => {
    let value = inStack(name, node, SELF, stacks);
    for (const needed of stacks.dependenciesOf(node)) {
      value ??= inStack(name, needed, { node: needed.name, steps: [] }, stacks);
    }
    return value;
  };
  return {
    ...operation,
    inputs: bindInputs(operation, () => interopNames(node), find),
    outputs: operation.outputs.map(({ name }) => outputInStack(name, node, 'self', stacks) ?? { name }),
  };
}

/** The same for an operation of a relationship that runs at its `end`. */
export function bindToLink(operation: Operation, link: Link, end: End, stacks: Stacks): Operation {
  const { relationship } = link;
  const other = end === 'source' ? 'target' : 'source';
  const at = (side: End, name: string) => inStack(name, link[side], { steps: [{ to: side }] }, stacks);
  const find = (name: string) => {
    if (hasField(relationship, name)) return orEmpty(field(SELF, name), relationship, name);
    const [, side, rest] = /^(source|target)_(.+)$/i.exec(name) ?? [];
    const prefixed = side && rest ? at(side.toLowerCase() as End, rest) : undefined;
    return prefixed ?? at(other, name) ?? at(end, name);
  };
  const implicit = () => [
    ...Object.keys(relationship.properties),
    ...interopNames(link.source).map((name) => `Source_${name}`),
    ...interopNames(link.target).map((name) => `Target_${name}`),
  ];
  return {
    ...operation,
    inputs: bindInputs(operation, implicit, find),
    outputs: operation.outputs.map(({ name }): OperationOutput => {
      if (hasField(relationship, name)) return { name, to: { of: 'self', attribute: name } };
      return outputInStack(name, link[end], end, stacks) ?? { name };
    }),
  };
}

/** Interop scripts declare no inputs, and read these from their environment. */
function interopNames({ properties }: NodeTemplate): string[] {
  return [...Object.keys(properties), 'PublicIP'];
}

function bindInputs(
  { inputs, implementations }: Operation,
  implicit: () => string[],
  find: (name: string) => Expression | undefined,
): OperationInput[] {
  const all = new Map(inputs.map((input) => [input.name, input]));
  if (implementations.some(({ convention }) => convention === 'interop')) {
    for (const name of implicit()) if (!all.has(name)) all.set(name, { name, type: TEXT, required: false });
  }
  return [...all.values()].map((input) => {
    const value = find(input.name);
    return value ? { ...input, value } : input;
  });
}

function inStack(name: string, node: NodeTemplate, of: Entity, stacks: Stacks): Expression | undefined {
  const aliases = withAliases(name);
  const holder = stacks.holderOf(node, aliases);
  if (!holder) return undefined;
  if (isAddress(name)) return { ...field(of, name), names: aliases, downStack: true };
  // Only the name that was found is read, or an empty Password would be filled with the machine's private key.
  const found = aliases.find((alias) => hasField(holder, alias)) ?? name;
  return orEmpty({ ...field(of, found), ...(holder !== node && { downStack: true }) }, holder, found);
}

/** A property that was left empty counts as found. */
function orEmpty(value: Expression, holder: HasFields, name: string): Expression {
  const property = own(holder.properties, name);
  return property && !property.value ? firstOf([value, literal('')]) : value;
}

function outputInStack(
  name: string,
  node: NodeTemplate,
  of: 'self' | End,
  stacks: Stacks,
): OperationOutput | undefined {
  const holder = stacks.holderOf(node, [name]);
  return holder && { name, to: { of, ...(holder !== node && { node: holder.name }), attribute: name } };
}
