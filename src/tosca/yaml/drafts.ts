/** Templates with their types and links resolved but no values yet. Functions are checked against these. */
import { append, cached } from '../collections.js';
import type { Topology } from '../topology.js';
import type { Definition, Definitions, Fields, Section } from './definitions.js';
import {
  checkKeys,
  child,
  entriesOf,
  itemsOf,
  namedItemsOf,
  type Layers,
  membersOf,
  pick,
  textOf,
  unknown,
  unsupported,
} from './shape.js';
import type { Substitution } from './substitution.js';
import { error, keyOf, warning, type YamlNode } from './tree.js';
import type { Type, TypeSystem } from './types.js';

/** Anything that has properties and attributes. */
export interface Draft extends Record<Section, Fields> {
  name: string;
  type: Type;
  /** What the template assigns. */
  layers: Layers;
  /** Where problems with it as a whole are reported. */
  at: YamlNode;
  reading: Reading;
  /** The node, for a capability. */
  owner?: NodeDraft;
  /** It stands for something that is found elsewhere, so it need not be described in full. */
  isAbstract?: boolean;
}

export interface NodeDraft extends Draft {
  kind: 'node';
  capabilities: Map<string, Draft>;
  artifacts: Map<string, YamlNode[]>;
  links: LinkDraft[];
  incoming: LinkDraft[];
  /** The requirements that were reported as having no target. */
  unmet: Set<string>;
  host?: NodeDraft;
  /** The template that realises it. */
  substitution?: Substitution;
}

export interface LinkDraft extends Draft {
  kind: 'relationship';
  source: NodeDraft;
  target: NodeDraft;
  requirement: string;
  capability?: string;
  /** What the source's type adds to the relationship's type in its requirement definition. */
  refinements: Layers;
  assignment?: YamlNode;
  /** Its assignment's count is met by as many templates, one each. */
  isOneOfSeveral?: boolean;
  isHosting: boolean;
  /** It only orders a substituted node, and runs nothing. */
  isShadow?: boolean;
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
  /** What has fields and no instances, by the names that functions may use for it. */
  statics: Map<string, Draft>;
  conditions: NonNullable<Topology['conditions']>;
  /** Counts the values that were built, since defaults can multiply them. */
  spent: { values: number; depth: number };
  /** Set while a template is read in place of a node. */
  substituting?: Substitution;
  /** Set in a workflow, which takes whatever inputs it reads. */
  undeclaredInput?: (name: string, at: YamlNode) => Definition;
}

export function draft(reading: Reading, name: string, type: Type, layers: Layers, at: YamlNode): Draft {
  const { definitions } = reading;
  const properties = definitions.ofType(type, 'properties');
  return { name, type, layers, at, reading, properties, attributes: definitions.ofType(type, 'attributes') };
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
    const isAbstract = refuseSelection(body);
    const layers = withOriginal(body, templates);
    const type = reading.types.resolve('node', requiredType(layers, name, body));
    reading.nodes.set(name, undefined);
    if (!type) continue;
    const declared = cached(capabilitiesByType, type, () => capabilitiesOf(reading, type));
    const capabilities = new Map<string, Draft>(
      declared.map((capability) => [capability.name, { ...capability, at: body, isAbstract }]),
    );
    for (const [capabilityName, assigned] of membersOf(layers, 'capabilities')) {
      const capability = capabilities.get(capabilityName);
      for (const layer of assigned) {
        checkKeys(layer, 'capability assignment');
        if (capability) Object.assign(capability, { layers: assigned, at: layer });
        else unknown(keyOf(layer), 'capability', capabilityName, capabilities.keys(), type.name);
      }
    }
    const artifacts = membersOf([...type.layers, ...layers], 'artifacts');
    const fullName = reading.substituting ? `${reading.substituting.facade.name}.${name}` : name;
    const node: NodeDraft = {
      ...draft(reading, fullName, type, layers, body),
      kind: 'node',
      isAbstract,
      capabilities,
      artifacts,
      links: [],
      incoming: [],
      unmet: new Set(),
    };
    for (const capability of capabilities.values()) capability.owner = node;
    reading.nodes.set(name, node);
  }
}

/** Policies and groups, so that functions can read their properties. xOpera names a policy by its type. */
export function draftStatics(reading: Reading, topology: YamlNode | undefined): void {
  const sections = [
    ['group', [...entriesOf(child(topology, 'groups'))]],
    ['policy', namedItemsOf(child(topology, 'policies'))],
  ] as const;
  for (const [kind, entries] of sections) {
    for (const [name, body] of entries) {
      const type = reading.types.resolve(kind, child(body, 'type'));
      if (!type) continue;
      for (const alias of [name, type.name]) {
        if (!reading.nodes.has(alias)) cached(reading.statics, alias, () => draft(reading, name, type, [body], body));
      }
    }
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
    return { name, type, layers: [], at, reading, properties: fields('properties'), attributes: fields('attributes') };
  });
}

export function directivesOf(body: YamlNode): string[] {
  return itemsOf(child(body, 'directives')).map((directive) => textOf(directive) ?? '');
}

/** Whether the node is to be found in an inventory, of which there is none here. */
function refuseSelection(body: YamlNode): boolean {
  const directives = directivesOf(body);
  for (const other of directives.filter((text) => !/^(create|select|substitut)/.test(text))) {
    warning(child(body, 'directives') ?? body, 'not-enforced', `The directive "${other}" is ignored.`);
  }
  // Directives are tried in their order, so one that can be followed makes up for "select".
  if (directives.some((text) => /^(create|substitut)/.test(text))) return false;
  const selection =
    child(body, 'node_filter') ?? (directives.some((text) => text.startsWith('select')) && child(body, 'directives'));
  if (selection) unsupported(selection, 'Selecting a node that exists elsewhere', 'Describe the node in full.');
  return Boolean(selection);
}
