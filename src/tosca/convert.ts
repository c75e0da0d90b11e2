import { load, YAMLException } from 'js-yaml';
import { refusal } from './diagnostics.js';
import { checkingIn, scopeOfInputs } from './evaluate.js';
import type { Parameter, ValueType } from './topology.js';
import type { Value } from './value.js';
import { BASES, scalarOfBase, valueProblem } from './value-problem.js';

/** Reads a command-line input or a script's output. The text may be a secret, so a Refusal does not repeat it. */
export function convertText(text: string, type: ValueType): Value {
  if (type.base === 'string') return text;
  if (type.base === 'any') return untypedValue(text);
  const value = type.base === 'list' || type.base === 'map' ? collection(text) : scalarOfBase(text.trim(), type.base);
  if (value !== undefined && BASES[type.base].holds(value)) return value;
  throw refusal('bad-value', `Expected ${BASES[type.base].noun}${type.name ? `, of type ${type.name}` : ''}.`);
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
  const problem = valueProblem(parameter, value, parameter.name, checkingIn(scopeOfInputs({})));
  return problem && `Input ${problem}.`;
}
