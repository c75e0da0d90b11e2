/** YAML as it was written: every node keeps its file and place, every scalar its text and style. */
import type { Diagnostics, Position } from '../diagnostics.js';
import type { Grammar } from './grammar.js';

export interface YamlFile {
  path: string;
  lineStarts: number[];
  diagnostics: Diagnostics;
  grammar: Grammar;
}

interface Located {
  file: YamlFile;
  offset: number;
  /** Where its key is, if it is a map's value. */
  keyOffset: number;
  isAnchor?: boolean;
}

export interface YamlScalar extends Located {
  kind: 'scalar';
  text: string;
  /** Not quoted, not a block and not tagged as a string, so it may mean a number, a boolean or null. */
  plain: boolean;
}

export interface YamlList extends Located {
  kind: 'list';
  items: YamlNode[];
}

export interface YamlMap extends Located {
  kind: 'map';
  /** A key that is a list, as in TOSCA 2.0's `[service, 2]`, is there as JSON. */
  entries: Map<string, YamlNode>;
}

export type YamlNode = YamlScalar | YamlList | YamlMap;

/** A scalar's own place; for anything else, that of its key. */
export function positionOf(node: YamlNode): Position {
  return positionAt(node.file, node.kind === 'scalar' ? node.offset : node.keyOffset);
}

export function keyOf(node: YamlNode): YamlNode {
  return { ...node, offset: node.keyOffset };
}

export function positionAt({ path, lineStarts }: YamlFile, offset: number): Position {
  let [low, high] = [0, lineStarts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((lineStarts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { file: path, line: low + 1, column: offset - (lineStarts[low] ?? 0) + 1 };
}

export function error(node: YamlNode, code: string, message: string): undefined {
  node.file.diagnostics.error(code, message, positionOf(node));
}

export function warning(node: YamlNode, code: string, message: string): undefined {
  node.file.diagnostics.warning(code, message, positionOf(node));
}

export function blocker(node: YamlNode, code: string, message: string): undefined {
  node.file.diagnostics.blocker(code, message, positionOf(node));
}

/** A breach of the standard that changes nothing: TOSCA 2.0 refuses it, and real 1.x files are full of them. */
export function looseness(node: YamlNode, code: string, message: string): undefined {
  (node.file.grammar.strict ? error : warning)(node, code, message);
}
