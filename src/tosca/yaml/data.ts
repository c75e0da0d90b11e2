/** YAML and JSON that is not TOSCA: inputs, locations, Winery's plans. It is read by the same parser, with its limits. */
import { plainScalar } from '../convert.js';
import type { Diagnostics } from '../diagnostics.js';
import type { Value } from '../value.js';
import { defaultGrammar } from './grammar.js';
import { parseYaml } from './parse-yaml.js';
import { isNull } from './shape.js';
import type { YamlNode } from './tree.js';

const MAX_MIB = 16;

/** Undefined, with an error reported, if it cannot be read. No message quotes a value, which may be a secret. */
export function parseData(text: string, file: string, diagnostics: Diagnostics): YamlNode | undefined {
  if (text.length > MAX_MIB * 1024 ** 2) {
    diagnostics.error('too-large', `This file is larger than ${MAX_MIB} MiB. Keep large data in the CSAR.`, { file });
    return undefined;
  }
  if (/[\0\uFFFD]/.test(text)) {
    diagnostics.error('not-utf8', 'This file is not UTF-8 text. Save it with the encoding UTF-8.', { file });
    return undefined;
  }
  return parseYaml(text.replace(/^\uFEFF/, ''), { path: file, diagnostics, grammar: defaultGrammar });
}

/** What would lose something as a number, such as `007` or `1.10`, stays text. */
export function dataOf(node: YamlNode): Value {
  if (node.kind === 'list') return node.items.map(dataOf);
  if (node.kind === 'map') return Object.fromEntries([...node.entries].map(([key, value]) => [key, dataOf(value)]));
  return isNull(node) ? null : node.plain ? plainScalar(node.text) : node.text;
}
