/** Gathers, for each operation of a template, everything that its interface type, types and template say. */
import { append, cached } from '../collections.js';
import { MANAGEMENT_ROLES, RELATIONSHIP_ROLES } from '../roles.js';
import type { NodeRole, RelationshipRole, Role } from '../topology.js';
import type { Owner } from './drafts.js';
import { checkKeys, child, entriesOf, type Layers, membersOf, pick, unknown } from './shape.js';
import { error, keyOf, warning, type YamlNode } from './tree.js';
import type { Type, TypeSystem } from './types.js';

const LIFECYCLE: NodeRole[] = ['create', 'configure', 'start', 'stop', 'delete', 'modify'];

/** The end whose machine runs each operation. */
export const RELATIONSHIP_SIDES: Record<RelationshipRole, 'source' | 'target'> = {
  pre_configure_source: 'source',
  pre_configure_target: 'target',
  post_configure_source: 'source',
  post_configure_target: 'target',
  add_target: 'source',
  add_source: 'target',
  target_changed: 'source',
  remove_target: 'source',
  remove_source: 'target',
};

const STANDARD = {
  node: {
    name: 'Standard',
    type: 'tosca.interfaces.node.lifecycle.Standard',
    like: /standard|lifecycle/i,
    roles: LIFECYCLE as Role[],
  },
  relationship: {
    name: 'Configure',
    type: 'tosca.interfaces.relationship.Configure',
    like: /standard|lifecycle|configure/i,
    roles: RELATIONSHIP_ROLES as Role[],
  },
};

export const LIFECYCLE_ROLES = [...STANDARD.node.roles, ...STANDARD.relationship.roles];

const INTERFACE_KEYS = new Set([
  'type',
  'derived_from',
  'version',
  'metadata',
  'description',
  'inputs',
  'operations',
  'notifications',
]);

export interface OperationLayers {
  interface: string;
  name: string;
  role?: Role;
  /** Of the operation alone. */
  layers: Layers;
  /** Whatever can hold its `inputs`, weakest first: in the types, and in the template. */
  declared: Layers;
  assigned: Layers;
}

interface Interface {
  type?: Type;
  declared: YamlNode[];
  assigned: YamlNode[];
}

/** Since 1.3 they stand under `operations`, before that directly in the interface. */
function operationsIn(layers: Layers): Map<string, YamlNode[]> {
  const operations = new Map<string, YamlNode[]>();
  for (const layer of layers) {
    for (const [name, node] of entriesOf(layer)) if (!INTERFACE_KEYS.has(name)) append(operations, name, node);
    for (const [name, node] of entriesOf(child(layer, 'operations'))) append(operations, name, node);
  }
  return operations;
}

export function gatherOperations(
  types: TypeSystem,
  kind: Owner['kind'],
  typeLayers: Layers,
  templateLayers: Layers,
): OperationLayers[] {
  const interfaces = new Map<string, Interface>();
  const add = (layers: Layers, level: 'declared' | 'assigned'): void => {
    for (const layer of layers) {
      for (const [name, node] of entriesOf(child(layer, 'interfaces'))) {
        // Older files call an interface by its type's name.
        const named = interfaces.has(name) ? undefined : types.find('interface', name, node.file);
        const namesake = named && [...interfaces.values()].find(({ type }) => type?.names.includes(named.name));
        const found = namesake ?? cached(interfaces, name, () => ({ type: named, declared: [], assigned: [] }));
        found.type = types.resolve('interface', child(node, 'type')) ?? found.type;
        found[level].push(node);
      }
    }
  };
  add(typeLayers, 'declared');
  add(templateLayers, 'assigned');
  const normative = [...interfaces].filter(
    ([name, { type }]) => name === STANDARD[kind].name || type?.names.includes(STANDARD[kind].type),
  );
  // Without the profile, a 2.0 file has to declare the lifecycle's interface itself.
  const lifecycles = new Set(
    (normative.length > 0
      ? normative
      : [...interfaces].filter(([name, { type }]) => STANDARD[kind].like.test(`${name} ${type?.name}`))
    ).map(([name]) => name),
  );
  return [...interfaces].flatMap(([name, found]) =>
    operationsOf(name, found, kind, lifecycles.has(name), lifecycles.size > 0),
  );
}

function operationsOf(
  name: string,
  { type, declared, assigned }: Interface,
  kind: Owner['kind'],
  isStandard: boolean,
  hasStandard: boolean,
): OperationLayers[] {
  const standard = STANDARD[kind];
  const above = [...(type?.layers ?? []), ...declared];
  const [inType, inTypes, inTemplate] = [operationsIn(type?.layers ?? []), operationsIn(above), operationsIn(assigned)];
  for (const [event, nodes] of membersOf([...above, ...assigned], 'notifications')) {
    const handler = pick(nodes, 'implementation', 'implementation');
    if (handler) warning(handler, 'not-enforced', `The notification "${event}" is never delivered.`);
  }
  const operations: OperationLayers[] = [];
  for (const operation of new Set([...inTypes.keys(), ...inTemplate.keys()])) {
    const [typeLayers, templateLayers] = [inTypes.get(operation) ?? [], inTemplate.get(operation) ?? []];
    const layers = [...typeLayers, ...templateLayers];
    for (const layer of layers) if (layer.kind !== 'scalar') checkKeys(layer, 'operation');
    const lifecycle = standard.roles.find((role) => role === operation.replaceAll('-', '_'));
    const management = kind === 'node' ? MANAGEMENT_ROLES.find((role) => role === operation) : undefined;
    // A misspelt name would leave a step out of the lifecycle without a word.
    const known = isStandard && !layers[0]?.file.grammar.strict ? inType : inTypes;
    if (type && !management && !lifecycle && !known.has(operation)) {
      unknown(keyOf(layers[0] as YamlNode), 'operation', operation, known.keys(), name);
    } else if (!type && !isStandard && lifecycle && !pick([...declared, ...assigned], 'type')) {
      const at = keyOf(declared[0] ?? (assigned[0] as YamlNode));
      const message = `"${operation}" would never run in the interface "${name}". Call the interface "${standard.name}", or give it a "type".`;
      error(at, 'unknown-interface', message);
    } else if (lifecycle && !hasStandard && pick(layers, 'implementation', 'implementation')) {
      const message = `No generated plan runs "${operation}" of "${name}". To have it run, call the interface "${standard.name}".`;
      warning(keyOf(layers.at(-1) as YamlNode), 'not-enforced', message);
    }
    operations.push({
      interface: name,
      name: operation,
      role: (isStandard ? lifecycle : undefined) ?? management,
      layers,
      declared: [...above, ...typeLayers],
      assigned: [...assigned, ...templateLayers],
    });
  }
  return operations;
}
