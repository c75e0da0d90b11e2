import { append } from '../collections.js';
import { suggestion } from '../diagnostics.js';
import { type Expression, literal } from '../expression.js';
import type { Field, ValueType } from '../topology.js';
import type { Definitions } from './definitions.js';
import { localName, resolveName, setting } from './names.js';
import type { Reading } from './reading.js';
import type { Lineage } from './types.js';
import { childAt, childrenAt, type XmlElement } from './xml-tree.js';

/** Declared types are free text in practice, and scripts get text anyway. */
export const TEXT: ValueType = { base: 'string' };

const SCHEMA_GROUPS = new Set(['complexType', 'complexContent', 'extension', 'sequence', 'all', 'choice']);
const declarations = new WeakMap<Lineage, Map<string, string | undefined>>();

/** The properties of a template or capability: its type's, with the values that it assigns. */
export function readProperties(owner: XmlElement, lineage: Lineage, reading: Reading): Record<string, Field> {
  const declared = declaredProperties(lineage, reading.definitions);
  const fields = new Map<string, Field>();
  for (const [name, text] of declared) fields.set(name, fieldOf(textValue(text ?? '', owner, reading)));
  for (const [name, elements] of propertyElements(childAt(owner, 'Properties'))) {
    if (declared.size > 0 && !declared.has(name)) {
      const message = `The type "${localName(lineage.names[0] ?? '')}" declares no property "${name}".`;
      reading.diagnostics.warning('unknown-property', message + suggestion(name, declared.keys()), elements[0]?.at);
    }
    fields.set(name, fieldOf(valueOfAll(elements, reading) ?? fields.get(name)?.value));
  }
  return Object.fromEntries(fields);
}

/** What an artifact or policy holds, under `Properties` or directly, by local name. Empty entries are left out. */
export function readContent(owner: XmlElement | undefined, reading: Reading): Record<string, Expression> {
  const entries = [...propertyElements(childAt(owner, 'Properties') ?? owner)].flatMap(([name, elements]) => {
    const value = valueOfAll(elements, reading);
    return value ? [[name, value] as const] : [];
  });
  return Object.fromEntries(entries);
}

export function textOf(expression: Expression | undefined): string | undefined {
  return expression?.kind === 'value' && typeof expression.value === 'string' ? expression.value : undefined;
}

/** Properties normally sit in one wrapper element, but people also write them without it. */
function propertyElements(holder: XmlElement | undefined): Map<string, XmlElement[]> {
  const content = holder?.children.filter(({ name }) => !/^(documentation|ArtifactReferences)$/.test(name)) ?? [];
  const [only] = content;
  return byName(only && content.length === 1 && only.text.trim() === '' ? only.children : content);
}

function byName(elements: XmlElement[]): Map<string, XmlElement[]> {
  const groups = new Map<string, XmlElement[]>();
  for (const element of elements) append(groups, element.name, element);
  return groups;
}

function fieldOf(value: Expression | undefined): Field {
  if (!value) return { type: TEXT };
  return { type: value.kind === 'map' || value.kind === 'list' ? { base: value.kind } : TEXT, value };
}

/** Repeated elements give a list; an element with children, or with attributes alone, gives a map. */
function valueOfAll(elements: XmlElement[], reading: Reading): Expression | undefined {
  const values = elements.map((element): Expression | undefined => {
    const attributes = element.attributes.filter(({ namespace }) => namespace === '');
    const hasText = element.text.trim() !== '';
    if (element.children.length === 0 && (hasText || attributes.length === 0)) {
      return textValue(element.text, element, reading);
    }
    const entries = [
      ...attributes.map(({ name, value }) => [name, textValue(value, element, reading)] as const),
      ...[...byName(element.children)].map(([name, group]) => [name, valueOfAll(group, reading)] as const),
    ];
    return { kind: 'map', entries: entries.map(([name, value]) => [literal(name), value ?? literal('')]) };
  });
  return values.length === 1 ? values[0] : { kind: 'list', items: values.map((value) => value ?? literal('')) };
}

/** Empty text is no value: such a property is a slot for an operation's output. */
function textValue(raw: string, { at }: XmlElement, { inputs, diagnostics }: Reading): Expression | undefined {
  const text = raw.trim();
  if (!text.startsWith('get_input:')) return text === '' ? undefined : literal(text);
  const name = text.slice('get_input:'.length).trim();
  if (name === '') {
    diagnostics.error('bad-input', '"get_input:" needs the name of an input after it.', at);
    return undefined;
  }
  if (!inputs.has(name)) inputs.set(name, { name, type: TEXT, required: true, at });
  return { kind: 'input', name, path: [], at };
}

/** Names with their defaults, from Winery's key-value lists and from XML schemas. */
function declaredProperties(lineage: Lineage, definitions: Definitions): Map<string, string | undefined> {
  const known = declarations.get(lineage);
  if (known) return known;
  const declared = new Map<string, string | undefined>();
  for (const definition of lineage.elements.toReversed().flatMap((type) => childrenAt(type, 'PropertiesDefinition'))) {
    const keyed = childrenAt(definition, 'properties').map(
      (entry) => [childAt(entry, 'key')?.text.trim(), childAt(entry, 'defaultValue')?.text] as const,
    );
    for (const [name, text] of [...schemaProperties(definition, definitions), ...keyed]) {
      if (name) declared.set(name, text ?? declared.get(name));
    }
  }
  declarations.set(lineage, declared);
  return declared;
}

function schemaProperties(definition: XmlElement, definitions: Definitions): [string, string | undefined][] {
  const follow = (from: XmlElement, attributeName: string, kind: string) => {
    const text = setting(from, attributeName);
    return text === undefined ? undefined : definitions.all(kind).get(resolveName(from, text));
  };
  const properties: [string, string | undefined][] = [];
  // A set visits what is added meanwhile, once each, so extensions in a circle end.
  const parts = new Set([definition]);
  for (const part of parts) {
    const linked = [
      follow(part, 'element', 'element'),
      follow(part, 'type', 'complexType'),
      follow(part, 'base', 'complexType'),
    ];
    for (const next of linked) if (next) parts.add(next);
    for (const child of part.children) {
      if (SCHEMA_GROUPS.has(child.name)) parts.add(child);
      if (child.name !== 'element') continue;
      const member = follow(child, 'ref', 'element') ?? child;
      properties.push([setting(member, 'name') ?? '', setting(member, 'default') ?? setting(member, 'fixed')]);
    }
  }
  return properties;
}
