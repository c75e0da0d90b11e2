import { SaxesParser } from 'saxes';
import xmlbuilder, { type XMLElement } from 'xmlbuilder';
import { asText, isMap, type Value } from '../../../src/tosca/value.js';

export type { XMLElement as Element };

export function writeXml(build: (document: XMLElement) => void): string {
  // With decorators, a user's key such as "#raw" would write markup.
  const document = xmlbuilder.begin({ ignoreDecorators: true } as object);
  build(document as unknown as XMLElement);
  return document.end();
}

/** A list repeats the element, a map gives it children, and a key that starts with "@" an attribute. */
export function appendValue(parent: XMLElement, name: string, value: Value): void {
  if (value === null) return;
  if (Array.isArray(value)) for (const item of value) appendValue(parent, name, item);
  else fillElement(parent.ele(name), value);
}

export function fillElement(element: XMLElement, value: Value): void {
  if (!isMap(value)) element.txt(asText(value));
  for (const [key, item] of isMap(value) ? Object.entries(value) : []) {
    if (key.startsWith('@')) element.att(key.slice(1), asText(item));
    else appendValue(element, key, item);
  }
}

/** Copies a document, with every text and attribute value passed through `fill`. */
export function rewriteXml(template: string, fill: (text: string) => string): string {
  return writeXml((document) => {
    const open = [document];
    const parser = new SaxesParser({ fileName: 'body' });
    const addText = (text: string): void => {
      if (open.length > 1) open.at(-1)?.txt(fill(text));
    };
    parser.on('opentag', ({ name, attributes }) => {
      const element = (open.at(-1) ?? document).ele(name);
      for (const [key, value] of Object.entries(attributes)) element.att(key, fill(value));
      open.push(element);
    });
    parser.on('closetag', () => open.pop());
    parser.on('text', addText);
    parser.on('cdata', addText);
    parser.write(template.trim()).close();
  });
}
