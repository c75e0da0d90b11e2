import { isDeepStrictEqual } from 'node:util';
import type { Constraint } from './topology.js';
import { asText, isMap, own, type Value } from './value.js';

/** A unit and its decimal and binary multiples, such as b, kb and kib. */
function multiples(unit: string): Record<string, number> {
  const prefixed = ['k', 'm', 'g', 't'].flatMap((prefix, index): [string, number][] => [
    [`${prefix}${unit}`, 1000 ** (index + 1)],
    [`${prefix}i${unit}`, 1024 ** (index + 1)],
  ]);
  return Object.fromEntries([[unit, 1], ...prefixed]);
}

const UNITS: Record<string, Record<string, number>> = {
  'scalar-unit.size': multiples('b'),
  'scalar-unit.time': { ns: 1, us: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12, d: 8.64e13 },
  'scalar-unit.frequency': { hz: 1, khz: 1e3, mhz: 1e6, ghz: 1e9 },
  'scalar-unit.bitrate': multiples('bps'),
};

export const scalarUnitTypes = Object.keys(UNITS);

/** The amount in the type's smallest unit, or NaN if the value is no number with a unit of that type. */
export function magnitude(value: Value, scalarType: string): number {
  const [, amount, unit = ''] = /^([-+]?[\d.]+(?:e[-+]?\d+)?)\s*([a-z]+)$/i.exec(asText(value).trim()) ?? [];
  const bits = scalarType === 'scalar-unit.bitrate' && unit.endsWith('Bps') ? 8 : 1;
  return Number(amount) * bits * (own(own(UNITS, scalarType), unit.toLowerCase()) ?? Number.NaN);
}

function compare(a: Value, b: Value, primitive: string): number {
  if (own(UNITS, primitive)) return magnitude(a, primitive) - magnitude(b, primitive);
  if (primitive === 'timestamp') return Date.parse(asText(a)) - Date.parse(asText(b));
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  if (typeof a === 'object' || typeof b === 'object') return isDeepStrictEqual(a, b) ? 0 : Number.NaN;
  const [left, right] = [asText(a), asText(b)];
  if (primitive === 'version') return fullVersion(left).localeCompare(fullVersion(right), 'en', { numeric: true });
  return left < right ? -1 : Number(left > right);
}

function fullVersion(version: string): string {
  return version.replace(/^\d+$/, '$&.0').replace(/^\d+\.\d+$/, '$&.0');
}

function lengthOf(value: Value): number {
  if (Array.isArray(value)) return value.length;
  return isMap(value) ? Object.keys(value).length : Array.from(asText(value)).length;
}

const listOf = (value: Value): Value[] => (Array.isArray(value) ? value : [value]);

interface Rule {
  holds(value: Value, operand: Value, order: (a: Value, b: Value) => number): boolean;
  /** Completes "It has to ...", before the operand. */
  demand: string;
}

const RULES: Record<Constraint['operator'], Rule> = {
  equal: { holds: (value, operand, order) => order(value, operand) === 0, demand: 'be' },
  greater_than: { holds: (value, operand, order) => order(value, operand) > 0, demand: 'be greater than' },
  greater_or_equal: { holds: (value, operand, order) => order(value, operand) >= 0, demand: 'be at least' },
  less_than: { holds: (value, operand, order) => order(value, operand) < 0, demand: 'be less than' },
  less_or_equal: { holds: (value, operand, order) => order(value, operand) <= 0, demand: 'be at most' },
  in_range: {
    holds(value, operand, order) {
      const [low = null, high = null] = listOf(operand);
      return listOf(value).every((end) => order(end, low) >= 0 && (high === 'UNBOUNDED' || order(end, high) <= 0));
    },
    demand: 'be in the range',
  },
  valid_values: {
    holds(value, operand, order) {
      const isValid = (item: Value): boolean => listOf(operand).some((valid) => order(item, valid) === 0);
      return isValid(value) || (Array.isArray(value) && value.every(isValid));
    },
    demand: 'be one of',
  },
  length: { holds: (value, operand) => lengthOf(value) === operand, demand: 'have a length of' },
  min_length: { holds: (value, operand) => lengthOf(value) >= Number(operand), demand: 'have a length of at least' },
  max_length: { holds: (value, operand) => lengthOf(value) <= Number(operand), demand: 'have a length of at most' },
  pattern: { holds: (value, operand) => new RegExp(`^(?:${asText(operand)})$`).test(asText(value)), demand: 'match' },
};

export const constraintOperators = Object.keys(RULES) as Constraint['operator'][];

/** What the first broken constraint demands, such as "be at least 1". */
export function unmetDemand(value: Value, constraints: readonly Constraint[], primitive: string): string | undefined {
  const order = (a: Value, b: Value): number => compare(a, b, primitive);
  const broken = constraints.find(({ operator, operand }) => !RULES[operator].holds(value, operand, order));
  return broken && `${RULES[broken.operator].demand} ${asText(broken.operand)}`;
}
