/** Property, attribute and parameter definitions, with their refinements and data types folded in. */
import { cached } from '../collections.js';
import { constraintOperators } from '../constraints.js';
import { plainScalar } from '../convert.js';
import { messageOf } from '../diagnostics.js';
import type { Constraint, ValueType } from '../topology.js';
import { asText, own, type Value } from '../value.js';
import { checkKeys, child, isNull, type Layers, namedItemsOf, pick, textOf, unknown } from './shape.js';
import { error, keyOf, warning, type YamlNode } from './tree.js';
import type { Type, TypeSystem } from './types.js';

const BASES: Record<string, ValueType['base']> = {
  integer: 'integer',
  float: 'float',
  boolean: 'boolean',
  list: 'list',
  range: 'list',
  map: 'map',
  any: 'any',
  null: 'any',
  nil: 'any',
};

export interface Definition {
  name: string;
  /** Those of its layers that are definitions and not bare values. */
  layers: Layers;
  dataType?: Type;
  type: ValueType;
  required: boolean;
  default?: YamlNode;
  constraints: Constraint[];
  /** TOSCA 2.0's clauses. */
  validations: YamlNode[];
  units?: Record<string, number>;
  /** Of the number in a scalar. */
  amount?: Definition;
  /** Its value may not be assigned. */
  isFixed?: boolean;
  keys?: Definition;
  entries?: Definition;
}

export type Section = 'properties' | 'attributes';

export class Definitions {
  readonly #types: TypeSystem;
  readonly #ofType = { properties: new Map<Type, Fields>(), attributes: new Map<Type, Fields>() };
  readonly #entrySchemas = new Map<YamlNode, Definition | undefined>();

  constructor(types: TypeSystem) {
    this.#types = types;
  }

  ofType(type: Type, section: Section): Fields {
    return cached(this.#ofType[section], type, () => this.ofMembers(this.#types.members(type, section), section));
  }

  ofMembers(members: ReadonlyMap<string, Layers>, section: Section): Fields {
    const fields = new Map<string, Definition>();
    for (const [name, layers] of members) {
      const [first] = layers;
      const needsDefinition = section === 'properties' || first?.file.grammar.strict;
      if (first && needsDefinition && !this.isDefinition(first)) {
        if (first.kind === 'map') checkKeys(first, 'definition');
        else error(first, 'wrong-shape', `"${name}" needs a definition, such as "{ type: string, default: ... }".`);
      }
      fields.set(name, this.define(name, layers));
    }
    return fields;
  }

  /** The properties of a complex data type. */
  fieldsOf({ dataType }: Definition): Fields | undefined {
    const fields = dataType && !dataType.primitive ? this.ofType(dataType, 'properties') : undefined;
    return fields?.size ? fields : undefined;
  }

  /** Where the grammar allows both, tells `{ type: string, default: a }` from a value. */
  isDefinition(node: YamlNode): boolean {
    if (node.kind !== 'map') return false;
    const known = node.file.grammar.keys.definition;
    return [...node.entries.keys()].every((key) => known.has(key)) || this.namesType(node);
  }

  namesType(node: YamlNode): boolean {
    const type = child(node, 'type');
    return type?.kind === 'scalar' && this.#types.find('data', type.text, type.file) !== undefined;
  }

  /** A layer that is a bare value sets the default. */
  define(name: string, all: Layers): Definition {
    const layers: YamlNode[] = [];
    let value: YamlNode | undefined;
    let isFixed = false;
    for (const layer of all) {
      const isDefinition = this.isDefinition(layer);
      if (isDefinition) checkKeys(layer, 'definition');
      if (isDefinition) layers.push(layer);
      const given = isDefinition
        ? (child(layer, 'value') ?? child(layer, 'default'))
        : isNull(layer)
          ? undefined
          : layer;
      if (given && isFixed) refuseFixed(given, name);
      value = given ?? value;
      isFixed ||= isDefinition && layer.file.grammar.strict && child(layer, 'value') !== undefined;
    }
    const schema = this.schema(name, layers);
    // In 1.x, null is the same as no value, and the type "null" has no other.
    const required = (flagOf(pick(layers, 'required')) ?? true) && schema.dataType?.primitive !== 'null';
    return { ...schema, required, default: value, isFixed };
  }

  schema(name: string, layers: Layers): Definition {
    const reference = pick(layers, 'type', 'type');
    const dataType = this.#types.resolve('data', reference);
    if (reference && dataType?.name === 'scalar') {
      error(reference, 'bad-scalar-type', '"scalar" has no units. Use a data type that is derived from it.');
    }
    const base = dataType?.primitive ? (own(BASES, dataType.primitive) ?? 'string') : complexBase(dataType);
    const type = dataType && dataType.name !== base ? { base, name: dataType.name } : { base };
    const all = [...(dataType?.layers ?? []), ...layers];
    const constraints = all.flatMap((layer) => constraintsOf(child(layer, 'constraints'), base));
    const validations = all.flatMap((layer) => child(layer, 'validation') ?? []);
    const definition: Definition = { name, layers, dataType, type, required: false, constraints, validations };
    if (dataType?.primitive === 'scalar') {
      definition.units = dataType.layers[0]?.file.grammar.v2?.unitsOf(dataType);
      definition.amount = this.#part(name, all, 'data_type');
    }
    return { ...definition, keys: this.#part(name, all, 'key_schema'), entries: this.#part(name, all, 'entry_schema') };
  }

  #part(name: string, layers: Layers, key: string): Definition | undefined {
    const node = pick(layers, key);
    if (!node) return undefined;
    if (!this.#entrySchemas.has(node)) {
      // Entered first, so that a list of its own type comes to an end.
      this.#entrySchemas.set(node, undefined);
      if (node.kind !== 'scalar') checkKeys(node, 'schema');
      this.#entrySchemas.set(node, this.schema(name, [node]));
    }
    return this.#entrySchemas.get(node);
  }
}

export type Fields = ReadonlyMap<string, Definition>;

export function refuseFixed(at: YamlNode, name: string): void {
  error(at, 'fixed-value', `"${name}" has a fixed "value". Remove this one, or make that a "default".`);
}

function complexBase(type: Type | undefined): ValueType['base'] {
  return type?.layers.some((layer) => child(layer, 'properties')) ? 'map' : 'any';
}

export function flagOf(node: YamlNode | undefined): boolean | undefined {
  const text = textOf(node)?.toLowerCase();
  if (!node || text === undefined) return undefined;
  if (node.file.grammar.strict && !/^(true|false)$/.test(textOf(node) ?? ''))
    error(node, 'bad-value', 'Write true or false here.');
  if (text === 'true' || text === 'yes') return true;
  return text === 'false' || text === 'no' ? false : error(node, 'bad-value', 'Write true or false here.');
}

function constraintsOf(list: YamlNode | undefined, base: ValueType['base']): Constraint[] {
  return namedItemsOf(list).flatMap(([name, node]) => {
    if (name === 'schema') return warning(node, 'not-enforced', 'A "schema" constraint is not checked.') ?? [];
    const operator = constraintOperators.find((known) => known === name);
    if (!operator) return unknown(keyOf(node), 'constraint', name, constraintOperators) ?? [];
    const operand = operandOf(node, base === 'string' && !operator.endsWith('length'));
    const problem = operandProblem(operator, operand);
    return problem ? (error(node, 'bad-constraint', `"${name}" ${problem}.`) ?? []) : [{ operator, operand }];
  });
}

function operandOf(node: YamlNode, isText: boolean): Value {
  if (node.kind === 'list') return node.items.map((item) => operandOf(item, isText));
  if (node.kind === 'map') {
    return Object.fromEntries([...node.entries].map(([key, value]) => [key, operandOf(value, false)]));
  }
  if (isText || !node.plain) return node.text;
  return node.text !== '' && Number.isFinite(Number(node.text)) ? Number(node.text) : plainScalar(node.text);
}

function operandProblem(operator: Constraint['operator'], operand: Value): string | undefined {
  if (operator === 'in_range' && !(Array.isArray(operand) && operand.length === 2)) return 'takes [lowest, highest]';
  if (operator === 'valid_values' && !Array.isArray(operand)) return 'takes a list';
  if (operator.endsWith('length') && !Number.isInteger(operand)) return 'takes an integer';
  try {
    if (operator === 'pattern') RegExp(asText(operand));
  } catch (cause) {
    return `takes a regular expression (${messageOf(cause)})`;
  }
  return undefined;
}
