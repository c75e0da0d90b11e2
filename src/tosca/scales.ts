/** How values with units, versions and timestamps compare. */
import { isDeepStrictEqual } from 'node:util';
import type { Scale } from './expression.js';
import { asText, own, type Value } from './value.js';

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

export function hasUnits({ primitive = '', units }: Scale): boolean {
  return units !== undefined || own(UNITS, primitive) !== undefined;
}

/** The number and the unit of a scalar, with what the unit multiplies by. NaN where the value is no such scalar. */
export function scalarParts(
  value: Value,
  { primitive = '', units }: Scale,
): [amount: number, unit: string, by: number] {
  const [, amount, space, unit = ''] = /^([-+]?[\d.]+(?:e[-+]?\d+)?)(\s*)(\S*)$/i.exec(asText(value).trim()) ?? [];
  if (units) return [Number(amount), unit, (space ? own(units, unit) : undefined) ?? Number.NaN];
  const bits = primitive === 'scalar-unit.bitrate' && unit.endsWith('Bps') ? 8 : 1;
  return [Number(amount), unit, bits * (own(own(UNITS, primitive), unit.toLowerCase()) ?? Number.NaN)];
}

/** A number as it is, a scalar in its base unit, and NaN for anything else. */
export function amountOf(value: Value, scale: Scale): number {
  if (!hasUnits(scale)) return typeof value === 'number' ? value : Number.NaN;
  const [amount, , by] = scalarParts(value, scale);
  return amount * by;
}

/** Negative if `a` comes first, 0 if they are equal, NaN if they have no order. */
export function compare(a: Value, b: Value, scale: Scale): number {
  const { primitive } = scale;
  if (hasUnits(scale)) return amountOf(a, scale) - amountOf(b, scale);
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
