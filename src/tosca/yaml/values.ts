/** Turns assigned YAML into expressions, by the declared type. */
import { plainScalar } from '../convert.js';
import { refusal } from '../diagnostics.js';
import { checkingIn, scopeOfInputs } from '../evaluate.js';
import { type Expression, literal, type Scale } from '../expression.js';
import { needsOf } from '../references.js';
import { hasUnits, scalarParts } from '../scales.js';
import type { Value } from '../value.js';
import { conformed, scalarOfBase, valueProblem } from '../value-problem.js';
import { callExpression } from './calls.js';
import { type Definition, refuseFixed } from './definitions.js';
import type { Owner, Reading } from './drafts.js';
import { child, isNull, unknown, unsupported } from './shape.js';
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
const CLOSED = checkingIn(scopeOfInputs({}));

/** The definitions of what expressions give, where they are known. */
const definitionsOf = new WeakMap<Expression, Definition>();
/** The clauses that need no SELF, which are the same for every template. */
const sharedClauses = new WeakMap<Definition, Expression[]>();

export interface Manner {
  /** What `$value` is, in a validation clause. */
  validating?: Definition;
  /** A field's declared value takes the place of a reference to it, for what is decided before there is a model. */
  isSettling?: boolean;
}

/** Reads values on behalf of `self`, which is what SELF means in them. It is `unknown` in a type on its own. */
export class ValueReader implements Manner {
  readonly reading: Reading;
  readonly self: Owner | 'unknown' | undefined;
  readonly validating?: Definition;
  readonly isSettling?: boolean;

  constructor(reading: Reading, self?: Owner | 'unknown', { validating, isSettling }: Manner = {}) {
    this.reading = reading;
    this.self = self;
    this.validating = validating;
    this.isSettling = isSettling;
  }

  expression(node: YamlNode, definition?: Definition): Expression {
    const { spent } = this.reading;
    this.spend(node);
    spent.depth++;
    const call = node.file.grammar.callIn(node);
    const expression = call ? callExpression(call, this) : this.#data(node, definition);
    if (definition && !call && node.file.grammar.strict) node.file.grammar.v2?.checkValue(node, definition);
    if (definition && expression.kind === 'value') this.#check(node, expression.value, definition);
    spent.depth--;
    return expression;
  }

  /** Counts one more value, and refuses past the limit. */
  spend(at: YamlNode | undefined): void {
    const { spent } = this.reading;
    if (++spent.values <= MAX_VALUES && spent.depth <= MAX_DEPTH) return;
    const message = `Defaults and references expand to more than ${MAX_VALUES} values or ${MAX_DEPTH} levels. Simplify them.`;
    throw refusal('too-large', message, at && positionOf(at));
  }

  /** Checks one level: the parts of a list or a map have had their turn. */
  #check(node: YamlNode, value: Value, definition: Definition): void {
    const { type, constraints, name, amount } = definition;
    const validations = this.clauses(definition).filter((clause) => needsOf(clause) === 'nothing');
    const schema = { type, constraints, validations, ...scaleOf(definition) };
    const problem = valueProblem(schema, value, name, CLOSED);
    if (problem) return error(node, 'bad-value', `${problem}.`);
    if (amount && value !== null) this.#check(node, scalarParts(value, schema)[0], amount);
  }

  clauses(definition: Definition): Expression[] {
    if (definition.validations.length === 0) return [];
    const shared = sharedClauses.get(definition);
    if (shared) return shared;
    const reader = new ValueReader(this.reading, this.self ?? 'unknown', { validating: definition });
    const clauses = definition.validations.map((node) => reader.condition(node));
    if (!definition.validations.some(refersOutward)) sharedClauses.set(definition, clauses);
    return clauses;
  }

  /** A validation clause, a filter or a precondition of TOSCA 2.0. */
  condition(node: YamlNode): Expression {
    if (node.file.grammar.callIn(node) || (node.kind === 'scalar' && node.text === 'true'))
      return this.expression(node);
    return literal(
      error(node, 'wrong-shape', 'A condition is one call, such as { $equal: [a, b] }. Join several with $and.') ??
        null,
    );
  }

  /** For what has to be known before anything runs. */
  constant(node: YamlNode, definition?: Definition): Value | undefined {
    const expression = this.expression(node, definition);
    if (expression.kind === 'value') return expression.value;
    return unsupported(node, 'A function in this place', 'Write the value itself.');
  }

  /** Notes that an expression gives the part at `path` of a value so defined, and reports a path that leads nowhere. */
  typed(expression: Expression, whole: Definition, path: YamlNode[]): Expression {
    let definition: Definition | undefined = whole;
    for (const step of path) {
      const fields = definition && this.reading.definitions.fieldsOf(definition);
      if (!definition || step.kind !== 'scalar' || step.file.grammar.callIn(step)) definition = definition?.entries;
      else if (fields)
        definition = fields.get(step.text) ?? unknown(step, 'property', step.text, fields.keys(), definition.type.name);
      else if (/^(list|map|any)$/.test(definition.type.base)) definition = definition.entries;
      else
        definition = error(
          step,
          'bad-path',
          `"${definition.name}" is of type ${definition.type.base}, and has no entry "${step.text}".`,
        );
    }
    if (definition) definitionsOf.set(expression, definition);
    return expression;
  }

  /** How the arguments of a function compare, if the type of one says so. */
  scaleAmong(args: Expression[]): Scale | undefined {
    const scales = args.map((one) => (one.kind === 'call' && one.scale) || scaleOf(definitionsOf.get(one)));
    return scales.find((scale) => hasUnits(scale) || scale.primitive === 'version' || scale.primitive === 'timestamp');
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
      if (!fields) this.#checkKey(key, keyOf(value), node, definition?.keys);
      if (fields?.get(key)?.isFixed) refuseFixed(value, key);
      entries.push([unescaped(key, node), this.expression(value, fields ? fields.get(key) : definition?.entries)]);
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

  #checkKey(key: string, at: YamlNode, map: YamlMap, definition: Definition | undefined): void {
    const { strict } = map.file.grammar;
    if (strict && /^\$[^$]/.test(key)) {
      unsupported(at, 'A function as a key', 'For text that starts with a dollar sign, write "$$".');
    } else if (map.entries.size === 1 && /^\$?get_[a-z_]+$/.test(key)) {
      const names = ['input', 'property', 'attribute', 'artifact'].map((name) => `${strict ? '$' : ''}get_${name}`);
      unknown(at, 'function', key, names);
    } else if (definition) {
      this.#check(at, conformed(key, definition.type), { ...definition, name: `${definition.name}.${key}` });
    }
  }
}

export function scaleOf(definition: Definition | undefined): Scale {
  const { dataType, type, units } = definition ?? {};
  return { ...(dataType?.primitive !== type?.base && { primitive: dataType?.primitive }), ...(units && { units }) };
}

function refersOutward(node: YamlNode): boolean {
  if (node.kind === 'scalar') return false;
  if (node.kind === 'list') return node.items.some(refersOutward);
  return [...node.entries].some(([key, value]) => key.startsWith('$get_') || refersOutward(value));
}

function unescaped(text: string, { file }: YamlNode): string {
  return file.grammar.strict && text.startsWith('$$') ? text.slice(1) : text;
}

type Literal = Extract<Expression, { kind: 'value' }>;

function isLiteral(expression: Expression): expression is Literal {
  return expression.kind === 'value';
}

/** Text that does not fit the type is left as it is, for the check that follows to report. */
function scalarValue(node: YamlScalar, definition: Definition | undefined): Value {
  if (isNull(node)) return null;
  const base = definition?.type.base ?? 'any';
  const text = unescaped(node.text, node);
  const { strict } = node.file.grammar;
  if (base === 'any' && strict && node.plain && /^[-+.\d]/.test(text)) return scalarOfBase(text, 'float') ?? text;
  if (base === 'any') return node.plain ? plainScalar(text) : text;
  if (base === 'string' || base === 'list' || base === 'map') return text;
  const value = scalarOfBase(node.text, base);
  if (value !== undefined && !node.plain && !strict)
    warning(node, 'loose-syntax', `"${definition?.name}" is no string. Remove the quotes.`);
  return value ?? node.text;
}
