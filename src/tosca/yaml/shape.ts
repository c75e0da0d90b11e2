/** Takes YAML nodes apart. Each reader reports a wrong shape and goes on as if the node were absent. */
import { append } from '../collections.js';
import { suggestion } from '../diagnostics.js';
import type { Construct } from './grammar.js';
import { blocker, error, keyOf, looseness, warning, type YamlNode } from './tree.js';

/** Declarations of one thing that refine each other, the most general first. */
export type Layers = readonly YamlNode[];

const NO_ENTRIES: ReadonlyMap<string, YamlNode> = new Map();
const NULLS = new Set(['', '~', 'null', 'Null', 'NULL']);
/** Keys that only describe, wherever they stand. */
const REMARKS = /^(description|metadata|version|tags|status|template_(name|author|version))$/;

export function isNull(node: YamlNode): boolean {
  return node.kind === 'scalar' && node.plain && NULLS.has(node.text);
}

/** Real 1.x files write `[]` or `{}` for "nothing here", whichever the grammar has in that place. */
function isBlank(node: YamlNode): boolean {
  if (node.kind === 'scalar') return isNull(node);
  return !node.file.grammar.strict && (node.kind === 'list' ? node.items.length : node.entries.size) === 0;
}

/** The value of a key, unless it is null or `node` is no map. */
export function child(node: YamlNode | undefined, key: string): YamlNode | undefined {
  const value = node?.kind === 'map' ? node.entries.get(key) : undefined;
  return value && !isNull(value) ? value : undefined;
}

/** The most specific value of a key. With `shortKey`, a layer that is a scalar stands for that key. */
export function pick(layers: Layers, key: string, shortKey?: string): YamlNode | undefined {
  for (let index = layers.length - 1; index >= 0; index--) {
    const layer = layers[index];
    const isShort = key === shortKey && layer?.kind === 'scalar' && !isNull(layer);
    const value = isShort ? layer : child(layer, key);
    if (value) return value;
  }
  return undefined;
}

export function entriesOf(node: YamlNode | undefined): ReadonlyMap<string, YamlNode> {
  if (node?.kind === 'map') return node.entries;
  if (node && !isBlank(node)) error(node, 'wrong-shape', 'A map is expected here. Write "name: value" lines.');
  return NO_ENTRIES;
}

export function itemsOf(node: YamlNode | undefined): readonly YamlNode[] {
  if (node?.kind === 'list') return node.items;
  if (node && !isBlank(node)) error(node, 'wrong-shape', 'A list is expected here. Write [a, b] or "- item" lines.');
  return [];
}

export function textOf(node: YamlNode | undefined): string | undefined {
  if (!node || isNull(node)) return undefined;
  return node.kind === 'scalar' ? node.text : error(node, 'wrong-shape', `Text is expected here, not a ${node.kind}.`);
}

/** A scalar's text, else empty. Unlike `textOf`, it reports nothing. */
export function wordOf(node: YamlNode | undefined): string {
  return node?.kind === 'scalar' ? node.text : '';
}

/** A list of one-key maps, in which a name may repeat. A plain map says the same, so it passes. */
export function namedItemsOf(node: YamlNode | undefined): [string, YamlNode][] {
  if (node?.kind === 'map') {
    looseness(node, 'loose-syntax', 'TOSCA wants a list here. Put "- " before each name.');
    return [...node.entries];
  }
  return itemsOf(node).flatMap((item) => {
    if (item.kind === 'map' && item.entries.size === 1) return [...item.entries];
    error(item, 'wrong-shape', 'Each item has to be one "name: value". Indent its details further than the name.');
    return [];
  });
}

/** Gathers, by name, what each layer declares in a section such as `properties`. */
export function membersOf(layers: Layers, section: string): Map<string, YamlNode[]> {
  const members = new Map<string, YamlNode[]>();
  for (const layer of layers) {
    const node = child(layer, section);
    for (const [name, member] of isListed(section, node) ? namedItemsOf(node) : entriesOf(node))
      append(members, name, member);
  }
  return members;
}

function isListed(section: string, node: YamlNode | undefined): boolean {
  if (section !== 'artifacts' || node?.kind !== 'list') return section === 'requirements';
  looseness(node, 'loose-syntax', 'TOSCA wants a map here. Remove the "- " before each name.');
  return true;
}

/** A misspelt key would silently drop what it holds, so only those that merely describe are let through. */
export function checkKeys(node: YamlNode, construct: Construct): void {
  const known = node.file.grammar.keys[construct];
  for (const [key, value] of entriesOf(node)) {
    if (key === 'metadata' && value.kind !== 'map' && !isNull(value) && known.has(key)) {
      looseness(value, 'wrong-shape', '"metadata" has to be a map of "name: value" lines.');
    }
    if (key === 'description' && node.file.grammar.strict) textOf(value);
    if (known.has(key)) continue;
    const problem = `"${key}" is not a key of ${/^[aeiou]/.test(construct) ? 'an' : 'a'} ${construct}`;
    if (REMARKS.test(key)) warning(keyOf(value), 'unknown-key', `${problem}, and is ignored.`);
    else error(keyOf(value), 'unknown-key', `${problem}.${suggestion(key, known) || ' Remove it.'}`);
  }
}

export function descriptionOf(layers: Layers): string | undefined {
  return textOf(pick(layers, 'description'))?.trim();
}

/** For what is valid TOSCA, and would change what is deployed. */
export function unsupported(node: YamlNode, what: string, remedy: string): undefined {
  blocker(node, 'unsupported', `${what} is not supported. ${remedy}`);
}

/** Reports an unknown name, with the nearest known one. */
export function unknown(
  node: YamlNode,
  kind: string,
  name: string,
  known: Iterable<string>,
  owner?: string,
): undefined {
  const problem = owner ? `"${owner}" has no ${kind} "${name}".` : `There is no ${kind} "${name}".`;
  const code = `unknown-${kind.split(' ').at(-1)}`;
  // Each suggestion scans all names, which is too slow for thousands of mistakes.
  const count = (unknownCounts.get(node.file) ?? 0) + 1;
  unknownCounts.set(node.file, count);
  error(node, code, problem + ((count <= 500 && suggestion(name, known)) || ' Declare it, or correct the name.'));
}

const unknownCounts = new WeakMap<object, number>();
