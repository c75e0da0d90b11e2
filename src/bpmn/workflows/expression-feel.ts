import { refusal } from '../../tosca/diagnostics.js';
import type { Expression } from '../../tosca/expression.js';
import { hasUnits } from '../../tosca/scales.js';
import { attributeFeel, feelLiteral } from '../write/data.js';

type Form = (args: string[]) => string;

const infix =
  (operator: string): Form =>
  (args) =>
    `(${args.join(` ${operator} `)})`;
const named =
  (name: string): Form =>
  (args) =>
    `${name}(${args.join(', ')})`;
const joined = (list: string, separator = '""'): string =>
  `string join(for part in ${list} return if part = null then "" else string(part), ${separator})`;

const FORMS = new Map<string, Form>([
  ['and', (args) => (args.length > 0 ? infix('and')(args) : 'true')],
  ['or', (args) => (args.length > 0 ? infix('or')(args) : 'false')],
  ['xor', infix('!=')],
  ['not', named('not')],
  ['equal', infix('=')],
  ['greater_than', infix('>')],
  ['greater_or_equal', infix('>=')],
  ['less_than', infix('<')],
  ['less_or_equal', infix('<=')],
  ['in_range', ([value, range]) => `(${value} >= ${range}[1] and ${value} <= ${range}[2])`],
  ['valid_values', ([value, list]) => `list contains(${list}, ${value})`],
  ['matches', named('matches')],
  ['has_prefix', named('starts with')],
  ['has_suffix', named('ends with')],
  ['concat', (args) => joined(`[${args.join(', ')}]`)],
  ['join', ([list = '[]', separator]) => joined(list, separator)],
  ['sum', infix('+')],
  ['difference', infix('-')],
  ['product', infix('*')],
  ['quotient', infix('/')],
  ['remainder', named('modulo')],
  ['floor', named('floor')],
  ['ceil', named('ceiling')],
]);

/** Throws a Refusal for a function that FEEL has no equal of. */
export function feelOf(expression: Expression): string {
  switch (expression.kind) {
    case 'value':
      return feelLiteral(expression.value);
    case 'list':
      return `[${expression.items.map(feelOf).join(', ')}]`;
    case 'map':
      return `{${expression.entries.map((entry) => entry.map(feelOf).join(': ')).join(', ')}}`;
    case 'input':
      return expression.path.reduce(entryOf, expression.name);
    case 'field': {
      const { of, capability, names, path } = expression;
      const node = attributeFeel(of.node ?? '', names[0] ?? '');
      const key = feelLiteral(`${capability}.${names[0]}`);
      return path.reduce(
        entryOf,
        capability ? `get value(get value(nodes, ${feelLiteral(of.node ?? '')}), ${key})` : node,
      );
    }
    default: {
      const { kind, name, at } = expression;
      const scale = (kind === 'call' && expression.scale) || {};
      const form = kind === 'call' && !hasUnits(scale) && scale.primitive !== 'version' ? FORMS.get(name) : undefined;
      if (form && kind === 'call') return form(expression.args.map(feelOf));
      const message = `A workflow's step cannot work out "${name}" on such values. Use it in an input of the operation itself.`;
      throw refusal('unsupported', message, at);
    }
  }
}

function entryOf(whole: string, step: Expression): string {
  const isIndex = step.kind === 'value' && typeof step.value === 'number';
  return isIndex ? `${whole}[${feelOf(step)} + 1]` : `get value(${whole}, ${feelOf(step)})`;
}
