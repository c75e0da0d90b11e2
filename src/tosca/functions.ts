import { lengthOf } from './constraints.js';
import type { Scale } from './expression.js';
import { matches } from './pattern.js';
import { amountOf, compare, hasUnits, scalarParts } from './scales.js';
import { asText, isMap, type Value } from './value.js';

/** `fail` refuses the call, and adds its name and position to the problem. */
type PureFunction = (args: Value[], fail: (problem: string) => never, scale: Scale) => Value;

const MAX_TEXT_LENGTH = 16 * 1024 * 1024;

const join: PureFunction = ([items = null, separator], fail) => {
  if (items === null) return null;
  if (!Array.isArray(items)) return fail('its first argument has to be a list');
  const [texts, between] = [items.map(asText), asText(separator)];
  const length = texts.reduce((sum, text) => sum + text.length + between.length, 0);
  return length > MAX_TEXT_LENGTH ? fail('the result is longer than 16 MiB') : texts.join(between);
};

const token: PureFunction = ([text = null, separators, index], fail) => {
  if (text === null) return null;
  const characters = asText(separators).replace(/[\\\]^-]/g, '\\$&');
  const tokens = asText(text).match(new RegExp(`[^${characters}]+`, 'gu')) ?? [];
  // The text may be a secret, so the message leaves it out.
  return tokens[Number(index)] ?? fail(`there is no token ${asText(index)} among ${tokens.length}; the first is 0`);
};

/** What is not set, or not known yet, makes the result unknown too. */
function known(apply: PureFunction): PureFunction {
  return (args, fail, scale) => (args.includes(null) ? null : apply(args, fail, scale));
}

function flags(args: Value[], fail: (problem: string) => never): Value[] {
  return args.every((flag) => flag === null || typeof flag === 'boolean') ? args : fail('it takes true or false');
}

/** `decisive` settles the result whatever the other arguments are. */
function logic(decisive: boolean): PureFunction {
  return (args, fail) => (flags(args, fail).includes(decisive) ? decisive : args.includes(null) ? null : !decisive);
}

function ordered(holds: (order: number) => boolean): PureFunction {
  return known(([a = null, b = null], fail, scale) => {
    const isText = scale.primitive === 'version' || scale.primitive === 'timestamp';
    const order = typeof a === typeof b || isText ? compare(a, b, scale) : Number.NaN;
    return Number.isNaN(order) ? fail('its arguments are of unlike types, and have no order') : holds(order);
  });
}

function itemsIn(collection: Value | undefined, fail: (problem: string) => never, part: 'keys' | 'values' = 'values') {
  if (isMap(collection)) return part === 'keys' ? Object.keys(collection) : Object.values(collection);
  return Array.isArray(collection) && part === 'values' ? collection : fail('it takes a list or a map');
}

function includes(items: Value[], wanted: Value, scale: Scale = {}): boolean {
  return items.some((item) => compare(item, wanted, scale) === 0);
}

function has(part: 'keys' | 'values', how: 'one' | 'every' | 'some'): PureFunction {
  return known(([collection, wanted = null], fail) => {
    const items = itemsIn(collection, fail, part);
    return how === 'one' ? includes(items, wanted) : itemsIn(wanted, fail)[how]((one) => includes(items, one));
  });
}

function distinct(items: Value[]): Value[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

const contains = known(([whole, part]) => {
  if (!Array.isArray(whole) || !Array.isArray(part)) return asText(whole).includes(asText(part));
  const startsAt = (start: number): boolean => compare(whole.slice(start, start + part.length), part, {}) === 0;
  return part.length === 0 || whole.some((_, start) => startsAt(start));
});

/** A scalar may be among the arguments. The result then has the unit of the first one. */
function arithmetic(apply: (numbers: number[]) => number): PureFunction {
  return known((args, fail, scale) => {
    const scalar = hasUnits(scale) ? args.find((value) => typeof value === 'string') : undefined;
    const result = apply(args.map((value) => (typeof value === 'number' ? value : amountOf(value, scale))));
    if (!Number.isFinite(result)) return fail('it takes numbers, and cannot divide by 0');
    if (scalar === undefined) return result;
    const [, unit, by] = scalarParts(scalar, scale);
    return `${result / by} ${unit}`;
  });
}

export const pureFunctions: Readonly<Record<string, PureFunction>> = {
  concat: (args, fail) => (args.length > 0 && args.every(Array.isArray) ? args.flat() : join([args], fail, {})),
  join,
  token,
  and: logic(false),
  or: logic(true),
  not: known((args, fail) => !flags(args, fail)[0]),
  xor: known((args, fail) => flags(args, fail)[0] !== args[1]),
  equal: known(([a = null, b = null], _, scale) => compare(a, b, scale) === 0),
  greater_than: ordered((order) => order > 0),
  greater_or_equal: ordered((order) => order >= 0),
  less_than: ordered((order) => order < 0),
  less_or_equal: ordered((order) => order <= 0),
  in_range: known(([value = null, range], fail, scale) => {
    const [low = null, high = null] = itemsIn(range, fail);
    return compare(value, low, scale) >= 0 && (high === 'UNBOUNDED' || compare(value, high, scale) <= 0);
  }),
  valid_values: known(([value = null, valid], fail, scale) => includes(itemsIn(valid, fail), value, scale)),
  matches: known(([text, pattern], fail) => {
    try {
      return matches(asText(text), new RegExp(asText(pattern)));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return fail('its second argument is not a regular expression');
    }
  }),
  has_prefix: known(([text, prefix]) => asText(text).startsWith(asText(prefix))),
  has_suffix: known(([text, suffix]) => asText(text).endsWith(asText(suffix))),
  contains,
  has_entry: has('values', 'one'),
  has_key: has('keys', 'one'),
  has_all_entries: has('values', 'every'),
  has_all_keys: has('keys', 'every'),
  has_any_entry: has('values', 'some'),
  has_any_key: has('keys', 'some'),
  length: known(([value = null]) => lengthOf(value)),
  union: known((lists, fail) => distinct(lists.flatMap((list) => itemsIn(list, fail)))),
  intersection: known(([first, ...rest], fail) =>
    distinct(itemsIn(first, fail)).filter((item) => rest.every((list) => includes(itemsIn(list, fail), item))),
  ),
  sum: arithmetic((numbers) => numbers.reduce((a, b) => a + b)),
  difference: arithmetic((numbers) => numbers.reduce((a, b) => a - b)),
  product: arithmetic((numbers) => numbers.reduce((a, b) => a * b)),
  quotient: arithmetic((numbers) => numbers.reduce((a, b) => a / b)),
  remainder: arithmetic((numbers) => numbers.reduce((a, b) => a % b)),
  // The standard rounds a half down.
  round: arithmetic(([number = 0]) => Math.ceil(number - 0.5) + 0),
  floor: arithmetic(([number = 0]) => Math.floor(number)),
  ceil: arithmetic(([number = 0]) => Math.ceil(number)),
};
