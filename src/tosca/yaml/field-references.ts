/** Finds the template and the field that `get_property` and `get_attribute` mean. */
import { type Entity, type EntityStep, type Expression, literal } from '../expression.js';
import { asText, isMap, own, type Value } from '../value.js';
import { type Draft, type NodeDraft, type Owner, stackOf } from './drafts.js';
import { declaredValue } from './fields.js';
import type { Call } from './grammar.js';
import { child, textOf, unknown, unsupported } from './shape.js';
import { error, positionOf, warning, type YamlNode } from './tree.js';
import { ValueReader } from './values.js';

interface FieldReference {
  of: Entity;
  holder: Draft;
  capability?: string;
  name: string;
  path: YamlNode[];
}

export function fieldOf(
  { of, holder, capability, name, path }: FieldReference,
  reader: ValueReader,
  call: Call,
): Expression {
  const definition = holder.properties.get(name) ?? holder.attributes.get(name);
  const live = call.name === 'get_attribute';
  const steps = path.map((step) => reader.expression(step));
  const at = positionOf(call.argument);
  const reference: Expression = { kind: 'field', of, capability, names: [name], path: steps, live, at };
  const expression = reader.isSettling && !live ? (inlined(holder, name, steps) ?? reference) : reference;
  return definition ? reader.typed(expression, definition, path) : expression;
}

/** The declared value of a field, in place of a reference to it. */
export function inlined(holder: Draft, name: string, path: Expression[]): Expression | undefined {
  const self = 'kind' in holder ? (holder as Owner) : holder.owner;
  const whole = declaredValue(holder, name, new ValueReader(holder.reading, self, { isSettling: true }));
  return partOf(whole, path);
}

/** Undefined where the part cannot be told before the value is evaluated. */
export function partOf(whole: Expression, path: Expression[]): Expression | undefined {
  if (path.length === 0) return whole;
  if (whole.kind === 'input') return { ...whole, path: [...whole.path, ...path] };
  if (whole.kind !== 'value' || !path.every((step) => step.kind === 'value')) return undefined;
  const entry = (value: Value, key: Value): Value =>
    (isMap(value) ? own(value, asText(key)) : Array.isArray(value) ? value[Number(key)] : null) ?? null;
  return literal(path.reduce((value, step) => entry(value, step.value), whole.value));
}

/** A field of something that has no instances: a policy, a group, or a relationship template that nothing uses. */
export function staticField([first, second, ...path]: YamlNode[], reader: ValueReader): Expression | undefined {
  const holder = reader.reading.statics.get(textOf(first) ?? '');
  const name = textOf(second) ?? '';
  if (!holder || !second) return undefined;
  if (!holder.properties.has(name) && !holder.attributes.has(name)) {
    return unknown(second, 'property', name, holder.properties.keys(), holder.name);
  }
  const steps = path.map((step) => reader.expression(step));
  return inlined(holder, name, steps) ?? unsupported(second, 'A path into this value', 'Refer to its origin.');
}

interface Subject {
  entity: Entity;
  /** What may have the name: one template or, for HOST, the whole stack below. */
  owners: Iterable<Owner>;
  nearest: Owner;
}

export function ownerNamed(node: YamlNode | undefined, { self, reading }: ValueReader): Subject | undefined {
  const name = textOf(node);
  if (!node || name === undefined) return undefined;
  const one = (owner: Owner, steps: EntityStep[], start?: string): Subject => ({
    entity: start === undefined ? { steps } : { node: start, steps },
    owners: [owner],
    nearest: owner,
  });
  const misplaced = (where: string): undefined =>
    error(node, 'bad-reference', `${name} has a meaning only ${where}. Name a node instead.`);
  if (self === 'unknown') {
    const named = reading.nodes.get(name);
    return named && one(named, [], named.name);
  }
  if (name === 'SELF') return self ? one(self, []) : misplaced('in a node or a relationship');
  if (name === 'SOURCE' || name === 'TARGET') {
    const to = name === 'SOURCE' ? 'source' : 'target';
    return self?.kind === 'relationship' ? one(self[to], [{ to }]) : misplaced('in a relationship');
  }
  if (name === 'HOST') {
    if (self?.kind === 'node' && !self.host && self.unmet.size > 0) return undefined;
    if (self?.kind !== 'node' || !self.host) return misplaced('in a node that has a host');
    return { ...one(self.host, [{ to: 'host' }]), owners: stackOf(self.host) };
  }
  if (reading.nodes.has(name)) {
    const named = reading.nodes.get(name);
    return named && one(named, [], named.name);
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
  holder: Draft;
  capability?: string;
  name: string;
  /** How many of the arguments after the subject it took. */
  used: number;
}

export function fieldCall([first, ...rest]: YamlNode[], reader: ValueReader, call: Call): Expression | undefined {
  if (reader.reading.statics.has(textOf(first) ?? '')) return staticField([first as YamlNode, ...rest], reader);
  const subject = ownerNamed(first, reader);
  const [name, next] = [textOf(rest[0]), rest[1]?.kind === 'scalar' ? rest[1].text : undefined];
  if (!subject || name === undefined) return undefined;
  const live = call.name === 'get_attribute';
  const steps = [...subject.entity.steps];
  for (const owner of subject.owners) {
    const found = lookUp(owner, name, next, live);
    if (found) {
      const of = { ...subject.entity, steps: [...steps, ...found.steps] };
      return fieldOf({ ...found, of, path: rest.slice(found.used) }, reader, call);
    }
    steps.push({ to: 'host' });
  }
  const { nearest, entity } = subject;
  if (reader.isSettling || (nearest.kind === 'node' && nearest.unmet.has(name))) return undefined;
  const offers =
    nearest.kind === 'node' ? [...nearest.capabilities.values()].filter((one) => one.properties.has(name)) : [];
  const [holder] = offers;
  if (!holder || offers.length > 1 || next !== undefined) return reportMissing(nearest, rest, live);
  warning(
    rest[0] as YamlNode,
    'loose-syntax',
    `"${name}" belongs to the capability "${holder.name}". Name that first.`,
  );
  return fieldOf({ of: entity, holder, capability: holder.name, name, path: [] }, reader, call);
}

function namesIn(owner: Draft, live: boolean): string[] {
  return [...owner.properties.keys(), ...(live ? owner.attributes.keys() : [])];
}

/** `name` is a field or, with `next` as the field, a capability or a requirement. */
function lookUp(owner: Owner, name: string, next: string | undefined, live: boolean): Found | undefined {
  const has = (draft: Draft | undefined, key: string): boolean =>
    draft !== undefined && (draft.properties.has(key) || (live && draft.attributes.has(key)));
  if (owner.kind === 'node' && next !== undefined) {
    const offered = owner.capabilities.get(name);
    if (offered && has(offered, next)) return { steps: [], holder: offered, capability: name, name: next, used: 2 };
    const link = owner.links.find(({ requirement }) => requirement === name);
    if (link) {
      const relationship: EntityStep = { to: 'relationship', requirement: name };
      const steps: EntityStep[] = [relationship, { to: 'target' }];
      const { target, capability } = link;
      const offer = target.capabilities.get(capability ?? '');
      if (offer && has(offer, next) && (!has(target, next) || isAssigned(offer, next))) {
        return { steps, holder: offer, capability, name: next, used: 2 };
      }
      if (has(target, next)) return { steps, holder: target, name: next, used: 2 };
      if (has(link, next)) return { steps: [relationship], holder: link, name: next, used: 2 };
    }
  }
  return has(owner, name) ? { steps: [], holder: owner, name, used: 1 } : undefined;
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
