/** Templates with their types and links resolved but no values yet. Functions are checked against these. */
import type { Definitions, Fields, Section } from './definitions.js';
import {
  append,
  checkKeys,
  child,
  entriesOf,
  itemsOf,
  type Layers,
  membersOf,
  pick,
  textOf,
  unknown,
  unsupported,
} from './shape.js';
import { error, keyOf, warning, type YamlNode } from './tree.js';
import { cached, type Type, type TypeSystem } from './types.js';

/** Anything that has properties and attributes. */
export interface Draft extends Record<Section, Fields> {
  name: string;
  type: Type;
  /** What the template assigns. */
  layers: Layers;
  /** Where problems with it as a whole are reported. */
  at: YamlNode;
}

export interface NodeDraft extends Draft {
  kind: 'node';
  capabilities: Map<string, Draft>;
  artifacts: Map<string, YamlNode[]>;
  links: LinkDraft[];
  host?: NodeDraft;
}

export interface LinkDraft extends Draft {
  kind: 'relationship';
  source: NodeDraft;
  target: NodeDraft;
  requirement: string;
  capability?: string;
  /** What the source's type adds to the relationship's type in its requirement definition. */
  refinements: Layers;
}

export type Owner = NodeDraft | LinkDraft;

/** The state of reading one topology. */
export interface Reading {
  types: TypeSystem;
  definitions: Definitions;
  inputs: Fields;
  /** A node with an unknown type is there by name only, so that references to it are not blamed too. */
  nodes: Map<string, NodeDraft | undefined>;
  /** By the name of their relationship template. */
  links: Map<string, LinkDraft[]>;
  /** Each `get_operation_output`, for checking once all operations are known. */
  wantedOutputs: { owner: Owner; operation: { interface: string; operation: string; name: string }; at: YamlNode }[];
  /** The artifacts that `get_artifact` names. */
  wantedArtifacts: Set<Layers>;
  /** Counts the values that were built, since defaults can multiply them. */
  values: number;
}

export function draft({ definitions }: Reading, name: string, type: Type, layers: Layers, at: YamlNode): Draft {
  const properties = definitions.ofType(type, 'properties');
  return { name, type, layers, at, properties, attributes: definitions.ofType(type, 'attributes') };
}

/** The node, then its hosts. Stops where hosting goes round in a circle. */
export function* stackOf(top: NodeDraft | undefined): Iterable<NodeDraft> {
  const seen = new Set<NodeDraft>();
  for (let node = top; node && !seen.has(node); node = node.host) {
    seen.add(node);
    yield node;
  }
}

/** A template after the one that it copies. */
export function withOriginal(body: YamlNode, templates: ReadonlyMap<string, YamlNode>): Layers {
  const copy = child(body, 'copy');
  const name = textOf(copy);
  if (!copy || name === undefined) return [body];
  const original = templates.get(name) ?? unknown(copy, 'template', name, templates.keys());
  if (child(original, 'copy')) error(copy, 'bad-copy', `"${name}" is itself a copy. Copy its original instead.`);
  return original ? [original, body] : [body];
}

export function requiredType(layers: Layers, name: string, at: YamlNode): YamlNode | undefined {
  return pick(layers, 'type') ?? error(keyOf(at), 'missing-key', `"${name}" needs a "type".`);
}

export function draftNodes(reading: Reading, section: YamlNode | undefined): void {
  const templates = entriesOf(section);
  const capabilitiesByType = new Map<Type, Draft[]>();
  for (const [name, body] of templates) {
    checkKeys(body, 'node template');
    refuseAbstract(body);
    const layers = withOriginal(body, templates);
    const type = reading.types.resolve('node', requiredType(layers, name, body));
    reading.nodes.set(name, undefined);
    if (!type) continue;
    const declared = cached(capabilitiesByType, type, () => capabilitiesOf(reading, type));
    const capabilities = new Map(declared.map((capability) => [capability.name, { ...capability, at: body }]));
    for (const [capabilityName, assigned] of membersOf(layers, 'capabilities')) {
      const capability = capabilities.get(capabilityName);
      for (const layer of assigned) {
        checkKeys(layer, 'capability assignment');
        if (capability) Object.assign(capability, { layers: assigned, at: layer });
        else unknown(keyOf(layer), 'capability', capabilityName, capabilities.keys(), type.name);
      }
    }
    const artifacts = membersOf([...type.layers, ...layers], 'artifacts');
    const node = draft(reading, name, type, layers, body);
    reading.nodes.set(name, { ...node, kind: 'node', capabilities, artifacts, links: [] });
  }
}

export function capabilitiesOf(reading: Reading, nodeType: Type): Draft[] {
  const { types, definitions } = reading;
  return [...types.members(nodeType, 'capabilities')].flatMap(([name, layers]) => {
    for (const layer of layers) if (layer.kind !== 'scalar') checkKeys(layer, 'capability definition');
    const at = layers.at(-1) as YamlNode;
    const type = types.resolve('capability', pick(layers, 'type', 'type') ?? requiredType(layers, name, at));
    if (!type) return [];
    const fields = (section: Section): Fields => {
      const members = membersOf(type.layers, section);
      for (const [field, refinements] of membersOf(layers, section)) {
        for (const refinement of refinements) append(members, field, refinement);
      }
      return definitions.ofMembers(members, section);
    };
    return { name, type, layers: [], at, properties: fields('properties'), attributes: fields('attributes') };
  });
}

function refuseAbstract(body: YamlNode): void {
  for (const directive of itemsOf(child(body, 'directives'))) {
    const text = textOf(directive) ?? '';
    if (/^(select|substitut)/.test(text))
      unsupported(directive, `The directive "${text}"`, 'Describe the node in full.');
    else if (text !== 'create') warning(directive, 'not-enforced', `The directive "${text}" is ignored.`);
  }
  const filter = child(body, 'node_filter');
  if (filter) unsupported(filter, 'Selecting a node by "node_filter"', 'Describe the node in full.');
  const count = child(body, 'instance_count') ?? child(body, 'occurrences');
  if (count) unsupported(count, 'A count on a node template', 'Use the "scalable" capability.');
}
