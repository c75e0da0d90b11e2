import { load, YAMLException } from 'js-yaml';
import { magnitude, scalarUnitTypes, unmetDemand } from './constraints.js';
import { refusal } from './diagnostics.js';
import type { Parameter, Schema, ValueType } from './topology.js';
import { isMap, own, type Value } from './value.js';

const BASES: Record<ValueType['base'], { noun: string; holds(value: Value): boolean }> = {
  string: { noun: 'a string', holds: (value) => typeof value === 'string' },
  integer: { noun: 'an integer', holds: Number.isSafeInteger },
  float: { noun: 'a number', holds: Number.isFinite },
  boolean: { noun: 'a boolean (true or false)', holds: (value) => typeof value === 'boolean' },
  list: { noun: 'a list, such as [a, b]', holds: Array.isArray },
  map: { noun: 'a map, such as {key: value}', holds: isMap },
  any: { noun: 'a value', holds: () => true },
};

/** Reads a command-line input or a script's output. The text may be a secret, so a Refusal does not repeat it. */
export function convertText(text: string, type: ValueType): Value {
  if (type.base === 'string') return text;
  if (type.base === 'any') return untypedValue(text);
  const value = type.base === 'list' || type.base === 'map' ? collection(text) : scalarOfBase(text.trim(), type.base);
  if (value !== undefined && BASES[type.base].holds(value)) return value;
  throw refusal('bad-value', `Expected ${BASES[type.base].noun}${type.name ? `, of type ${type.name}` : ''}.`);
}

/** Undefined if the text is no such value. */
export function scalarOfBase(text: string, base: 'integer' | 'float' | 'boolean'): number | boolean | undefined {
  if (base === 'boolean') return /^(true|yes|on)$/i.test(text) || (/^(false|no|off)$/i.test(text) ? false : undefined);
  const number = text === '' ? Number.NaN : Number(text);
  return BASES[base].holds(number) ? number : undefined;
}

/** An unquoted scalar of no declared type. Only what converts without loss does: `007` and `1.10` stay text. */
export function plainScalar(text: string): Value {
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return text.toLowerCase() === 'true';
  if (text === 'null' || text === '~') return null;
  return Number.isFinite(Number(text)) && String(Number(text)) === text ? Number(text) : text;
}

function untypedValue(text: string): Value {
  return /^(\[.*\]|\{.*\}|".*"|'.*')$/s.test(text) ? (collection(text) ?? text) : plainScalar(text);
}

function collection(text: string): Value | undefined {
  try {
    return load(text, { maxAliases: 0 }) as Value;
  } catch (cause) {
    if (cause instanceof YAMLException) return undefined;
    throw cause;
  }
}

/** The problem with a supplied value, as a sentence that names the input but not the value. */
export function checkInput(parameter: Parameter, value: Value): string | undefined {
  if (value === null) return parameter.required ? `Input "${parameter.name}" needs a value.` : undefined;
  const problem = valueProblem(parameter, value, parameter.name);
  return problem && `Input ${problem}.`;
}

/** Such as `"ports.0" has to be an integer`. */
export function valueProblem(schema: Schema, value: Value, name: string): string | undefined {
  if (value === null) return undefined;
  const { type, primitive = type.base, constraints = [], entries, fields } = schema;
  if (scalarUnitTypes.includes(primitive) && Number.isNaN(magnitude(value, primitive))) {
    return `"${name}" has to be a number with a unit of ${primitive}`;
  }
  if (!BASES[type.base].holds(value)) return `"${name}" has to be ${BASES[type.base].noun}`;
  const demand = unmetDemand(value, constraints, primitive);
  if (demand) return `"${name}" has to ${demand}`;
  if (typeof value !== 'object') return undefined;
  for (const [key, entry] of Object.entries(value)) {
    const entrySchema = fields ? fields.find((field) => field.name === key) : entries;
    if (fields && !entrySchema) return `"${name}" has no field "${key}"`;
    const problem = entrySchema && valueProblem(entrySchema, entry, `${name}.${key}`);
    if (problem) return problem;
  }
  const missing = fields?.find(
    (field) => field.required && field.default === undefined && isMap(value) && own(value, field.name) === undefined,
  );
  return missing && `"${name}" needs the field "${missing.name}"`;
}
