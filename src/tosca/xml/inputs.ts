import type { Expression } from '../expression.js';
import { subexpressions } from '../references.js';
import type { NodeTemplate, Operation, Parameter, RelationshipTemplate } from '../topology.js';
import { isAddress } from './aliases.js';

/** An input that only serves to make or reach a machine is optional, since a location may supply that machine. */
export function settleInputs(
  inputs: Parameter[],
  nodes: NodeTemplate[],
  relationships: RelationshipTemplate[],
): Parameter[] {
  const machines = nodes.filter(({ kind }) => kind === 'machine');
  const components = nodes.filter(({ kind }) => kind === 'component');
  const operations = [...machines, ...components, ...relationships]
    .flatMap((template) => template.operations)
    .filter(({ role, provisions, implementations }) => role && !provisions && implementations.length > 0);
  const inOperations = partsOf(operations.flatMap(expressionsOf));
  const readFields = new Set(inOperations.flatMap((part) => (part.kind === 'field' ? part.names : [])));

  const fields = [
    ...[...components, ...components.flatMap(({ capabilities }) => capabilities), ...relationships].flatMap(
      ({ properties }) => Object.values(properties),
    ),
    ...nodes.flatMap(({ properties }) =>
      Object.entries(properties).flatMap(([name, field]) => (readFields.has(name) && !isAddress(name) ? [field] : [])),
    ),
  ];
  const needed = new Set(
    [...inOperations, ...partsOf(fields.flatMap(({ value }) => value ?? []))].flatMap((part) =>
      part.kind === 'input' ? [part.name] : [],
    ),
  );
  return inputs.map((input) => ({ ...input, required: needed.has(input.name) }));
}

function expressionsOf({ inputs, implementations }: Operation): Expression[] {
  return [
    ...inputs.flatMap(({ value }) => value ?? []),
    ...implementations.flatMap(({ artifact }) => Object.values(artifact.properties)),
  ];
}

function partsOf(expressions: Expression[]): Expression[] {
  return expressions.flatMap((expression) => [...subexpressions(expression)]);
}
