/** The functions of TOSCA 1.x. Every name in them is checked here, so that no run fails on one. */
import { type Expression, literal } from '../expression.js';
import { flagOf } from './definitions.js';
import { fieldCall, ownerNamed } from './field-references.js';
import type { Call } from './grammar.js';
import { textOf, unknown, unsupported } from './shape.js';
import { error, positionOf, type YamlNode } from './tree.js';
import type { ValueReader } from './values.js';

type Builder = (args: YamlNode[], reader: ValueReader, call: Call) => Expression | undefined;

interface Signature {
  usage: string;
  min: number;
  max?: number;
  build: Builder;
}

const SIGNATURES = new Map<string, Signature>([
  ['get_input', { usage: 'the name of an input', min: 1, build: inputCall }],
  ['get_property', { usage: '[SELF or a node, property]', min: 2, build: fieldCall }],
  ['get_attribute', { usage: '[SELF or a node, attribute]', min: 2, build: fieldCall }],
  ['get_operation_output', { usage: '[SELF or a node, interface, operation, output]', min: 4, max: 4, build: output }],
  ['get_artifact', { usage: '[SELF or a node, artifact, optional location]', min: 2, max: 4, build: artifactCall }],
  ['get_nodes_of_type', { usage: 'the name of a node type', min: 1, max: 1, build: nodesOfType }],
  ['concat', { usage: 'a list of one or more values', min: 1, build: pureCall }],
  ['join', { usage: '[list, optional separator]', min: 1, max: 2, build: pureCall }],
  ['token', { usage: '[text, separator, index from 0]', min: 3, max: 3, build: token }],
]);

export function callExpression(call: Call, reader: ValueReader): Expression {
  const { name, argument } = call;
  if (name.startsWith('$')) return argument.file.grammar.v2?.call(call, reader) ?? literal(null);
  const signature = SIGNATURES.get(name);
  const args = argument.kind === 'list' ? argument.items : /^get_(input|nodes_of_type)$/.test(name) ? [argument] : [];
  let expression: Expression | undefined;
  if (!signature) unsupported(argument, `The function "${name}"`, 'Use an input, or name the node.');
  else if (args.length < signature.min || args.length > (signature.max ?? args.length)) {
    error(argument, 'bad-function-call', `"${name}" takes ${signature.usage}.`);
  } else expression = signature.build(args, reader, call);
  return expression ?? literal(null);
}

export function pureCall(nodes: YamlNode[], reader: ValueReader, { name, argument }: Call): Expression {
  const args = nodes.map((node) => reader.expression(node));
  const scale = name === 'length' ? undefined : reader.scaleAmong(args);
  return { kind: 'call', name, args, ...(scale && { scale }), at: positionOf(argument) };
}

function nodesOfType([reference]: YamlNode[], { reading }: ValueReader): Expression | undefined {
  const type = reading.types.resolve('node', reference);
  const nodes = [...reading.nodes.values()].filter((node) => type && node?.type.names.includes(type.name));
  return literal(nodes.map((node) => node?.name ?? null));
}

function token(args: YamlNode[], reader: ValueReader, call: Call): Expression | undefined {
  const index = args[2];
  if (index?.kind !== 'scalar' || /^\d+$/.test(index.text)) return pureCall(args, reader, call);
  return error(index, 'bad-function-call', 'The index of "token" has to be a whole number, from 0.');
}

export function inputCall([first, ...path]: YamlNode[], reader: ValueReader, call: Call): Expression | undefined {
  const name = textOf(first) ?? '';
  const { inputs, substituting, undeclaredInput } = reader.reading;
  const definition = inputs.get(name) ?? undeclaredInput?.(name, call.argument);
  if (!definition && reader.self === 'unknown') return undefined;
  if (!definition) return unknown(first ?? call.argument, 'input', name, inputs.keys());
  if (substituting) return substituting.supply(definition, path, reader, call);
  const steps = path.map((step): Expression => {
    const isIndex = step.kind === 'scalar' && step.text === 'INDEX' && definition.type.base === 'list';
    return isIndex ? { kind: 'call', name: 'node_index', args: [] } : reader.expression(step);
  });
  return reader.typed({ kind: 'input', name, path: steps, at: positionOf(call.argument) }, definition, path);
}

function output([first, ...rest]: YamlNode[], reader: ValueReader, { argument }: Call): Expression | undefined {
  const subject = ownerNamed(first, reader);
  if (!subject) return undefined;
  const [interfaceName = '', operation = '', name = ''] = rest.map(textOf);
  const at = positionOf(argument);
  const expression = {
    kind: 'operation-output',
    of: subject.entity,
    interface: interfaceName,
    operation,
    name,
    at,
  } as const;
  reader.reading.wantedOutputs.push({ owner: subject.nearest, operation: expression, at: argument });
  return expression;
}

export function artifactCall(args: YamlNode[], reader: ValueReader, { argument }: Call): Expression | undefined {
  const [first, second, place, remove] = args;
  if (remove && flagOf(remove)) unsupported(remove, 'Removing an artifact afterwards', 'Let the script remove it.');
  const subject = ownerNamed(first, reader);
  const name = textOf(second) ?? '';
  if (!subject) return undefined;
  for (const owner of subject.owners) {
    const layers = owner.kind === 'node' ? owner.artifacts.get(name) : undefined;
    if (!layers) continue;
    reader.reading.wantedArtifacts.add(layers);
    const text = textOf(place);
    const location = text === 'LOCAL_FILE' ? undefined : text;
    return { kind: 'artifact', of: subject.entity, name, location, at: positionOf(argument) };
  }
  const { nearest } = subject;
  return unknown(
    second ?? argument,
    'artifact',
    name,
    nearest.kind === 'node' ? nearest.artifacts.keys() : [],
    nearest.name,
  );
}
