/** The data types that descend from `scalar`: a number with a unit. */
import type { Reading } from '../drafts.js';
import { child, membersOf, pick, textOf } from '../shape.js';
import { error, keyOf, type YamlNode } from '../tree.js';
import type { Type } from '../types.js';
import { ValueReader } from '../values.js';
import { isNumber } from './spelling.js';

function multipliersIn({ layers }: Type, section: 'units' | 'prefixes'): [string, number][] {
  return [...membersOf(layers, section)].map(([name, nodes]) => {
    const node = nodes.at(-1) as YamlNode;
    const by = isNumber(node) ? Number(textOf(node)) : Number.NaN;
    return [name, by > 0 ? by : (error(node, 'bad-value', 'A multiplier has to be a number above 0.') ?? 1)];
  });
}

export function unitsOf(type: Type): Record<string, number> | undefined {
  if (type.primitive !== 'scalar') return undefined;
  const [units, prefixes] = [multipliersIn(type, 'units'), multipliersIn(type, 'prefixes')];
  if (prefixes.length === 0) return Object.fromEntries(units);
  return Object.fromEntries(
    units.flatMap(([unit, by]) => prefixes.map(([prefix, times]) => [prefix + unit, by * times])),
  );
}

export function checkScalarType(type: Type, body: YamlNode, reading: Reading): void {
  const refuse = (problem: string, at = keyOf(body)): undefined => error(at, 'bad-scalar-type', problem);
  const units = unitsOf(type);
  if (!units) {
    const stray = ['units', 'prefixes', 'canonical_unit', 'data_type'].find((key) => child(body, key));
    return stray === undefined ? undefined : refuse(`Only a type derived from "scalar" has "${stray}".`);
  }
  const count = multipliersIn(type, 'units').length;
  if (count === 0) return refuse(`"${type.name}" needs "units", such as { B: 1, kB: 1000 }.`);
  if (count > 1 && pick(type.layers, 'prefixes')) return refuse('With "prefixes", give a single unit.');
  const base = Object.keys(units).filter((unit) => units[unit] === 1);
  if (base.length === 0) {
    const remedy = pick(type.layers, 'prefixes') ? `Add '"": 1' to its prefixes, for the bare unit.` : 'Add one.';
    return refuse(`"${type.name}" has no unit whose multiplier is 1. ${remedy}`);
  }
  const canonical = pick(type.layers, 'canonical_unit');
  if (canonical && !base.includes(textOf(canonical) ?? '')) {
    refuse(`The canonical unit has the multiplier 1. Choose from: ${base.join(', ')}.`, canonical);
  }
  const own = child(body, 'data_type');
  const amount = own && reading.definitions.schema('a multiplier', [own]);
  if (!own || !amount?.dataType) return;
  const inherited =
    type.layers.length > 1 ? (textOf(pick(type.layers.slice(0, -1), 'data_type')) ?? 'float') : undefined;
  if (inherited !== undefined && inherited !== textOf(own)) refuse(`"data_type" has to stay ${inherited}.`, own);
  else if (amount.type.base !== 'integer' && amount.type.base !== 'float')
    refuse('"data_type" has to be a type of numbers.', own);
  else
    for (const nodes of membersOf([body], 'units').values())
      new ValueReader(reading).expression(nodes[0] as YamlNode, amount);
}
