import { unmetDemand } from './constraints.js';
import type { Expression } from './expression.js';
import { amountOf, hasUnits } from './scales.js';
import type { Schema, ValueType } from './topology.js';
import { asText, isMap, own, type Value } from './value.js';

export const BASES: Record<ValueType['base'], { noun: string; holds(value: Value): boolean }> = {
  string: { noun: 'a string', holds: (value) => typeof value === 'string' },
  integer: { noun: 'an integer', holds: Number.isSafeInteger },
  float: { noun: 'a number', holds: Number.isFinite },
  boolean: { noun: 'a boolean (true or false)', holds: (value) => typeof value === 'boolean' },
  list: { noun: 'a list, such as [a, b]', holds: Array.isArray },
  map: { noun: 'a map, such as {key: value}', holds: isMap },
  any: { noun: 'a value', holds: () => true },
};

/** Undefined if the text is no such value. */
export function scalarOfBase(text: string, base: 'integer' | 'float' | 'boolean'): number | boolean | undefined {
  if (base === 'boolean') return /^(true|yes|on)$/i.test(text) || (/^(false|no|off)$/i.test(text) ? false : undefined);
  const number = text === '' ? Number.NaN : Number(text);
  return BASES[base].holds(number) ? number : undefined;
}

/** A scalar as the type would have it, where its text allows: a port that came as "80", a name that came as 80. */
export function conformed(value: Value, { base }: ValueType): Value {
  if (typeof value === 'object' || base === 'any' || base === 'list' || base === 'map') return value;
  return base === 'string' ? asText(value) : (scalarOfBase(asText(value), base) ?? value);
}

export interface Checking {
  /** Evaluates a validation clause. Only false is a breach: null means that it cannot be told yet. */
  verdict(clause: Expression, value: Value): Value;
  /** Takes scalars as `conformed` gives them. */
  lenient?: boolean;
}

/** Such as `"ports.0" has to be an integer`. It never repeats the value, which may be a secret. */
export function valueProblem(schema: Schema, given: Value, name: string, checking: Checking): string | undefined {
  if (given === null) return undefined;
  const { type, primitive, units, constraints = [], validations = [] } = schema;
  const value = checking.lenient ? conformed(given, type) : given;
  if (hasUnits(schema) && Number.isNaN(amountOf(value, schema))) {
    const wanted = units ? `, a space and one of ${Object.keys(units).join(', ')}` : ` with a unit of ${primitive}`;
    return `"${name}" has to be a number${wanted}`;
  }
  if (!BASES[type.base].holds(value)) return `"${name}" has to be ${BASES[type.base].noun}`;
  const demand = unmetDemand(value, constraints, schema);
  if (demand) return `"${name}" has to ${demand}`;
  const inner = typeof value === 'object' ? partProblem(schema, value, name, checking) : undefined;
  if (inner) return inner;
  const broken = validations.find((clause) => checking.verdict(clause, value) === false);
  const at = broken && 'at' in broken ? broken.at : undefined;
  return broken && `"${name}" has to meet the validation clause${at ? ` in line ${at.line} of ${at.file}` : ''}`;
}

function partProblem({ keys, entries, fields }: Schema, value: Value, name: string, checking: Checking) {
  for (const [key, entry] of Object.entries(value ?? {})) {
    const keyProblem = keys && valueProblem(keys, conformed(key, keys.type), key, checking);
    if (keyProblem) return `"${name}" has a wrong key: ${keyProblem}`;
    const entrySchema = fields ? fields.find((field) => field.name === key) : entries;
    if (fields && !entrySchema) return `"${name}" has no field "${key}"`;
    const problem = entrySchema && valueProblem(entrySchema, entry, `${name}.${key}`, checking);
    if (problem) return problem;
  }
  const missing = fields?.find(
    (field) => field.required && field.default === undefined && isMap(value) && own(value, field.name) === undefined,
  );
  return missing && `"${name}" needs the field "${missing.name}"`;
}

/** The value with the defaults of its data type's fields, and with its parts conformed to their types. */
export function withFieldDefaults({ type, entries, fields }: Schema, value: Value): Value {
  const part = (schema: Schema, given: Value): Value => withFieldDefaults(schema, conformed(given, schema.type));
  if (Array.isArray(value)) return entries ? value.map((item) => part(entries, item)) : value;
  if (!isMap(value)) return typeof value === 'string' ? conformed(value, type) : value;
  const filled = new Map(Object.entries(value));
  for (const [key, entry] of entries ? filled : []) filled.set(key, part(entries as Schema, entry));
  for (const field of fields ?? []) {
    const entry = filled.get(field.name) ?? field.default;
    if (entry !== undefined) filled.set(field.name, part(field, entry));
  }
  return Object.fromEntries(filled);
}
