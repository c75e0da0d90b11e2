import type { Scale } from './expression.js';
import { matches } from './pattern.js';
import { compare } from './scales.js';
import type { Constraint } from './topology.js';
import { asText, isMap, type Value } from './value.js';

export function lengthOf(value: Value): number {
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
  pattern: {
    holds: (value, operand) => matches(asText(value), new RegExp(`^(?:${asText(operand)})$`)),
    demand: 'match',
  },
};

export const constraintOperators = Object.keys(RULES) as Constraint['operator'][];

/** What the first broken constraint demands, such as "be at least 1". */
export function unmetDemand(value: Value, constraints: readonly Constraint[], scale: Scale): string | undefined {
  const order = (a: Value, b: Value): number => compare(a, b, scale);
  const broken = constraints.find(({ operator, operand }) => !RULES[operator].holds(value, operand, order));
  return broken && `${RULES[broken.operator].demand} ${asText(broken.operand)}`;
}
