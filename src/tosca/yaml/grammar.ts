/** What differs between TOSCA versions. Each file is read by the grammar that its first line names. */
import type { Expression } from '../expression.js';
import type { Definition } from './definitions.js';
import type { Reading } from './drafts.js';
import type { YamlNode } from './tree.js';
import type { Type } from './types.js';
import type { ValueReader } from './values.js';

export const TYPE_KINDS = [
  'data',
  'artifact',
  'capability',
  'interface',
  'relationship',
  'node',
  'group',
  'policy',
] as const;
export type TypeKind = (typeof TYPE_KINDS)[number];

const TYPE = 'derived_from version metadata description';
const TEMPLATE = 'type metadata description properties';
const SCHEMA = 'type description constraints entry_schema key_schema';

export const KEYS_1 = {
  'definitions file': `tosca_definitions_version namespace tosca_default_namespace metadata description dsl_definitions
    repositories imports topology_template ${TYPE_KINDS.map((kind) => `${kind}_types`).join(' ')}`,
  import: 'file repository namespace_uri namespace_prefix description',
  repository: 'url description credential',
  'data type': `${TYPE} type constraints properties entry_schema key_schema`,
  'artifact type': `${TYPE} mime_type file_ext properties`,
  'capability type': `${TYPE} properties attributes valid_source_types`,
  'relationship type': `${TYPE} properties attributes interfaces valid_target_types`,
  'node type': `${TYPE} properties attributes requirements capabilities interfaces artifacts`,
  'group type': `${TYPE} properties attributes members requirements capabilities interfaces`,
  'policy type': `${TYPE} properties targets triggers`,
  definition: `${SCHEMA} required default value status metadata external-schema`,
  schema: SCHEMA,
  'capability definition': 'type description properties attributes valid_source_types occurrences',
  'requirement definition': 'capability node relationship occurrences occurences description node_filter',
  topology: `description inputs outputs node_templates relationship_templates groups policies workflows
    substitution_mappings`,
  'node template': `${TEMPLATE} attributes requirements capabilities interfaces artifacts copy directives node_filter
    occurrences instance_count`,
  'relationship template': `${TEMPLATE} attributes interfaces copy`,
  'capability assignment': 'properties attributes occurrences',
  'requirement assignment': 'node capability relationship node_filter occurrences',
  operation: 'description implementation inputs outputs',
  implementation: 'primary dependencies timeout operation_host',
  artifact: `${TEMPLATE} file repository deploy_path artifact_version checksum checksum_algorithm`,
  group: `${TEMPLATE} attributes members interfaces policies`,
  policy: `${TEMPLATE} targets triggers`,
  workflow: 'description metadata inputs outputs preconditions steps implementation',
  step: 'description target target_relationship operation_host filter activities on_success on_failure',
  'substitution mapping': 'node_type substitution_filter properties attributes capabilities requirements interfaces',
  'node filter': 'properties capabilities',
};

export type Construct = keyof typeof KEYS_1;

export interface Call {
  name: string;
  argument: YamlNode;
}

export interface Grammar {
  version: string;
  keys: Record<Construct, ReadonlySet<string>>;
  topologyKey: string;
  /** The function that a node calls, if it is a call and not data. */
  callIn(node: YamlNode): Call | undefined;
  /** Takes the standard at its word: no coercion of values, no empty sections, no types without an import. */
  strict: boolean;
  /** The YAML of the types that this version has built in beyond the normative ones. */
  types?: string;
  /** What only TOSCA 2.0 has. Its code is loaded with the first such file. */
  v2?: {
    call(call: Call, reader: ValueReader): Expression | undefined;
    unitsOf(type: Type): Record<string, number> | undefined;
    /** Reports a value that is not written as its type demands. */
    checkValue(node: YamlNode, definition: Definition): void;
    checkFile(root: YamlNode): void;
    checkType(kind: TypeKind, type: Type, reading: Reading): void;
  };
}

const FUNCTIONS_1 = new Set([
  'get_input',
  'get_property',
  'get_attribute',
  'get_operation_output',
  'get_artifact',
  'get_nodes_of_type',
  'get_secret',
  'concat',
  'join',
  'token',
]);

export function callIn1(node: YamlNode): Call | undefined {
  if (node.kind !== 'map' || node.entries.size !== 1) return undefined;
  const [name, argument] = node.entries.entries().next().value as [string, YamlNode];
  // A credential has a field named "token".
  const isData = !FUNCTIONS_1.has(name) || (name === 'token' && argument.kind !== 'list');
  return isData ? undefined : { name, argument };
}

export function keySets(...tables: Record<Construct, string>[]): Grammar['keys'] {
  const constructs = Object.keys(KEYS_1) as Construct[];
  const keysOf = (construct: Construct) => new Set(tables.flatMap((table) => table[construct].split(/\s+/)));
  return Object.fromEntries(constructs.map((construct) => [construct, keysOf(construct)])) as Record<
    Construct,
    Set<string>
  >;
}

const keys1 = keySets(KEYS_1);

/** Real 1.x files mix the versions' forms, and no form changed its meaning, so all of them get the widest. */
function simpleProfile(minor: number): Grammar {
  return {
    version: `tosca_simple_yaml_1_${minor}`,
    keys: keys1,
    topologyKey: 'topology_template',
    callIn: callIn1,
    strict: false,
  };
}

export const VERSION_2 = 'tosca_2_0';
export const VERSION_NFV = 'tosca_simple_profile_for_nfv_1_0_0';

export const defaultGrammar = simpleProfile(3);

/** By the value of `tosca_definitions_version`. */
export const grammars: ReadonlyMap<string, Grammar> = new Map(
  [0, 1, 2, 3].flatMap((minor): [string, Grammar][] => [
    [`tosca_simple_yaml_1_${minor}`, simpleProfile(minor)],
    [`http://docs.oasis-open.org/tosca/ns/simple/yaml/1.${minor}`, simpleProfile(minor)],
  ]),
);
