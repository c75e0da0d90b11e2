import type { Fields } from './definitions.js';
import { capabilitiesOf, type Reading } from './drafts.js';
import { TYPE_KINDS, type TypeKind } from './grammar.js';
import { gatherOperations } from './interfaces.js';
import { requirementsOf } from './requirement-definitions.js';
import { child, itemsOf } from './shape.js';
import { error, keyOf, type YamlNode } from './tree.js';
import type { Type } from './types.js';
import { ValueReader } from './values.js';

/** The keys that list types, with the kind that each names. */
const TYPE_LISTS: [key: string, kind: TypeKind][] = [
  ['valid_source_types', 'node'],
  ['valid_source_node_types', 'node'],
  ['valid_target_node_types', 'node'],
  ['valid_relationship_types', 'relationship'],
  ['valid_capability_types', 'capability'],
];

/** Finds the faults in types that no template uses. Reading a part is what checks it. */
export function checkTypes(reading: Reading): void {
  const { types, definitions } = reading;
  for (const kind of TYPE_KINDS) {
    for (const type of types.declared(kind)) {
      const body = type.layers.at(-1) as YamlNode;
      body.file.grammar.v2?.checkType(kind, type, reading);
      if (kind === 'interface') continue;
      checkTypeLists(body, reading);
      if (kind === 'data') checkDataType(type, body, reading);
      for (const section of ['properties', 'attributes'] as const)
        checkFields(definitions.ofType(type, section), reading);
      if (kind === 'node' || kind === 'relationship') gatherOperations(types, kind, type.layers, []);
      if (kind !== 'node') continue;
      capabilitiesOf(reading, type);
      requirementsOf(reading, type);
    }
  }
}

function checkTypeLists(body: YamlNode, { types }: Reading): void {
  for (const [key, kind] of TYPE_LISTS) for (const item of itemsOf(child(body, key))) types.resolve(kind, item);
}

function checkDataType({ name, primitive }: Type, body: YamlNode, reading: Reading): void {
  const properties = child(body, 'properties');
  if (primitive && properties?.kind === 'map' && properties.entries.size > 0) {
    error(properties, 'wrong-shape', `"${name}" is derived from ${primitive}, so it cannot have properties.`);
  }
  const reference: YamlNode = { ...keyOf(body), kind: 'scalar', text: name, plain: true };
  new ValueReader(reading, 'unknown').clauses(reading.definitions.schema(name, [reference]));
}

/** In 1.x, a default that no template takes does no harm. */
function checkFields(fields: Fields, reading: Reading): void {
  const values = new ValueReader(reading, 'unknown');
  for (const field of fields.values()) {
    values.clauses(field);
    if (field.default?.file.grammar.strict) values.expression(field.default, field);
  }
}
