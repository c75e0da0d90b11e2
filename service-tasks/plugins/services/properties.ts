import { OperationError } from '../../../src/hosts/operation-error.js';
import { convertText } from '../../../src/tosca/convert.js';
import { messageOf, suggestion } from '../../../src/tosca/diagnostics.js';
import type { Expression } from '../../../src/tosca/expression.js';
import type { ValueType } from '../../../src/tosca/topology.js';
import { asText, isMap, own, type Value, type Values } from '../../../src/tosca/value.js';
import type { Invocation } from '../../plugin.js';
import { keyOf } from './artifacts.js';

export const PLACEHOLDER = /\{\{\s*[\w.-]+(?::\w+)?\s*\}\}/;
const ALONE = new RegExp(`^${PLACEHOLDER.source}$`);
const BRACES = '{{';
const ESCAPED_BRACES = '{{{{';
const TOKEN = new RegExp(`\\{{4}|${PLACEHOLDER.source}`, 'g');
const OPENING = new RegExp(`${PLACEHOLDER.source}|\\{{2}`, 'g');
const TYPES: ValueType['base'][] = ['string', 'integer', 'float', 'boolean', 'list', 'map'];

export function badProperty(message: string): OperationError {
  return new OperationError('bad-artifact', message);
}

/** An artifact's properties, and the inputs that their placeholders stand for. */
export class Properties {
  readonly #invocation: Invocation;
  readonly #used = new Set<string>();

  constructor(invocation: Invocation) {
    this.#invocation = invocation;
  }

  /** With its placeholders still in it. Null if absent. */
  template(name: string): Value {
    const { properties, implementation } = this.#invocation;
    const key = keyOf(properties, name);
    return key === undefined ? null : disarm(properties[key] ?? null, implementation.artifact.properties[key]);
  }

  text(name: string): string | undefined {
    return asText(this.fill(this.template(name))) || undefined;
  }

  list(name: string): string[] {
    const value = this.fill(this.template(name));
    const items = Array.isArray(value) ? value.map(asText) : asText(value).split(',');
    return items.map((item) => item.trim()).filter(Boolean);
  }

  map(name: string): Values {
    const value = this.fill(this.template(name)) ?? {};
    if (isMap(value)) return value;
    throw badProperty(`"${name}" has to be a map.`);
  }

  flag(name: string): boolean | undefined {
    const text = this.text(name);
    return text === undefined ? undefined : convert(name, text, 'boolean') === true;
  }

  seconds(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined || Number(text) > 0) return text === undefined ? undefined : Number(text);
    throw badProperty(`"${name}" has to be a number of seconds above 0.`);
  }

  /** A placeholder that stands alone keeps its type. */
  fill(template: Value): Value {
    if (typeof template !== 'string') return mapEntries(template, (item) => this.fill(item));
    return ALONE.test(template) ? this.valueOf(template) : this.fillText(template);
  }

  /** `escape` makes a value fit the place that follows `before`. */
  fillText(template: string, escape: (text: string, before: string, placeholder: string) => string = String): string {
    let filled = '';
    let end = 0;
    for (const { 0: token, index } of template.matchAll(TOKEN)) {
      filled += template.slice(end, index);
      filled += token === ESCAPED_BRACES ? BRACES : escape(asText(this.valueOf(token)), filled, token);
      end = index + token.length;
    }
    return filled + template.slice(end);
  }

  valueOf(placeholder: string): Value {
    const { inputs, context } = this.#invocation;
    const [name = '', type] = placeholder.slice(2, -2).trim().split(':');
    const known = { ...context, ...inputs };
    const value = own<Value>(known, name);
    if (value === undefined) {
      throw badProperty(`A placeholder names "${name}", which is no input.${suggestion(name, Object.keys(known))}`);
    }
    this.#used.add(name);
    if (type === undefined) return value;
    const base = TYPES.find((candidate) => candidate === type);
    if (!base) throw badProperty(`The placeholder for "${name}" names no type.${suggestion(type, TYPES)}`);
    return value === null || (value === '' && base !== 'string') ? null : convert(name, asText(value), base);
  }

  /** The inputs with a value that no placeholder has stood for so far. */
  unusedInputs(): Values {
    const entries = Object.entries(this.#invocation.inputs);
    return Object.fromEntries(entries.filter(([name, value]) => value !== null && !this.#used.has(name)));
  }
}

function convert(name: string, text: string, base: ValueType['base']): Value {
  try {
    return convertText(text, { base });
  } catch (error) {
    throw badProperty(`"${name}" does not fit. ${messageOf(error)}`);
  }
}

function mapEntries(value: Value, change: (item: Value, key: string | number) => Value): Value {
  if (Array.isArray(value)) return value.map(change);
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, change(item, key)]));
}

/** Only what the CSAR's author wrote is a placeholder: braces that a function such as `get_input` brought are text. */
function disarm(value: Value, source: Expression | undefined): Value {
  if (source?.kind === 'value') return value;
  if (typeof value !== 'string') return mapEntries(value, (item, key) => disarm(item, partOf(source, key)));
  const written = JSON.stringify(source ?? '');
  return value.replace(OPENING, (token) => (token !== BRACES && written.includes(token) ? token : BRACES + token));
}

function partOf(source: Expression | undefined, key: string | number): Expression | undefined {
  if (source?.kind === 'list') return source.items[Number(key)];
  if (source?.kind !== 'map') return undefined;
  return source.entries.find(([name]) => name.kind === 'value' && asText(name.value) === key)?.[1];
}
