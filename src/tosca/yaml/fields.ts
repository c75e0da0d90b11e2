/** Properties, attributes and parameters, as the topology holds them. */
import { type Expression, literal } from '../expression.js';
import { needsOf } from '../references.js';
import { hasUnits } from '../scales.js';
import type { Field, HasFields, Output, Parameter, Schema } from '../topology.js';
import { type Definition, type Definitions, refuseFixed, type Section } from './definitions.js';
import type { Draft } from './drafts.js';
import { checkKeys, child, descriptionOf, entriesOf, isNull, membersOf, unknown } from './shape.js';
import { error, keyOf, looseness, positionOf, type YamlNode } from './tree.js';
import { scaleOf, type ValueReader } from './values.js';

/** Levels of a data type that a schema goes into, as data types may contain themselves. */
const SCHEMA_DEPTH = 4;

/** Those of a template, a capability, an artifact or a policy. */
export function readFields(owner: Draft, values: ValueReader): HasFields {
  const properties = membersOf(owner.layers, 'properties');
  const attributes = membersOf(owner.layers, 'attributes');
  for (const [name, nodes] of properties) {
    if (owner.properties.has(name)) continue;
    const at = keyOf(nodes.at(-1) as YamlNode);
    if (!owner.attributes.has(name)) unknown(at, 'property', name, owner.properties.keys(), owner.type.name);
    else if (attributes.has(name)) error(at, 'duplicate-key', `"${name}" is also under "attributes". Remove it here.`);
    else {
      looseness(at, 'loose-syntax', `"${name}" is an attribute. Move it under "attributes".`);
      attributes.set(name, nodes);
    }
  }
  const read = (section: Section, assigned: Map<string, YamlNode[]>): [string, Field][] =>
    [...owner[section].values()].map((definition) => {
      const { name, type, required } = definition;
      const node = valueNode(definition, section, assigned.get(name));
      if (node) return [name, field(node, definition, values)];
      if (section === 'properties' && required && !owner.isAbstract) {
        error(owner.at, 'missing-property', `"${owner.name}" needs a value for the property "${name}".`);
      }
      return [name, { type }];
    });
  const fields = { properties: read('properties', properties), attributes: read('attributes', attributes) };
  for (const [name, nodes] of attributes) {
    if (owner.attributes.has(name)) continue;
    const [node, property] = [nodes.at(-1) as YamlNode, owner.properties.get(name)];
    if (property) fields.attributes.push([name, field(node, property, values)]);
    else unknown(keyOf(node), 'attribute', name, owner.attributes.keys(), owner.type.name);
  }
  return { properties: Object.fromEntries(fields.properties), attributes: Object.fromEntries(fields.attributes) };
}

/** The properties that have a value. Whoever acts on them knows which it takes, so a type that declares none accepts any. */
export function propertyValues(owner: Draft, values: ValueReader): [string, Expression][] {
  if (owner.properties.size > 0) {
    return Object.entries(readFields(owner, values).properties).flatMap(([key, { value }]) =>
      value ? [[key, value]] : [],
    );
  }
  const assigned = [...membersOf(owner.layers, 'properties')];
  return assigned.map(([key, nodes]) => [key, values.expression(nodes.at(-1) as YamlNode)]);
}

/** The value that is assigned last, else the default. */
function valueNode(definition: Definition, section: Section, assigned: YamlNode[] = []): YamlNode | undefined {
  const node = assigned.findLast((candidate) => candidate.file.grammar.strict || !isNull(candidate));
  if (node && definition.isFixed) refuseFixed(node, definition.name);
  const { base } = definition.type;
  // An attribute may be assigned as `{ description, value }`.
  const isLong = section === 'attributes' && base !== 'map' && base !== 'any';
  if (isLong && (child(node, 'value') ?? child(node, 'description'))) return child(node, 'value') ?? definition.default;
  return node ?? definition.default;
}

/** What a template declares for one field, without reading the others. */
export function declaredValue(owner: Draft, name: string, values: ValueReader): Expression {
  for (const section of ['attributes', 'properties'] as const) {
    const definition = owner[section].get(name);
    const node = definition && valueNode(definition, section, membersOf(owner.layers, section).get(name));
    if (node) return values.expression(node, definition);
  }
  return literal(null);
}

function field(node: YamlNode, definition: Definition, values: ValueReader): Field {
  const { type } = definition;
  const value = values.expression(node, definition);
  if (value.kind === 'value' && values.clauses(definition).every((clause) => needsOf(clause) === 'nothing')) {
    return { type, value };
  }
  const rules = schemaOf(definition, values, 0);
  return hasRules(rules) ? { type, value, rules } : { type, value };
}

function hasRules(schema: Schema | undefined): boolean {
  if (!schema) return false;
  const { constraints, validations, keys, entries, fields = [] } = schema;
  return Boolean(constraints ?? validations) || hasUnits(schema) || [keys, entries, ...fields].some(hasRules);
}

export function parameterOf(definition: Definition, values: ValueReader, depth = 0): Parameter {
  const { name, required, layers } = definition;
  const at = depth === 0 ? (layers[0] ?? definition.default) : undefined;
  const fallback = (node: YamlNode) => {
    if (depth === 0) return values.constant(node, definition);
    const value = values.expression(node, definition);
    return value.kind === 'value' ? value.value : null;
  };
  return {
    name,
    ...schemaOf(definition, values, depth),
    required,
    default: definition.default && fallback(definition.default),
    description: descriptionOf(layers),
    at: at && positionOf(at),
  };
}

function schemaOf(definition: Definition, values: ValueReader, depth: number): Schema {
  const { type, constraints, keys, entries } = definition;
  const schema: Schema = { type, ...scaleOf(definition) };
  const validations = values.clauses(definition);
  if (constraints.length > 0) schema.constraints = constraints;
  if (validations.length > 0) schema.validations = validations;
  if (depth >= SCHEMA_DEPTH) return schema;
  const fields = values.reading.definitions.fieldsOf(definition);
  values.spend(definition.layers[0]);
  if (fields) schema.fields = [...fields.values()].map((one) => parameterOf(one, values, depth + 1));
  if (keys) schema.keys = schemaOf(keys, values, depth + 1);
  if (entries) schema.entries = schemaOf(entries, values, depth + 1);
  return schema;
}

export function readOutputs(section: YamlNode | undefined, values: ValueReader): Output[] {
  return [...entriesOf(section)].flatMap(([name, node]) => {
    const definition = values.reading.definitions.define(name, [node]);
    if (!definition.default) return error(node, 'missing-key', `The output "${name}" needs a "value".`) ?? [];
    if (definition.layers.length === 0 && child(node, 'value')) checkKeys(node, 'definition');
    const value = values.expression(definition.default, definition);
    return { name, value, description: descriptionOf(definition.layers), at: positionOf(node) };
  });
}

export function inputsIn(holder: YamlNode | undefined, definitions: Definitions): Map<string, Definition> {
  return new Map(
    [...entriesOf(child(holder, 'inputs'))].map(([name, node]) => [name, definitions.define(name, [node])]),
  );
}
