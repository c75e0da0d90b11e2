/** Turns assigned YAML into expressions, by the declared type. */
import { plainScalar, scalarOfBase, valueProblem } from '../convert.js';
import { refusal } from '../diagnostics.js';
import { type Expression, literal } from '../expression.js';
import type { Field, HasFields, Parameter, Schema } from '../topology.js';
import type { Value } from '../value.js';
import { callExpression } from './calls.js';
import type { Definition, Section } from './definitions.js';
import type { Draft, Owner, Reading } from './drafts.js';
import { child, descriptionOf, isNull, membersOf, unknown } from './shape.js';
import {
  error,
  keyOf,
  positionOf,
  warning,
  type YamlList,
  type YamlMap,
  type YamlNode,
  type YamlScalar,
} from './tree.js';

const MAX_VALUES = 3_000_000;
const MAX_DEPTH = 200;
/** Levels of a data type that an input's description goes into, as data types may contain themselves. */
const SCHEMA_DEPTH = 4;

/** Reads values on behalf of `self`, which is what SELF means in them. */
export class ValueReader {
  readonly reading: Reading;
  readonly self: Owner | undefined;
  #depth = 0;

  constructor(reading: Reading, self?: Owner) {
    this.reading = reading;
    this.self = self;
  }

  expression(node: YamlNode, definition?: Definition): Expression {
    if (++this.reading.values > MAX_VALUES || this.#depth > MAX_DEPTH) {
      const message = `Defaults expand to more than ${MAX_VALUES} values or ${MAX_DEPTH} levels. Simplify the data types.`;
      throw refusal('too-large', message, positionOf(node));
    }
    this.#depth++;
    const call = node.file.grammar.callIn(node);
    const expression = call ? callExpression(call, this) : this.#data(node, definition);
    this.#depth--;
    if (definition && expression.kind === 'value') {
      const { type, dataType, constraints, name } = definition;
      const problem = valueProblem({ type, primitive: dataType?.primitive, constraints }, expression.value, name);
      if (problem) error(node, 'bad-value', `${problem}.`);
    }
    return expression;
  }

  /** For what has to be known before anything runs. */
  constant(node: YamlNode, definition?: Definition): Value | undefined {
    const expression = this.expression(node, definition);
    if (expression.kind === 'value') return expression.value;
    return error(node, 'unsupported', 'A function is not supported here. Write the value itself.');
  }

  #data(node: YamlNode, definition: Definition | undefined): Expression {
    if (node.kind === 'scalar') return literal(scalarValue(node, definition));
    return node.kind === 'list' ? this.#list(node, definition) : this.#map(node, definition);
  }

  #list(node: YamlList, definition: Definition | undefined): Expression {
    const items = node.items.map((item) => this.expression(item, definition?.entries));
    return items.every(isLiteral) ? literal(items.map(({ value }) => value)) : { kind: 'list', items };
  }

  #map(node: YamlMap, definition: Definition | undefined): Expression {
    const fields = definition && this.reading.definitions.fieldsOf(definition);
    const entries: [string, Expression][] = [];
    for (const [key, value] of node.entries) {
      if (fields && !fields.has(key)) unknown(keyOf(value), 'property', key, fields.keys(), definition.type.name);
      if (node.entries.size === 1 && /^\$?get_[a-z_]+$/.test(key) && !fields) {
        unknown(keyOf(value), 'function', key, ['get_input', 'get_property', 'get_attribute', 'get_artifact']);
      }
      entries.push([key, this.expression(value, fields ? fields.get(key) : definition?.entries)]);
    }
    for (const field of fields?.values() ?? []) {
      if (child(node, field.name)) continue;
      if (field.default) entries.push([field.name, this.expression(field.default, field)]);
      else if (field.required)
        error(node, 'missing-property', `"${definition?.name}" needs a value for "${field.name}".`);
    }
    if (entries.every((entry): entry is [string, Literal] => isLiteral(entry[1]))) {
      return literal(Object.fromEntries(entries.map(([key, { value }]) => [key, value])));
    }
    return { kind: 'map', entries: entries.map(([key, value]) => [literal(key), value]) };
  }

  /** The properties and attributes of a template, a capability, an artifact or a policy. */
  fields(owner: Draft): HasFields {
    const properties = membersOf(owner.layers, 'properties');
    const attributes = membersOf(owner.layers, 'attributes');
    for (const [name, nodes] of properties) {
      const at = keyOf(nodes.at(-1) as YamlNode);
      if (owner.properties.has(name)) continue;
      if (!owner.attributes.has(name)) unknown(at, 'property', name, owner.properties.keys(), owner.type.name);
      else if (attributes.has(name))
        error(at, 'duplicate-key', `"${name}" is also under "attributes". Remove it here.`);
      else {
        warning(at, 'loose-syntax', `"${name}" is an attribute. Move it under "attributes".`);
        attributes.set(name, nodes);
      }
    }
    const fields = {
      properties: this.#section(owner, 'properties', properties),
      attributes: this.#section(owner, 'attributes', attributes),
    };
    for (const [name, nodes] of attributes) {
      if (owner.attributes.has(name)) continue;
      const [node, property] = [nodes.at(-1) as YamlNode, owner.properties.get(name)];
      if (property) fields.attributes.push([name, { type: property.type, value: this.expression(node, property) }]);
      else unknown(keyOf(node), 'attribute', name, owner.attributes.keys(), owner.type.name);
    }
    return { properties: Object.fromEntries(fields.properties), attributes: Object.fromEntries(fields.attributes) };
  }

  #section(owner: Draft, section: Section, assigned: Map<string, YamlNode[]>): [string, Field][] {
    return [...owner[section].values()].map((definition) => {
      const { name, type } = definition;
      let node = assigned.get(name)?.findLast((candidate) => !isNull(candidate));
      // An attribute may be assigned as `{ description, value }`.
      if (section === 'attributes' && type.base !== 'map' && type.base !== 'any') node = child(node, 'value') ?? node;
      node ??= definition.default;
      if (node) return [name, { type, value: this.expression(node, definition) }];
      if (section === 'properties' && definition.required) {
        error(owner.at, 'missing-property', `"${owner.name}" needs a value for the property "${name}".`);
      }
      return [name, { type }];
    });
  }

  parameter(definition: Definition, depth = 0): Parameter {
    const { name, required, layers } = definition;
    const at = depth === 0 ? (layers[0] ?? definition.default) : undefined;
    return {
      name,
      ...this.#schema(definition, depth),
      required,
      default: definition.default && this.constant(definition.default, definition),
      description: descriptionOf(layers),
      at: at && positionOf(at),
    };
  }

  #schema(definition: Definition, depth: number): Schema {
    const { type, dataType, constraints, entries } = definition;
    const schema: Schema = { type };
    if (dataType?.primitive !== type.base) schema.primitive = dataType?.primitive;
    if (constraints.length > 0) schema.constraints = constraints;
    if (depth >= SCHEMA_DEPTH) return schema;
    const fields = this.reading.definitions.fieldsOf(definition);
    if (fields) schema.fields = [...fields.values()].map((field) => this.parameter(field, depth + 1));
    if (entries) schema.entries = this.#schema(entries, depth + 1);
    return schema;
  }
}

type Literal = Extract<Expression, { kind: 'value' }>;

function isLiteral(expression: Expression): expression is Literal {
  return expression.kind === 'value';
}

/** Text that does not fit the type is left as it is, for the check that follows to report. */
function scalarValue(node: YamlScalar, definition: Definition | undefined): Value {
  if (isNull(node)) return null;
  const base = definition?.type.base ?? 'any';
  if (base === 'any') return node.plain ? plainScalar(node.text) : node.text;
  if (base === 'string' || base === 'list' || base === 'map') return node.text;
  const value = scalarOfBase(node.text, base);
  if (value !== undefined && !node.plain)
    warning(node, 'loose-syntax', `"${definition?.name}" is no string. Remove the quotes.`);
  return value ?? node.text;
}
