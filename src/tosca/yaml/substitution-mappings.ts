/** How a template presents itself as a node. */
import type { Reading } from './drafts.js';
import { checkFilter } from './filters.js';
import { checkKeys, child, entriesOf, namedItemsOf, textOf, unknown, wordOf } from './shape.js';
import { error, keyOf, type YamlNode } from './tree.js';
import type { Type } from './types.js';

/** A node of the template, and a requirement or capability of it. */
type End = [node: string, name: string];

export interface Mappings {
  type?: Type;
  filter?: YamlNode;
  /** The node's property, by the template's input. */
  inputs: Map<string, string>;
  /** Values that the node's properties must have. */
  constants: [property: string, value: YamlNode][];
  /** The template's output, by the node's attribute. */
  outputs: Map<string, string>;
  capabilities: Map<string, End>;
  /** One for each assignment of that name, in their order. The last takes any further ones. */
  requirements: { name: string; to: End[] }[];
  /** Valid, and not honoured. */
  unsupported: YamlNode[];
}

/** `name`, `[name]` or `{ mapping: [name] }`. */
function listed(node: YamlNode): YamlNode[] {
  const mapping = child(node, 'mapping') ?? node;
  return mapping.kind === 'list' ? mapping.items : [mapping];
}

export function readMappings(topology: YamlNode | undefined, { types }: Reading): Mappings | undefined {
  const section = child(topology, 'substitution_mappings');
  if (!section) return undefined;
  checkKeys(section, 'substitution mapping');
  const [inputs, nodes] = [entriesOf(child(topology, 'inputs')), entriesOf(child(topology, 'node_templates'))];
  const reference = child(section, 'node_type') ?? error(section, 'missing-key', 'The mappings need a "node_type".');
  // tosca-parser wraps the filter once more.
  const filter = child(child(section, 'substitution_filter'), 'node_filter') ?? child(section, 'substitution_filter');
  if (filter) checkFilter(filter);
  const mappings: Mappings = {
    type: types.resolve('node', reference),
    filter,
    inputs: new Map(),
    constants: [],
    outputs: new Map(
      [...entriesOf(child(section, 'attributes'))].map(([name, node]) => [name, wordOf(listed(node)[0])]),
    ),
    capabilities: new Map(),
    requirements: [],
    unsupported: [child(section, 'interfaces')].filter((node) => node !== undefined),
  };
  const endOf = (node: YamlNode): End[] => {
    const [first, second] = listed(node);
    if (first?.kind === 'scalar' && !nodes.has(first.text))
      return unknown(first, 'node', first.text, nodes.keys()) ?? [];
    if (first?.kind === 'scalar' && second) return [[first.text, textOf(second) ?? '']];
    mappings.unsupported.push(node);
    return [];
  };
  for (const [name, node] of entriesOf(child(section, 'properties'))) {
    const [first, second] = listed(node);
    if (second) mappings.unsupported.push(node);
    else if (inputs.has(wordOf(first))) mappings.inputs.set(wordOf(first), name);
    else mappings.constants.push([name, child(node, 'value') ?? node]);
  }
  for (const [name, node] of entriesOf(child(section, 'capabilities'))) {
    for (const end of endOf(node)) mappings.capabilities.set(name, end);
  }
  const requirements = child(section, 'requirements');
  for (const [key, node] of requirements?.kind === 'map' ? requirements.entries : namedItemsOf(requirements)) {
    const [name = key, times] = /^\["[^"\\]*","\w+"\]$/.test(key) ? (JSON.parse(key) as string[]) : [];
    const to = listed(node)[0]?.kind === 'list' ? listed(node).flatMap(endOf) : endOf(node);
    const repeats = Math.min(Number(times) || 1, 1000);
    mappings.requirements.push(...Array.from({ length: repeats }, () => ({ name, to })));
  }
  return mappings;
}

/** 1.x wants an input for each property that a node of the type has to be given. */
export function checkMappedProperties(topology: YamlNode | undefined, reading: Reading): void {
  const mappings = readMappings(topology, reading);
  const section = child(topology, 'substitution_mappings');
  if (!mappings?.type || !section || section.file.grammar.strict) return;
  const mapped = entriesOf(child(section, 'properties'));
  for (const { name, required, default: fallback } of reading.definitions
    .ofType(mappings.type, 'properties')
    .values()) {
    if (!required || fallback || mapped.has(name) || reading.inputs.has(name)) continue;
    error(
      keyOf(section),
      'missing-input',
      `The property "${name}" of ${mappings.type.name} reaches no input. Declare one, or map it.`,
    );
  }
}
