/** What a node type says about its requirements. */
import type { Reading } from './drafts.js';
import { checkKeys, child, type Layers, pick, textOf } from './shape.js';
import { error, keyOf, warning, type YamlNode } from './tree.js';
import type { Type } from './types.js';

export const HOSTED_ON = 'tosca.relationships.HostedOn';

export interface Requirement {
  capability?: Type;
  node?: Type;
  relationship?: Type;
  refinements: Layers;
  filters: Layers;
  isNormative?: boolean;
  min: number;
  max: number;
}

export const UNDECLARED: Requirement = { refinements: [], filters: [], min: 0, max: Number.POSITIVE_INFINITY };

/** TOSCA 2.0 has no normative types, so a type of the file's own counts by its name. */
export function isHosting(type: Type | undefined): boolean {
  return type?.names.some((name) => /(^|[.:])hosted[-_]?on$/i.test(name)) ?? false;
}

export function requirementsOf({ types }: Reading, nodeType: Type): Map<string, Requirement> {
  const requirements = new Map<string, Requirement>();
  for (const [name, layers] of types.members(nodeType, 'requirements')) {
    for (const layer of layers) if (layer.kind !== 'scalar') checkKeys(layer, 'requirement definition');
    const refinements = layers.flatMap((layer) => child(layer, 'relationship') ?? []);
    const capability = pick(layers, 'capability', 'capability');
    const node = types.resolve('node', pick(layers, 'node'));
    // Some files give the name of the node's capability where its type belongs.
    const isName = node && types.members(node, 'capabilities').has(textOf(capability) ?? '');
    const misspelt = pick(layers, 'occurences');
    if (misspelt) warning(keyOf(misspelt), 'loose-syntax', 'Spell it "occurrences".');
    const range = pick(layers, 'count_range') ?? pick(layers, 'occurrences') ?? misspelt;
    requirements.set(name, {
      capability: isName ? undefined : types.resolve('capability', capability),
      node,
      relationship: types.resolve('relationship', pick(refinements, 'type', 'type')),
      refinements,
      isNormative: layers.every((layer) => types.isBuiltIn(layer)),
      filters: layers.flatMap((layer) => child(layer, 'node_filter') ?? []),
      ...(range ? rangeOf(range) : layers[0]?.file.grammar.strict ? rangeOf(undefined) : { min: 1, max: 1 }),
    });
  }
  return requirements;
}

export function rangeOf(node: YamlNode | undefined): { min: number; max: number } {
  const bounds = node?.kind === 'list' ? node.items.map((item) => textOf(item) ?? '') : [];
  const [min = Number.NaN, max = Number.NaN] = bounds.map((text) =>
    (node?.file.grammar.strict ? text : text.toUpperCase()) === 'UNBOUNDED'
      ? UNDECLARED.max
      : /^\d+$/.test(text)
        ? Number(text)
        : Number.NaN,
  );
  if (bounds.length === 2 && min <= max) return { min, max };
  if (node) error(node, 'bad-value', 'This takes two whole numbers, [lowest, highest], such as [0, UNBOUNDED].');
  return { min: UNDECLARED.min, max: UNDECLARED.max };
}
