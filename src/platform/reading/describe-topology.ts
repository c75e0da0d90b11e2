import { topologyOperations } from '../../bpmn/bind/topology-operations.js';
import { isSecretName, MASK, Secrets } from '../../model/secrets.js';
import type { Entity, Expression } from '../../tosca/expression.js';
import { subexpressions } from '../../tosca/references.js';
import type { Field, NodeTemplate, Operation, Parameter, Template, Topology } from '../../tosca/topology.js';
import type { Value, Values } from '../../tosca/value.js';

/** Where a value comes from. `caller`: only the plan or the call can give it. */
export interface Source {
  kind: 'caller' | 'value' | 'input' | 'attribute' | 'output' | 'artifact' | 'expression';
  /** Such as `input title`, or `target.port`. */
  text: string;
}

export interface OperationView {
  interface: string;
  name: string;
  role?: string;
  description?: string;
  /** The primary file of its first implementation. Absent if it has none. */
  artifact?: string;
  implemented: boolean;
  inputs: { name: string; type: string; required: boolean; from: Source }[];
  outputs: { name: string; attribute?: string }[];
}

interface TemplateView {
  name: string;
  /** Its own first, then the ancestors. */
  types: string[];
  properties: { name: string; type: string; from?: Source }[];
  attributes: { name: string; type: string; from?: Source }[];
  operations: OperationView[];
}

/** A topology for people to read. Secrets are masked. */
export interface TopologyView {
  name: string;
  version: string;
  description?: string;
  /** A secret's default is left out. `required`: it needs a value and has no default. */
  inputs: (Omit<Parameter, 'at'> & { secret: boolean })[];
  outputs: { name: string; description?: string; from: Source }[];
  nodes: (TemplateView &
    Pick<NodeTemplate, 'description' | 'kind' | 'scaling' | 'stateful'> & { host?: string; location?: string })[];
  relationships: (TemplateView & { kind: string; source: string; target: string })[];
  /** Those of the whole application, which a plan calls on `Topology`. */
  operations: OperationView[];
}

/** As little of a topology as it takes to name its parts and to start its build plan. */
export interface TopologyOutline {
  inputs: TopologyView['inputs'];
  outputs: string[];
  nodes: { name: string; type?: string }[];
}

export function outlineTopology(topology: Topology): TopologyOutline {
  const secrets = secretsIn(topology);
  return {
    inputs: topology.inputs.map((input) => describeParameter(input, secrets)),
    outputs: topology.outputs.map(({ name }) => name),
    nodes: topology.nodes.map(({ name, types }) => ({ name, type: types[0] })),
  };
}

export function describeTopology(topology: Topology): TopologyView {
  const secrets = secretsIn(topology);
  const hosts = new Map(
    topology.relationships.filter(({ kind }) => kind === 'hosting').map(({ source, target }) => [source, target]),
  );
  const sourceOf = (name: string, value: Expression | undefined): Source =>
    value
      ? { kind: KINDS[value.kind], text: inWords(value, isSecretName(name), secrets) }
      : { kind: 'caller', text: '' };
  const fields = (all: Record<string, Field>): TemplateView['properties'] =>
    Object.entries(all).map(([name, { type, value }]) => ({
      name,
      type: type.name ?? type.base,
      from: value && sourceOf(name, value),
    }));
  const operation = ({ name, role, description, implementations, inputs, outputs, interface: owner }: Operation) => ({
    interface: owner,
    name,
    role,
    description,
    artifact: implementations[0]?.artifact.files[0]?.replace(/\/\/[^/@]*@/, `//${MASK}@`),
    implemented: implementations.length > 0,
    inputs: inputs.map(({ name: input, type, required, value }) => ({
      name: input,
      type: type.name ?? type.base,
      required,
      from: sourceOf(input, value),
    })),
    outputs: outputs.map((output) => ({ name: output.name, attribute: output.to?.attribute })),
  });
  const template = ({ name, types, properties, attributes, operations }: Template): TemplateView => ({
    name,
    types,
    properties: fields(properties),
    attributes: fields(attributes),
    operations: operations.map(operation),
  });

  return {
    name: topology.name,
    version: topology.version,
    description: topology.description,
    inputs: topology.inputs.map((input) => describeParameter(input, secrets)),
    outputs: topology.outputs.map(({ name, description, value }) => ({
      name,
      description,
      from: sourceOf(name, value),
    })),
    nodes: topology.nodes.map((node) => {
      const { description, kind, scaling, stateful, location } = node;
      const place = { host: hosts.get(node.name), location: location?.name };
      return { ...template(node), description, kind, scaling, stateful, ...place };
    }),
    relationships: topology.relationships.map((link) => {
      const { kind, source, target } = link;
      return { ...template(link), kind, source, target };
    }),
    operations: topologyOperations.map(operation),
  };
}

export function describeParameter(parameter: Parameter, secrets = new Secrets()): TopologyView['inputs'][number] {
  const { at: _at, default: fallback, fields, ...rest } = parameter;
  const secret = isSecretName(parameter.name);
  return {
    ...rest,
    secret,
    required: parameter.required && fallback === undefined,
    ...(fields && { fields: fields.map((field) => describeParameter(field, secrets)) }),
    ...(fallback !== undefined && !secret && { default: secrets.maskValue(fallback) }),
  };
}

/** The values that the definitions give to secret names, directly or as the default of an input. */
function secretsIn({ inputs, nodes, relationships }: Topology): Secrets {
  const secrets = new Secrets();
  const defaults = new Map(inputs.map(({ name, default: fallback }) => [name, fallback ?? null]));
  secrets.learn(Object.fromEntries(defaults) as Values);
  for (const { properties } of [...nodes, ...relationships]) {
    for (const [name, { value }] of Object.entries(properties)) {
      for (const part of value ? subexpressions(value) : []) {
        if (part.kind === 'value' && part === value) secrets.learn({ [name]: part.value });
        if (part.kind === 'input') secrets.learn({ [name]: defaults.get(part.name) ?? null });
      }
    }
  }
  return secrets;
}

const KINDS: Record<Expression['kind'], Source['kind']> = {
  value: 'value',
  list: 'expression',
  map: 'expression',
  call: 'expression',
  input: 'input',
  field: 'attribute',
  'operation-output': 'output',
  artifact: 'artifact',
};

function inWords(expression: Expression, isSecret: boolean, secrets: Secrets): string {
  const part = (inner: Expression): string => inWords(inner, isSecret, secrets);
  const path = (steps: Expression[]): string => steps.map((step) => `[${inWords(step, false, secrets)}]`).join('');
  const literal = (value: Value): string => (isSecret && value ? MASK : JSON.stringify(secrets.maskValue(value)));
  switch (expression.kind) {
    case 'value':
      return literal(expression.value);
    case 'list':
      return `[${expression.items.map(part).join(', ')}]`;
    case 'map': {
      const entries = expression.entries.map(([key, value]) => {
        const hides = isSecret || (key.kind === 'value' && typeof key.value === 'string' && isSecretName(key.value));
        return `${inWords(key, false, secrets)}: ${inWords(value, hides, secrets)}`;
      });
      return `{${entries.join(', ')}}`;
    }
    case 'call':
      return `${expression.name}(${expression.args.map(part).join(', ')})`;
    case 'input':
      return `input ${expression.name}${path(expression.path)}`;
    case 'field': {
      const { of, capability, names, downStack } = expression;
      const field = [entityName(of), capability, names.join('|')].filter(Boolean).join('.');
      return `${field}${path(expression.path)}${downStack ? ', or that of a host' : ''}`;
    }
    case 'operation-output':
      return `output ${expression.name} of ${entityName(expression.of)}.${expression.operation}`;
    case 'artifact':
      return `artifact ${expression.name} of ${entityName(expression.of)}`;
  }
}

function entityName({ node, steps }: Entity): string {
  const way = steps.map((step) => (step.to === 'relationship' ? step.requirement : step.to));
  return [...(node === undefined ? [] : [node]), ...way].join('.') || 'self';
}
