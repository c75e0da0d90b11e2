/** The demands that TOSCA 2.0 makes beyond the keys of its grammar. */
import type { Reading } from '../drafts.js';
import { TYPE_KINDS, type TypeKind } from '../grammar.js';
import { child, entriesOf, isNull, itemsOf, membersOf, pick, textOf } from '../shape.js';
import { error, keyOf, type YamlNode } from '../tree.js';
import type { Type } from '../types.js';
import { checkScalarType } from './scalars.js';
import { isText, VERSION } from './spelling.js';

export function checkFile(root: YamlNode): void {
  if (!root.file.grammar.strict) return;
  const service = child(root, 'service_template');
  for (const [key, section] of [...entriesOf(root), ...entriesOf(service)]) {
    if (isNull(section)) error(keyOf(section), 'wrong-shape', `"${key}" is empty. Fill it in, or remove it.`);
  }
  if (service && !entriesOf(service).has('node_templates')) {
    error(service, 'missing-key', 'A service template needs "node_templates".');
  }
  for (const [key, value] of entriesOf(child(root, 'metadata'))) {
    if (isNull(value) || (key === 'template_name' && value.kind === 'scalar' && !isText(value))) {
      error(value, 'bad-value', `"${key}" needs text as its value.`);
    }
  }
  for (const [key, value] of entriesOf(child(root, 'dsl_definitions'))) {
    if (!value.isAnchor) error(keyOf(value), 'wrong-shape', `"${key}" needs an anchor, as in "${key}: &${key} ...".`);
  }
  for (const [name, body] of entriesOf(child(root, 'functions'))) {
    if (itemsOf(child(body, 'signatures')).length === 0) error(body, 'missing-key', `"${name}" needs "signatures".`);
  }
  for (const [name, body] of TYPE_KINDS.flatMap((kind) => [...entriesOf(child(root, `${kind}_types`))])) {
    if (!isText({ ...body, kind: 'scalar', text: name, plain: true })) {
      error(keyOf(body), 'bad-name', `"${name}" cannot name a type. Use a word.`);
    }
  }
}

export function checkType(kind: TypeKind, type: Type, reading: Reading): void {
  const body = type.layers.at(-1) as YamlNode;
  if (kind === 'data') checkScalarType(type, body, reading);
  if (!body.file.grammar.strict) return;
  const version = child(body, 'version');
  if (version && !VERSION.test(textOf(version) ?? '')) error(version, 'bad-value', 'Write a version such as 1.0.2.');
  if (kind !== 'interface') return;
  for (const [name, operation] of entriesOf(child(body, 'operations'))) {
    const implementation = pick([operation], 'implementation', 'implementation');
    if (!implementation) continue;
    error(implementation, 'wrong-shape', `An interface type cannot implement "${name}". Do that in a node type.`);
  }
  const holders = [body, ...entriesOf(child(body, 'operations')).values()];
  for (const holder of holders) reading.definitions.ofMembers(membersOf([holder], 'inputs'), 'properties');
}
