import { suggestion } from '../../../src/tosca/diagnostics.js';
import { asText, isMap, own, type Value } from '../../../src/tosca/value.js';
import { JSON_STRING } from './answer.js';
import { badProperty, PLACEHOLDER, type Properties } from './properties.js';
import { appendValue, rewriteXml, writeXml } from './write-xml.js';

const STRING_OR_PLACEHOLDER = new RegExp(`${JSON_STRING.source}|${PLACEHOLDER.source}`, 'g');

interface Format {
  type: string;
  fromText(template: string, properties: Properties): string;
  fromValue(value: Value): string;
}

const FORMATS: Record<string, Format> = {
  json: { type: 'application/json', fromText: fillJson, fromValue: (value) => JSON.stringify(value) },
  xml: {
    type: 'application/xml; charset=utf-8',
    fromText: (template, properties) => rewriteXml(template, (text) => properties.fillText(text)),
    fromValue(value) {
      const [root, ...others] = isMap(value) ? Object.entries(value) : [];
      if (!root || others.length > 0 || Array.isArray(root[1])) throw badProperty('An XML body has one root element.');
      return writeXml((document) => appendValue(document, ...root));
    },
  },
  form: {
    type: 'application/x-www-form-urlencoded',
    fromText: (template, properties) =>
      properties.fillText(template.trim(), (text) => encodeURIComponent(text.toWellFormed())),
    fromValue(value) {
      if (!isMap(value)) throw badProperty('A form body is a map or text.');
      const form = new URLSearchParams();
      for (const [name, items] of Object.entries(value)) {
        for (const item of [items].flat()) if (item !== null) form.append(name, asText(item));
      }
      return form.toString();
    },
  },
  text: {
    type: 'text/plain; charset=utf-8',
    fromText: (template, properties) => properties.fillText(template),
    fromValue: asText,
  },
};

/** Ask last: without a body, it is made of the inputs that nothing else has used. */
export function bodyOf(method: string, properties: Properties): { type: string; text: string } | undefined {
  const template = properties.template('body');
  const looksLikeXml = typeof template === 'string' && /^\s*</.test(template);
  const name = properties.text('format')?.toLowerCase() ?? (looksLikeXml ? 'xml' : 'json');
  const format = own(FORMATS, name);
  if (!format) throw badProperty(`There is no format "${name}".${suggestion(name, Object.keys(FORMATS))}`);
  const { type } = format;
  if (template === null) {
    return /^(POST|PUT|PATCH)$/.test(method) ? { type, text: format.fromValue(properties.unusedInputs()) } : undefined;
  }
  if (/^(GET|HEAD)$/.test(method)) throw badProperty(`${method} takes no body. Put the values in the URL.`);
  if (template === '') return undefined;
  const isText = typeof template === 'string';
  return { type, text: isText ? format.fromText(template, properties) : format.fromValue(properties.fill(template)) };
}

function fillJson(template: string, properties: Properties): string {
  const filled = template.replace(STRING_OR_PLACEHOLDER, (token) => {
    if (token.startsWith('"')) return properties.fillText(token, (text) => JSON.stringify(text).slice(1, -1));
    const value = properties.valueOf(token);
    const readsAsJson = typeof value === 'string' && !token.includes(':') && !/^\s*"/.test(value) && isJson(value);
    return readsAsJson ? value : JSON.stringify(value);
  });
  if (isJson(filled)) return filled;
  throw badProperty('The body is not valid JSON. Correct it, or name its "format".');
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
