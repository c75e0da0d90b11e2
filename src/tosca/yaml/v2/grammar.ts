/** TOSCA 2.0, and the draft of it that xOpera's files follow. */
import {
  type Call,
  type Construct,
  callIn1,
  type Grammar,
  KEYS_1,
  keySets,
  TYPE_KINDS,
  VERSION_2,
} from '../grammar.js';
import { wordOf } from '../shape.js';
import type { YamlNode } from '../tree.js';
import { readCall } from './calls.js';
import { checkFile, checkType } from './checks.js';
import { unitsOf } from './scalars.js';
import { checkValue } from './spelling.js';

const REMARKS = 'description metadata';
const TYPE = `${REMARKS} derived_from version`;
const FIELDS = 'properties attributes';
const SCHEMA = 'validation key_schema entry_schema';
const SOURCES = 'valid_source_node_types valid_relationship_types';

const KEYS_2: Record<Construct, string> = {
  'definitions file': `${REMARKS} tosca_definitions_version profile dsl_definitions repositories imports functions
    service_template ${TYPE_KINDS.map((kind) => `${kind}_types`).join(' ')}`,
  import: `${REMARKS} url profile repository namespace`,
  repository: `${REMARKS} url credential`,
  'data type': `${TYPE} ${SCHEMA} properties data_type units prefixes canonical_unit`,
  'artifact type': `${TYPE} mime_type file_ext properties`,
  'capability type': `${TYPE} ${FIELDS} ${SOURCES}`,
  'relationship type': `${TYPE} ${FIELDS} interfaces valid_capability_types valid_target_node_types
    valid_source_node_types`,
  'node type': `${TYPE} ${FIELDS} capabilities requirements interfaces artifacts`,
  'group type': `${TYPE} ${FIELDS} members`,
  'policy type': `${TYPE} properties targets triggers`,
  definition: `${REMARKS} ${SCHEMA} type required default value status mapping`,
  schema: `${SCHEMA} type description`,
  'capability definition': `${REMARKS} type ${FIELDS} ${SOURCES}`,
  'requirement definition': `${REMARKS} capability node relationship node_filter count_range`,
  topology: `${REMARKS} inputs outputs node_templates relationship_templates groups policies workflows
    substitution_mappings`,
  'node template': `${REMARKS} type ${FIELDS} directives requirements capabilities interfaces artifacts count
    node_filter copy`,
  'relationship template': `${REMARKS} type ${FIELDS} interfaces copy`,
  'capability assignment': `${FIELDS} directives`,
  'requirement assignment': 'node capability relationship node_filter allocation count optional directives',
  operation: 'description implementation inputs outputs',
  implementation: 'primary dependencies timeout',
  artifact: `${REMARKS} type file repository artifact_version checksum checksum_algorithm properties deploy_path`,
  group: `${REMARKS} type ${FIELDS} members`,
  policy: `${REMARKS} type properties targets triggers`,
  workflow: `${REMARKS} inputs outputs precondition steps implementation`,
  step: 'description target target_relationship filter activities on_success on_failure',
  'substitution mapping': KEYS_1['substitution mapping'],
  'node filter': KEYS_1['node filter'],
};

/** `$name` alone, or as a map's only key. `$$` stands for a dollar sign. */
function callIn(node: YamlNode): Call | undefined {
  if (node.kind === 'scalar') {
    if (!/^\$[a-z][\w:.-]*$/.test(node.text)) return undefined;
    return { name: node.text, argument: { ...node, kind: 'list', keyOffset: node.offset, items: [] } };
  }
  if (node.kind !== 'map' || node.entries.size !== 1) return undefined;
  const [name, argument] = node.entries.entries().next().value as [string, YamlNode];
  return /^\$[^$]/.test(name) ? { name, argument } : undefined;
}

export const finalGrammar: Grammar = {
  version: VERSION_2,
  keys: keySets(KEYS_2),
  topologyKey: 'service_template',
  callIn,
  strict: true,
  v2: { call: readCall, unitsOf, checkValue, checkFile, checkType },
};

/** Such a file imports the profile as 2.0 does, and is 1.3 in all else. */
export const draftGrammar: Grammar = {
  ...finalGrammar,
  keys: keySets(KEYS_1, KEYS_2),
  topologyKey: 'topology_template',
  callIn: (node) =>
    callIn1(node) ?? (node.kind === 'map' || /^\$(value|node_index)$/.test(wordOf(node)) ? callIn(node) : undefined),
  strict: false,
};
