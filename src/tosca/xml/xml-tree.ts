import { SaxesParser, type SaxesTagNS } from 'saxes';
import { type Position, refusal } from '../diagnostics.js';

const MAX_DEPTH = 200;
const MAX_ELEMENTS = 1_000_000;

interface XmlName {
  /** Empty if there is none. */
  namespace: string;
  /** Without a prefix. */
  name: string;
}

interface XmlAttribute extends XmlName {
  value: string;
}

export interface XmlElement extends XmlName {
  /** Without the namespace declarations. */
  attributes: XmlAttribute[];
  children: XmlElement[];
  /** The element's own text and CDATA, untrimmed. */
  text: string;
  /** The namespaces in scope by prefix; the default one is under the empty prefix. */
  prefixes: ReadonlyMap<string, string>;
  /** Where the start tag begins. */
  at: Required<Position>;
}

/**
 * Gives the root element. Throws a Refusal that points into `file` if the text is not well-formed XML. Documents
 * that are kept together pass the same `spent`, so that the limit on elements holds for their sum.
 */
export function parseXml(text: string, file: string, spent: { elements: number } = { elements: 0 }): XmlElement {
  const parser = new SaxesParser({ xmlns: true });
  const positionOf = positionFinder(text, file);
  const open: XmlElement[] = [];
  let root: XmlElement | undefined;

  const refuse = (code: string, message: string) =>
    refusal(code, message, { file, line: parser.line, column: Math.max(parser.column, 1) });
  const addText = (part: string) => {
    const element = open.at(-1);
    if (element) element.text += part;
  };

  parser.on('error', ({ message }) => {
    throw refuse('malformed-xml', `This is not well-formed XML: ${message.replace(/^\d+:\d+: /, '')}`);
  });
  parser.on('doctype', (doctype) => {
    if (doctype.includes('<!ENTITY')) {
      throw refuse('xml-entity', 'Entities declared in a DOCTYPE are not accepted. Write their text in place.');
    }
  });
  parser.on('opentag', (tag) => {
    if (open.length >= MAX_DEPTH) throw refuse('too-deep', `Elements are nested more than ${MAX_DEPTH} deep.`);
    const parent = open.at(-1);
    // An attribute value cannot hold "<", so the nearest one opens this tag.
    const element = elementOf(tag, parent, positionOf(text.lastIndexOf('<', parser.position - 1)));
    // An element that declares a namespace holds a copy of all in scope, and ten weigh about as much as it does.
    spent.elements += element.prefixes === parent?.prefixes ? 1 : 1 + element.prefixes.size / 10;
    if (spent.elements > MAX_ELEMENTS) {
      throw refuse(
        'too-large',
        `The XML has more than the ${MAX_ELEMENTS} elements that can be read. Make it smaller.`,
      );
    }
    parent?.children.push(element);
    root ??= element;
    open.push(element);
  });
  parser.on('closetag', () => open.pop());
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.write(text).close();

  if (!root) throw refuse('malformed-xml', 'This is not XML: it has no root element.');
  return root;
}

function elementOf(tag: SaxesTagNS, parent: XmlElement | undefined, at: Required<Position>): XmlElement {
  const declared = Object.entries(tag.ns);
  return {
    namespace: tag.uri,
    name: tag.local,
    attributes: Object.values(tag.attributes)
      .filter(({ name, prefix }) => name !== 'xmlns' && prefix !== 'xmlns')
      .map(({ uri, local, value }) => ({ namespace: uri, name: local, value })),
    children: [],
    text: '',
    prefixes: parent && declared.length === 0 ? parent.prefixes : new Map([...(parent?.prefixes ?? []), ...declared]),
    at,
  };
}

/** Turns offsets, asked for in rising order, into lines and columns. */
function positionFinder(text: string, file: string): (offset: number) => Required<Position> {
  const lineEnds = /\r\n?|\n/g;
  let line = 1;
  let lineStart = 0;
  let next = lineEnds.exec(text);
  return (offset) => {
    while (next && next.index < offset) {
      line += 1;
      lineStart = lineEnds.lastIndex;
      next = lineEnds.exec(text);
    }
    return { file, line, column: offset - lineStart + 1 };
  };
}

/** The value of an attribute by its local name, in any namespace unless one is given. */
export function attribute(element: XmlElement | undefined, name: string, namespace?: string): string | undefined {
  return element?.attributes.find(
    (candidate) => candidate.name === name && (namespace === undefined || candidate.namespace === namespace),
  )?.value;
}

/** The elements reached by following a path of local names. */
export function childrenAt(element: XmlElement | undefined, ...path: string[]): XmlElement[] {
  let found = element ? [element] : [];
  for (const name of path) found = found.flatMap(({ children }) => children.filter((child) => child.name === name));
  return found;
}

export function childAt(element: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return childrenAt(element, ...path)[0];
}
