/** The functions of TOSCA 1.x. Every name in them is checked here, so that no run fails on one. */
import { type Entity, type EntityStep, type Expression, literal } from '../expression.js';
import { type Draft, type NodeDraft, type Owner, stackOf } from './drafts.js';
import type { Call } from './grammar.js';
import { child, textOf, unknown, unsupported } from './shape.js';
import { error, positionOf, type YamlNode } from './tree.js';
import type { ValueReader } from './values.js';

type Builder = (args: YamlNode[], reader: ValueReader, call: Call) => Expression | undefined;

interface Signature {
  usage: string;
  min: number;
  max?: number;
  build: Builder;
}

const pure: Builder = (args, reader, { name, argument }) => ({
  kind: 'call',
  name,
  args: args.map((node) => reader.expression(node)),
  at: positionOf(argument),
});

const SIGNATURES = new Map<string, Signature>([
  ['get_input', { usage: 'the name of an input', min: 1, build: input }],
  ['get_property', { usage: '[SELF or a node, property]', min: 2, build: field }],
  ['get_attribute', { usage: '[SELF or a node, attribute]', min: 2, build: field }],
  ['get_operation_output', { usage: '[SELF or a node, interface, operation, output]', min: 4, max: 4, build: output }],
  ['get_artifact', { usage: '[SELF or a node, artifact, optional location]', min: 2, max: 4, build: artifact }],
  ['concat', { usage: 'a list of one or more values', min: 1, build: pure }],
  ['join', { usage: '[list, optional separator]', min: 1, max: 2, build: pure }],
  ['token', { usage: '[text, separator, index from 0]', min: 3, max: 3, build: token }],
]);

export function callExpression(call: Call, reader: ValueReader): Expression {
  const { name, argument } = call;
  const signature = SIGNATURES.get(name);
  const args = argument.kind === 'list' ? argument.items : name === 'get_input' ? [argument] : [];
  let expression: Expression | undefined;
  if (!signature) unsupported(argument, `The function "${name}"`, 'Use an input, or name the node.');
  else if (args.length < signature.min || args.length > (signature.max ?? args.length)) {
    error(argument, 'bad-function-call', `"${name}" takes ${signature.usage}.`);
  } else expression = signature.build(args, reader, call);
  return expression ?? literal(null);
}

function token(args: YamlNode[], reader: ValueReader, call: Call): Expression | undefined {
  const index = args[2];
  if (index?.kind !== 'scalar' || /^\d+$/.test(index.text)) return pure(args, reader, call);
  return error(index, 'bad-function-call', 'The index of "token" has to be a whole number, from 0.');
}

function input([first, ...path]: YamlNode[], reader: ValueReader, { argument }: Call): Expression | undefined {
  const name = textOf(first) ?? '';
  const { inputs } = reader.reading;
  if (!inputs.has(name)) return unknown(first ?? argument, 'input', name, inputs.keys());
  return { kind: 'input', name, path: path.map((step) => reader.expression(step)), at: positionOf(argument) };
}

interface Subject {
  entity: Entity;
  /** What may have the name: one template or, for HOST, the whole stack below. */
  owners: Iterable<Owner>;
  nearest: Owner;
}

function subjectOf(node: YamlNode | undefined, { self, reading }: ValueReader): Subject | undefined {
  const name = textOf(node);
  if (!node || name === undefined) return undefined;
  const one = (owner: Owner, steps: EntityStep[], start?: string): Subject => ({
    entity: start === undefined ? { steps } : { node: start, steps },
    owners: [owner],
    nearest: owner,
  });
  const misplaced = (where: string): undefined =>
    error(node, 'bad-reference', `${name} has a meaning only ${where}. Name a node instead.`);
  if (name === 'SELF') return self ? one(self, []) : misplaced('in a node or a relationship');
  if (name === 'SOURCE' || name === 'TARGET') {
    const to = name === 'SOURCE' ? 'source' : 'target';
    return self?.kind === 'relationship' ? one(self[to], [{ to }]) : misplaced('in a relationship');
  }
  if (name === 'HOST') {
    if (self?.kind !== 'node' || !self.host) return misplaced('in a node that has a host');
    return { ...one(self.host, [{ to: 'host' }]), owners: stackOf(self.host) };
  }
  if (reading.nodes.has(name)) {
    const named = reading.nodes.get(name);
    return named && one(named, [], name);
  }
  const links = reading.links.get(name) ?? [];
  if (self?.kind === 'relationship' && links.includes(self)) return one(self, []);
  const [link] = links;
  if (!link) return unknown(node, 'node', name, [...reading.nodes.keys(), 'SELF', 'HOST', 'SOURCE', 'TARGET']);
  if (links.length > 1 || link.source.links.find(({ requirement }) => requirement === link.requirement) !== link) {
    return error(node, 'bad-reference', `"${name}" does not single out one relationship. Refer to one of its ends.`);
  }
  return one(link, [{ to: 'relationship', requirement: link.requirement }], link.source.name);
}

interface Found {
  steps: EntityStep[];
  capability?: string;
  name: string;
  /** How many of the arguments after the subject it took. */
  used: number;
}

function field([first, ...rest]: YamlNode[], reader: ValueReader, call: Call): Expression | undefined {
  const subject = subjectOf(first, reader);
  const [name, next] = [textOf(rest[0]), rest[1]?.kind === 'scalar' ? rest[1].text : undefined];
  if (!subject || name === undefined) return undefined;
  const live = call.name === 'get_attribute';
  const steps = [...subject.entity.steps];
  for (const owner of subject.owners) {
    const found = lookUp(owner, name, next, live);
    if (found) {
      return {
        kind: 'field',
        of: { ...subject.entity, steps: [...steps, ...found.steps] },
        capability: found.capability,
        names: [found.name],
        path: rest.slice(found.used).map((step) => reader.expression(step)),
        live,
        at: positionOf(call.argument),
      };
    }
    steps.push({ to: 'host' });
  }
  return reportMissing(subject.nearest, rest, live);
}

function namesIn(owner: Draft, live: boolean): string[] {
  return [...owner.properties.keys(), ...(live ? owner.attributes.keys() : [])];
}

/** `name` is a field or, with `next` as the field, a capability or a requirement. */
function lookUp(owner: Owner, name: string, next: string | undefined, live: boolean): Found | undefined {
  const has = (draft: Draft | undefined, key: string): boolean =>
    draft !== undefined && (draft.properties.has(key) || (live && draft.attributes.has(key)));
  if (owner.kind === 'node' && next !== undefined) {
    if (has(owner.capabilities.get(name), next)) return { steps: [], capability: name, name: next, used: 2 };
    const link = owner.links.find(({ requirement }) => requirement === name);
    if (link) {
      const relationship: EntityStep = { to: 'relationship', requirement: name };
      const steps: EntityStep[] = [relationship, { to: 'target' }];
      const { target, capability } = link;
      const inCapability = has(target.capabilities.get(capability ?? ''), next);
      if (inCapability && (!has(target, next) || isAssigned(target.capabilities.get(capability ?? ''), next))) {
        return { steps, capability, name: next, used: 2 };
      }
      if (has(target, next)) return { steps, name: next, used: 2 };
      if (has(link, next)) return { steps: [relationship], name: next, used: 2 };
    }
  }
  return has(owner, name) ? { steps: [], name, used: 1 } : undefined;
}

function isAssigned(owner: Draft | undefined, name: string): boolean {
  return Boolean(
    owner?.properties.get(name)?.default ?? owner?.layers.some((layer) => child(child(layer, 'properties'), name)),
  );
}

function reportMissing(owner: Owner, [first, second]: YamlNode[], live: boolean): undefined {
  const name = textOf(first) ?? '';
  const kind = live ? 'attribute' : 'property';
  const via = (node: NodeDraft): Draft | undefined =>
    node.links.find(({ requirement }) => requirement === name)?.target ?? node.capabilities.get(name);
  const inner = second && owner.kind === 'node' ? via(owner) : undefined;
  if (inner && second) return unknown(second, kind, textOf(second) ?? '', namesIn(inner, live), inner.name);
  if (!first) return undefined;
  if (owner.attributes.has(name)) {
    return error(
      first,
      'unknown-property',
      `"${name}" is an attribute of "${owner.name}". Read it with get_attribute.`,
    );
  }
  return unknown(first, kind, name, namesIn(owner, live), owner.name);
}

function output([first, ...rest]: YamlNode[], reader: ValueReader, { argument }: Call): Expression | undefined {
  const subject = subjectOf(first, reader);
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

function artifact([first, second, place]: YamlNode[], reader: ValueReader, { argument }: Call): Expression | undefined {
  const subject = subjectOf(first, reader);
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
