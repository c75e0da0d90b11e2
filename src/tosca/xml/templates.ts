import { suggestion } from '../diagnostics.js';
import { holdsData } from '../stateful.js';
import type { Artifact, Capability, NodeTemplate, Operation, RelationshipTemplate } from '../topology.js';
import { addDeploymentArtifacts, Behaviours } from './behaviours.js';
import { demand, described, isYes, plainName, setting } from './names.js';
import { readProperties } from './properties.js';
import type { Reading } from './reading.js';
import type { Lineage } from './types.js';
import { childAt, childrenAt, type XmlElement } from './xml-tree.js';

const KINDS = new Map<string, RelationshipTemplate['kind']>([
  ['hostedon', 'hosting'],
  ['deployedon', 'hosting'],
  ['dependson', 'dependency'],
  ['connectsto', 'connection'],
]);

/** What an id stands for: a node, or one of its requirements or capabilities. */
export interface Anchor {
  node: NodeTemplate;
  requirement?: string;
  capability?: string;
}

export interface Link {
  relationship: RelationshipTemplate;
  source: NodeTemplate;
  target: NodeTemplate;
  element: XmlElement;
}

export interface Templates {
  /** Each node is a component so far. */
  nodes: Map<NodeTemplate, XmlElement>;
  links: Link[];
  anchors: Map<string, Anchor>;
}

export function readTemplates(topology: XmlElement | undefined, reading: Reading): Templates {
  const templates: Templates = { nodes: new Map(), links: [], anchors: new Map() };
  for (const { name, at } of topology?.children ?? []) {
    if (/^(NodeTemplate|RelationshipTemplate|documentation)$/.test(name) || !/template/i.test(name)) continue;
    const hint = suggestion(name, ['NodeTemplate', 'RelationshipTemplate']);
    reading.diagnostics.error('unknown-element', `<${name}> has no meaning in a topology.${hint}`, at);
  }

  const nodeBehaviours = new Behaviours('NodeType', reading);
  for (const element of childrenAt(topology, 'NodeTemplate')) {
    const node = readNode(element, nodeBehaviours, reading);
    templates.nodes.set(node, element);
    templates.anchors.set(node.name, { node });
  }
  for (const [node, element] of templates.nodes) addAnchors(node, element, templates.anchors);

  const relationshipBehaviours = new Behaviours('RelationshipType', reading);
  for (const element of childrenAt(topology, 'RelationshipTemplate')) {
    const link = readLink(element, templates.anchors, relationshipBehaviours, reading);
    if (link) templates.links.push(link);
  }
  return templates;
}

function readNode(element: XmlElement, behaviours: Behaviours, reading: Reading): NodeTemplate {
  const lineage = reading.types.lineage('NodeType', element, 'type');
  const behaviour = behaviours.of(lineage);
  const own = new Map<string, Artifact[]>();
  addDeploymentArtifacts(own, element, reading);
  const capabilities = childrenAt(element, 'Capabilities', 'Capability').map((child) => readCapability(child, reading));
  const scaling = readScaling(element, reading);
  const node: NodeTemplate = {
    name: demand(element, 'id', reading.diagnostics),
    ...described(element),
    types: lineage.names,
    kind: 'component',
    properties: readProperties(element, lineage, reading),
    attributes: {},
    capabilities,
    operations: behaviour.operations.map((operation) => ({ ...operation })),
    artifacts: [...new Map([...behaviour.artifacts, ...own]).values()].flat(),
    ...(scaling && { scaling }),
    stateful: false,
    at: element.at,
  };
  return { ...node, stateful: isStateful(node, lineage) };
}

function readCapability(element: XmlElement, reading: Reading): Capability {
  const lineage = reading.types.lineage('CapabilityType', element, 'type');
  const properties = readProperties(element, lineage, reading);
  return { name: nameOfPart(element), types: lineage.names, properties, attributes: {} };
}

function nameOfPart(element: XmlElement): string {
  return setting(element, 'name') ?? setting(element, 'id') ?? '';
}

function readScaling(element: XmlElement, { diagnostics }: Reading): NodeTemplate['scaling'] {
  const count = (name: string) => {
    const text = setting(element, name);
    if (text === undefined || /^\d+$/.test(text)) return text === undefined ? undefined : Number(text);
    const unbounded = name === 'maxInstances' ? ' or "unbounded"' : '';
    diagnostics.error('scaling-bounds', `${name} must be a whole number${unbounded}, not "${text}".`, element.at);
    return undefined;
  };
  const min = count('minInstances') ?? 1;
  if (setting(element, 'maxInstances')?.toLowerCase() === 'unbounded') return { min, initial: min };
  const max = count('maxInstances') ?? Math.max(min, 1);
  return min === 1 && max === 1 ? undefined : { min, max, initial: min };
}

/** A namespace says nothing about a node, and a template need not repeat the capabilities of its type. */
function isStateful(node: NodeTemplate, { names, elements }: Lineage): boolean {
  const defined = elements
    .flatMap((type) => childrenAt(type, 'CapabilityDefinitions', 'CapabilityDefinition'))
    .map((part) => ({ name: '', types: [setting(part, 'capabilityType') ?? ''], properties: {}, attributes: {} }));
  return (
    holdsData({ ...node, types: names.map(plainName), capabilities: [...node.capabilities, ...defined] }) ||
    elements
      .flatMap((type) => childrenAt(type, 'Tags', 'Tag'))
      .some((tag) => /^(is)?stateful$/i.test(setting(tag, 'name') ?? '') && isYes(setting(tag, 'value')))
  );
}

function addAnchors(node: NodeTemplate, element: XmlElement, anchors: Map<string, Anchor>): void {
  const add = (part: XmlElement, anchor: Anchor) => {
    const id = setting(part, 'id');
    if (id !== undefined && !anchors.has(id)) anchors.set(id, anchor);
  };
  for (const part of childrenAt(element, 'Requirements', 'Requirement')) {
    add(part, { node, requirement: nameOfPart(part) });
  }
  for (const part of childrenAt(element, 'Capabilities', 'Capability')) {
    add(part, { node, capability: nameOfPart(part) });
  }
}

function readLink(
  element: XmlElement,
  anchors: Map<string, Anchor>,
  behaviours: Behaviours,
  reading: Reading,
): Link | undefined {
  const name = demand(element, 'id', reading.diagnostics);
  const lineage = reading.types.lineage('RelationshipType', element, 'type');
  const [source, target] = ['SourceElement', 'TargetElement'].map((tag) => {
    const end = childAt(element, tag);
    const id = setting(end, 'ref');
    const anchor = id === undefined ? undefined : (anchors.get(id) ?? anchors.get(id.slice(id.indexOf(':') + 1)));
    if (!anchor) {
      const message =
        id === undefined
          ? `The relationship "${name}" needs <${tag} ref="..."/>.`
          : `No node, requirement or capability has the id "${id}".${suggestion(id, anchors.keys())}`;
      reading.diagnostics.error('unknown-node', message, (end ?? element).at);
    }
    return anchor;
  });
  if (!source || !target) return undefined;

  const { operations } = behaviours.of(lineage);
  const relationship: RelationshipTemplate = {
    name,
    types: lineage.names,
    source: source.node.name,
    target: target.node.name,
    ...(source.requirement && { requirement: source.requirement }),
    ...(target.capability && { capability: target.capability }),
    kind: kindOf(lineage, operations),
    properties: readProperties(element, lineage, reading),
    attributes: {},
    operations: operations.map((operation) => ({ ...operation })),
    at: element.at,
  };
  return { relationship, source: source.node, target: target.node, element };
}

function kindOf({ names }: Lineage, operations: Operation[]): RelationshipTemplate['kind'] {
  const kind = names.map((name) => KINDS.get(plainName(name).toLowerCase().replace(/[-_]/g, ''))).find(Boolean);
  // Configuring one end for the other happens within the source's lifecycle, and so needs the target first.
  const configures = operations.some(({ role, implementations }) => role?.includes('configure') && implementations[0]);
  return configures && kind !== 'hosting' ? 'dependency' : (kind ?? 'none');
}
