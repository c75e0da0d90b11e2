/** Text into a tree of YAML nodes, within limits on nesting and aliases. */
import { EVENT_ID, type Event, getScalarValue, parseEvents, SCALAR_STYLE, YAMLException } from 'js-yaml';
import type { Diagnostic } from '../diagnostics.js';
import {
  blocker,
  error,
  positionAt,
  warning,
  type YamlFile,
  type YamlList,
  type YamlMap,
  type YamlNode,
} from './tree.js';

const MAX_NESTING = 100;
const MAX_REPARSED_CHARACTERS = 20_000_000;
const MAX_ALIASED_NODES = 1_000_000;

/** Undefined, with an error reported, if the text is not one YAML document. */
export function parseYaml(text: string, context: Omit<YamlFile, 'lineStarts'>): YamlNode | undefined {
  let firstProblem: Diagnostic | undefined;
  for (let budget = MAX_REPARSED_CHARACTERS, current = text; budget > 0; budget -= current.length + 20_000) {
    const lineStarts = [0];
    for (const { index, 0: lineEnd } of current.matchAll(/\r\n?|\n/g)) lineStarts.push(index + lineEnd.length);
    const file = { ...context, lineStarts };
    try {
      return new TreeBuilder(current, file).document();
    } catch (cause) {
      if (!(cause instanceof YAMLException)) throw cause;
      const offset = cause.mark?.position ?? 0;
      // What follows a colon or a quote in the parser's reason is the user's text, which may be a secret.
      const reason = cause.reason.replace(/(: | ").*/s, '');
      const message = `The YAML cannot be read: ${reason}. Check the indentation, brackets and quotes up to here.`;
      const at = positionAt(file, offset);
      firstProblem ??= pastingFault(current, file) ?? { severity: 'error', code: 'yaml-syntax', message, ...at };
      if (cause.reason !== 'deficient indentation') break;
      // Inside brackets and quotes indentation means nothing, and the parsers that other TOSCA tools use let it go.
      const lineStart = lineStarts[(at.line ?? 1) - 1];
      current = current.slice(0, lineStart) + ' '.repeat(MAX_NESTING) + current.slice(lineStart);
    }
  }
  if (firstProblem) context.diagnostics.add(firstProblem);
  return undefined;
}

const NO_BREAK_SPACE = 'This line has a no-break space, as text copied from a web page does. Type a plain space.';

/** The usual causes of a syntax error that the parser's own words would not reveal. */
function pastingFault(text: string, file: YamlFile): Diagnostic | undefined {
  const faults = [
    [/^```/m, 'This is the fence of a Markdown code block. Remove it, and the one that closes it.'],
    [/:\u00A0|^[ -]*\u00A0/m, NO_BREAK_SPACE],
  ] as const;
  const [sign, message] = faults.find(([pattern]) => pattern.test(text)) ?? [];
  return sign && message && { severity: 'error', code: 'yaml-syntax', message, ...positionAt(file, text.search(sign)) };
}

/** The file's grammar is not known yet. `{{ name }}` has a map as its key too, but one without a value. */
function looksLikeCall(node: YamlNode): boolean {
  const [argument, other] = node.kind === 'map' ? node.entries.values() : [];
  return argument !== undefined && !other && (argument.kind !== 'scalar' || argument.text !== '');
}

function isSame(a: YamlNode | undefined, b: YamlNode | undefined): boolean {
  if (a?.kind === 'scalar') return b?.kind === 'scalar' && a.text === b.text && a.plain === b.plain;
  if (a?.kind === 'list') {
    return (
      b?.kind === 'list' &&
      a.items.length === b.items.length &&
      a.items.every((item, index) => isSame(item, b.items[index]))
    );
  }
  if (!a || b?.kind !== 'map' || a.entries.size !== b.entries.size) return false;
  return [...a.entries].every(([key, value]) => isSame(value, b.entries.get(key)));
}

interface Anchor {
  node: YamlNode;
  size: number;
  height: number;
}

class TreeBuilder {
  readonly #text: string;
  readonly #file: YamlFile;
  readonly #events: Event[];
  readonly #anchors = new Map<string, Anchor>();
  #next = 1;
  #aliased = 0;
  #deepest = 0;

  constructor(text: string, file: YamlFile) {
    this.#text = text;
    this.#file = file;
    this.#events = parseEvents(text, { maxDepth: MAX_NESTING });
  }

  document(): YamlNode {
    const root = this.#node(0, 0);
    for (this.#next += 2; this.#next < this.#events.length; this.#next += 2) {
      const extra = this.#node(0, 0);
      if (extra.kind !== 'scalar' || extra.text !== '') {
        error(extra, 'yaml-syntax', 'A second YAML document starts here. Move it to a file of its own.');
      }
    }
    return root;
  }

  /** `near` stands in for the place of an empty scalar. */
  #node(near: number, depth: number, isRemark = false): YamlNode {
    const event = this.#events[this.#next++];
    const file = this.#file;
    if (event?.type === EVENT_ID.ALIAS) return this.#alias(event.anchorStart, event.anchorEnd, depth);
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) {
      return { kind: 'scalar', file, offset: near, keyOffset: near, text: '', plain: true };
    }
    const [sizeBefore, deepestBefore] = [this.#next + this.#aliased, this.#deepest];
    this.#deepest = depth;
    const tag = event.tagStart < 0 ? '' : this.#text.slice(event.tagStart, event.tagEnd);
    let node: YamlNode;
    if (event.type === EVENT_ID.SCALAR) {
      const offset = event.valueStart < 0 ? near : event.valueStart;
      const plain = tag === '' ? event.style === SCALAR_STYLE.PLAIN : tag !== '!!str';
      node = { kind: 'scalar', file, offset, keyOffset: offset, text: getScalarValue(this.#text, event), plain };
      // It is no separator, so the key or the list item would silently become part of a text.
      if (plain && /^([\w.-]+:|-)?\u00A0/.test(node.text)) error(node, 'yaml-syntax', NO_BREAK_SPACE);
    } else {
      node =
        event.type === EVENT_ID.SEQUENCE ? this.#list(event.start, depth) : this.#map(event.start, depth, isRemark);
    }
    if (tag !== '' && !tag.startsWith('!!'))
      error(node, 'yaml-syntax', 'Tags are not supported. Put a value that begins with ! in quotes.');
    if (event.anchorStart >= 0) {
      node.isAnchor = true;
      if (node.kind === 'scalar' && node.plain && node.text === '') {
        error(node, 'yaml-syntax', 'This anchor has no value. Put a value that begins with & in quotes.');
      }
      const anchor = { node, size: this.#next + this.#aliased - sizeBefore + 1, height: this.#deepest - depth };
      this.#anchors.set(this.#text.slice(event.anchorStart, event.anchorEnd), anchor);
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return node;
  }

  #alias(start: number, end: number, depth: number): YamlNode {
    const name = this.#text.slice(start, end);
    const anchor = this.#anchors.get(name);
    if (!anchor)
      YAMLException.throwAt(
        this.#text,
        start,
        'a value begins with * and names no anchor that is complete before it; put such a value in quotes',
      );
    this.#aliased += anchor.size;
    this.#deepest = Math.max(this.#deepest, depth + anchor.height);
    if (this.#aliased > MAX_ALIASED_NODES || this.#deepest > MAX_NESTING) {
      const reason = `aliases expand to more than ${MAX_ALIASED_NODES} values or ${MAX_NESTING} levels`;
      YAMLException.throwAt(this.#text, start, reason);
    }
    return { ...anchor.node };
  }

  #atEnd(): boolean {
    const ended = this.#events[this.#next]?.type === EVENT_ID.POP;
    if (ended) this.#next++;
    return ended;
  }

  #list(offset: number, depth: number): YamlList {
    const items: YamlNode[] = [];
    while (!this.#atEnd()) items.push(this.#node(offset, depth + 1));
    return { kind: 'list', file: this.#file, offset, keyOffset: offset, items };
  }

  #map(offset: number, depth: number, isRemark: boolean): YamlMap {
    const entries = new Map<string, YamlNode>();
    let merged: YamlNode[] = [];
    while (!this.#atEnd()) {
      const key = this.#node(offset, depth + 1);
      const value = this.#node(key.offset, depth + 1, depth === 0 && key.kind === 'scalar' && key.text === 'metadata');
      value.keyOffset = key.offset;
      if (key.kind === 'list' && key.items.every((item) => item.kind === 'scalar')) {
        entries.set(JSON.stringify(key.items.map(({ text }) => text)), value);
      } else if (looksLikeCall(key)) {
        blocker(key, 'unsupported', 'A function as a key is not supported. Write the key itself.');
      } else if (key.kind !== 'scalar') {
        error(key, 'yaml-syntax', 'A key has to be text. Put quotes around a value that starts with "{{".');
      } else if (key.plain && key.text === '<<') {
        merged = merged.concat(value.kind === 'list' ? value.items : value);
      } else if (entries.has(key.text)) {
        const isHarmless = isRemark || isSame(entries.get(key.text), value);
        (isHarmless ? warning : error)(
          key,
          'duplicate-key',
          `"${key.text}" appears twice in this map. Remove or rename one.`,
        );
      } else {
        entries.set(key.text, value);
      }
    }
    for (const source of merged) {
      if (source.kind !== 'map') error(source, 'yaml-syntax', '"<<" merges maps only. Give it the alias of a map.');
      else for (const [key, value] of source.entries) if (!entries.has(key)) entries.set(key, value);
    }
    return { kind: 'map', file: this.#file, offset, keyOffset: offset, entries };
  }
}
