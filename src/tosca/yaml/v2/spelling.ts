/** TOSCA 2.0 converts nothing but an integer to a float, so how a value is written decides what it is. */
import type { Definition } from '../definitions.js';
import { isNull } from '../shape.js';
import { error, type YamlNode } from '../tree.js';

const INTEGER = /^([-+]?\d+|0o[0-7]+|0x[\da-fA-F]+)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const BOOLEAN = /^(true|false)$/;
export const VERSION = /^\d+\.\d+(\.\d+(\.\w+(-\d+)?)?)?$/;

const FORMS = new Map<string, [form: RegExp, noun: string]>([
  ['version', [VERSION, 'a version, such as "1.0" or 1.0.2']],
  [
    'timestamp',
    [/^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?)?$/i, 'a timestamp, such as 2030-01-31T12:00:00Z'],
  ],
  ['bytes', [/^[\w+/\s-]*={0,2}\s*$/, 'Base64 text']],
]);

export function isNumber(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.plain && (INTEGER.test(node.text) || FLOAT.test(node.text));
}

/** Whether YAML takes it for a string. */
export function isText(node: YamlNode): boolean {
  return node.kind === 'scalar' && !isNull(node) && !isNumber(node) && !(node.plain && BOOLEAN.test(node.text));
}

export function checkValue(node: YamlNode, { name, dataType, type, units }: Definition): void {
  const primitive = dataType?.primitive ?? type.base;
  const refuse = (demand: string): undefined => error(node, 'bad-value', `"${name}" has to be ${demand}.`);
  if (primitive === 'nil') return isNull(node) ? undefined : refuse('null');
  if (isNull(node)) return type.base === 'any' ? undefined : refuse('given a value, or left out');
  if (node.kind !== 'scalar') return;
  const { text, plain } = node;
  if (type.base === 'boolean' && !(plain && BOOLEAN.test(text)))
    return refuse('true or false, in lower case and without quotes');
  if (type.base === 'integer' && !(plain && INTEGER.test(text))) return refuse('an integer, without quotes');
  if (type.base === 'float' && !isNumber(node)) return refuse('a number, without quotes');
  if (type.base === 'string' && !units && !isText(node)) return refuse('text. Put it in quotes');
  const [form, noun = ''] = FORMS.get(primitive) ?? [];
  if (form && !form.test(text)) refuse(noun);
}
