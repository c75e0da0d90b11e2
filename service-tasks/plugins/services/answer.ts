/** Finds values in what a service answered. */
import type { IncomingHttpHeaders } from 'node:http';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { groupBy } from '../../../src/tosca/collections.js';
import { messageOf } from '../../../src/tosca/diagnostics.js';
import { asText, isMap, own, type Value, type Values } from '../../../src/tosca/value.js';
import { attribute, childrenAt, parseXml, type XmlElement } from '../../../src/tosca/xml/xml-tree.js';
import type { Reply } from './http.js';
import type { ServiceCall } from './service-call.js';

export const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/;
const STRING_OR_NUMBER = new RegExp(`${JSON_STRING.source}|-?\\d[\\d.eE+-]*`, 'g');

/** Gives undefined if nothing is at the path. */
export type Answer = (path: string) => Value | undefined;

/** The body is parsed only if a path leads into it. */
export function answerOf({ headers, body }: Reply): Answer {
  let content: Answer | undefined;
  return withHeaders(headers, (path) => (content ??= contentOf(body, headers['content-type'] ?? ''))(path));
}

export function withHeaders(headers: IncomingHttpHeaders, content: Answer): Answer {
  return (path) =>
    /^header:/i.test(path) ? own(headers, path.replace(/^header: */i, '').toLowerCase()) : content(path);
}

function contentOf(body: string, type: string): Answer {
  try {
    if (body.trim() === '') return () => undefined;
    if (/json/i.test(type) || /^\s*[[{]/.test(body)) return inValue(parseJson(body));
    if (/^\s*</.test(body) && !/html/i.test(type)) return inXml(parseXml(body.trim(), 'answer'));
    return inValue(/urlencoded/i.test(type) ? Object.fromEntries(new URLSearchParams(body)) : body.trim());
  } catch (error) {
    // JSON's own message quotes the text, which may hold a secret.
    const reason = error instanceof SyntaxError ? 'It is not valid JSON.' : messageOf(error);
    throw new OperationError('bad-answer', `The service's answer cannot be read. ${reason}`);
  }
}

/** An id too long for a number stays text, rather than becoming another id. */
function parseJson(text: string): Value {
  const parsed = JSON.parse(text) as Value;
  if (!/\d{16}/.test(text)) return parsed;
  const isLong = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (isLong(token) ? `"${token}"` : token))) as Value;
}

function stepsOf(path: string): string[] {
  const steps = path.startsWith('/') ? path.split('/') : path.replace(/^\$(?=[.[]|$)/, '').split(/[.[\]]/);
  return steps.filter(Boolean);
}

function inValue(root: Value): Answer {
  return (path) =>
    stepsOf(path).reduce<Value | undefined>(
      (value, step) => (Array.isArray(value) ? value[Number(step)] : isMap(value) ? own(value, step) : undefined),
      root,
    );
}

export function inXml(root: XmlElement | undefined): Answer {
  return (path) => {
    let found = root ? [root] : [];
    for (const step of stepsOf(path)) {
      if (step.startsWith('@')) return attribute(found[0], step.slice(1));
      const isIndex = /^\d+$/.test(step);
      found = isIndex ? found.slice(Number(step), Number(step) + 1) : found.flatMap((one) => childrenAt(one, step));
    }
    return found.length === 0 ? undefined : valueOfAll(found);
  };
}

export function valueOfAll(elements: XmlElement[]): Value {
  const values = elements.map(({ children, text }): Value => {
    if (children.length === 0) return text.trim();
    return Object.fromEntries([...groupBy(children, ({ name }) => name)].map(([name, all]) => [name, valueOfAll(all)]));
  });
  return values.length === 1 ? (values[0] ?? null) : values;
}

/** What the answer has of the declared outputs and of those that the artifact maps. */
export function outputsIn(answer: Answer, { invocation, properties }: ServiceCall): Values {
  const declared = invocation.operation.outputs.map(({ name }) => [name, `/${name}`] as const);
  const paths = new Map<string, Value>([...declared, ...Object.entries(properties.map('outputs'))]);
  const found = [...paths].map(([name, path]) => [name, answer(asText(path))] as const);
  return Object.fromEntries(found.filter(([, value]) => value !== undefined)) as Values;
}

export function requireOutputs(outputs: Values, { properties }: ServiceCall): Values {
  const missing = Object.entries(properties.map('outputs'))
    .filter(([name]) => own(outputs, name) === undefined)
    .map(([name, path]) => `The answer has nothing at "${asText(path)}" for the output "${name}".`);
  if (missing.length > 0) throw new OperationError('bad-answer', missing.join(' '));
  return outputs;
}
