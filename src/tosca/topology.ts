/**
 * The resolved topology: what every reader produces, and all that later folders know about TOSCA.
 * Types are flattened into their templates. It is plain JSON, and part of the store's format.
 */
import type { Position } from './diagnostics.js';
import type { Expression, Scale } from './expression.js';
import type { Value, Values } from './value.js';
import type { Workflow } from './workflow.js';

export interface Topology {
  name: string;
  /** Such as `tosca_simple_yaml_1_3`, or `tosca_xml_1_0`. */
  version: string;
  description?: string;
  inputs: Parameter[];
  outputs: Output[];
  nodes: NodeTemplate[];
  relationships: RelationshipTemplate[];
  plans: ShippedPlan[];
  orderingRules: OrderingRule[];
  regions?: Region[];
  /** What the inputs have to meet, because a node filter that chose a target depends on them. */
  conditions?: { holds: Expression; problem: string; at?: Position }[];
  /** What the entry template itself holds, where substitution has added more. */
  declared?: { nodes: number; relationships: number };
}

export interface ValueType {
  /** What text is converted to. A data type gives its primitive ancestor, or `map` if it has properties. */
  base: 'string' | 'integer' | 'float' | 'boolean' | 'list' | 'map' | 'any';
  /** The declared name, where it differs from `base`. */
  name?: string;
}

export interface Constraint {
  operator:
    | 'equal'
    | 'greater_than'
    | 'greater_or_equal'
    | 'less_than'
    | 'less_or_equal'
    | 'in_range'
    | 'valid_values'
    | 'length'
    | 'min_length'
    | 'max_length'
    | 'pattern';
  operand: Value;
}

/** What a value has to look like. */
export interface Schema extends Scale {
  type: ValueType;
  constraints?: Constraint[];
  /** TOSCA 2.0's conditions on `$value`. */
  validations?: Expression[];
  /** Of a map's keys. */
  keys?: Schema;
  /** Of a list's or a map's entries. */
  entries?: Schema;
  /** A data type's properties. */
  fields?: Parameter[];
}

export interface Parameter extends Schema {
  name: string;
  required: boolean;
  default?: Value;
  description?: string;
  at?: Position;
}

export interface Output {
  name: string;
  value: Expression;
  description?: string;
  at?: Position;
}

/** A property or an attribute. Every property can also be read, and written, as an attribute. */
export interface Field {
  type: ValueType;
  /** Assigned, else the type's default. */
  value?: Expression;
  /** The rules that could not be checked on reading, because functions are involved. */
  rules?: Schema;
}

export interface HasFields {
  properties: Record<string, Field>;
  attributes: Record<string, Field>;
}

export interface Typed {
  /** The type's full name, then its ancestors'. XML types are `{namespace}name`. */
  types: string[];
}

export interface Capability extends Typed, HasFields {
  name: string;
}

export interface NodeTemplate extends Typed, HasFields {
  name: string;
  description?: string;
  /**
   * `machine`: scripts run on it, and a location can supply it. It always has operations with the roles
   * `create` and `delete`, implemented or not. `provider`: only there to supply machines, such as a cloud
   * provider node. `component`: anything else.
   */
  kind: 'machine' | 'provider' | 'component';
  capabilities: Capability[];
  /** Every declared operation, implemented or not. */
  operations: Operation[];
  /** Deployment artifacts. */
  artifacts: Artifact[];
  /** Per instance of its host. An absent `max` is unbounded; an absent `scaling` means exactly one. */
  scaling?: Scaling;
  /** The location that a placement policy names. */
  location?: { name: string; at?: Position };
  /** Its target label: the name of the split that it belongs to. */
  label?: { name: string; at?: Position };
  /** How to log in to a machine that no location supplies. Each may evaluate to null. */
  login?: Partial<Record<'address' | 'port' | 'user' | 'password' | 'privateKey', Expression>>;
  /** Holds data that deleting it would lose. Whatever hosts it is not marked here. */
  stateful: boolean;
  at?: Position;
}

export interface Scaling {
  min: number;
  max?: number;
  initial: number;
  /** Gives the count from the inputs. `initial` is then what their defaults give, or 1. */
  count?: Expression;
  /** The count is for the whole application and not per host, as in TOSCA 2.0. */
  total?: boolean;
}

/** Which instances of its target each instance of a source is related to. SELF is the source. */
export interface Pairing {
  index?: Expression;
  /** 1, if absent. */
  count?: Expression;
  /** How much of each property of the target's capability one relationship uses up. */
  allocation?: { property: string; amount: Expression; scale: Scale }[];
}

export interface RelationshipTemplate extends Typed, HasFields {
  /** Unique among nodes and relationships. YAML: the template's name if used once, else `source_to_target`. */
  name: string;
  source: string;
  target: string;
  requirement?: string;
  /** The name of the target's capability. */
  capability?: string;
  /**
   * `hosting` and `dependency`: the target starts before the source is created. A node has one host at most.
   * `connection`: both ends start, in any order, before it is made, so cycles are legal. `none`: no order.
   */
  kind: 'hosting' | 'dependency' | 'connection' | 'none';
  /** Without it, a source is related to the targets on its own machine, else to all. */
  pairing?: Pairing;
  operations: Operation[];
  at?: Position;
}

export type Template = NodeTemplate | RelationshipTemplate;

export type NodeRole =
  | 'create'
  | 'configure'
  | 'start'
  | 'stop'
  | 'delete'
  | 'modify'
  | 'check'
  | 'test'
  | 'backup'
  | 'restore'
  | 'freeze'
  | 'defrost';

export type RelationshipRole =
  | 'pre_configure_source'
  | 'pre_configure_target'
  | 'post_configure_source'
  | 'post_configure_target'
  | 'add_target'
  | 'add_source'
  | 'target_changed'
  | 'remove_target'
  | 'remove_source';

/** An operation's part in the one lifecycle, whatever its dialect calls it. */
export type Role = NodeRole | RelationshipRole;

export interface Operation {
  /** As declared. XML interface names are often URIs. */
  interface: string;
  name: string;
  /** At most one operation of a template has a given role. */
  role?: Role;
  description?: string;
  inputs: OperationInput[];
  outputs: OperationOutput[];
  /** Most specific first. Empty if the operation does nothing. */
  implementations: Implementation[];
  /** Makes or destroys its machine, so a location that supplies the machine replaces it. */
  provisions?: boolean;
  /** The node that it runs on has to be stopped meanwhile (OpenTOSCA's `connectTo`). */
  interrupts?: boolean;
  retry?: RetryPolicy;
  at?: Position;
}

export interface RetryPolicy {
  /** Further attempts after the first. */
  retries: number;
  delaySeconds: number;
  /** Multiplies the delay after each attempt. */
  backoff: number;
}

export interface OperationInput {
  name: string;
  type: ValueType;
  /** A required input without `value` has to come from the caller. */
  required: boolean;
  /** Includes whatever the dialect finds by convention, such as a property of that name down the stack. */
  value?: Expression;
}

export interface OperationOutput {
  name: string;
  /** The attribute that receives it. `node` names a node down the stack of `of`. */
  to?: { of: 'self' | 'source' | 'target'; node?: string; capability?: string; attribute: string };
}

export interface Implementation {
  artifact: Artifact;
  dependencies: Artifact[];
  /** `self`, `source` and `target` mean the machine under that node. */
  runsOn: 'self' | 'source' | 'target' | 'orchestrator';
  /** How a script expects to be called. */
  convention: 'tosca' | 'opentosca' | 'interop';
  timeoutSeconds?: number;
}

export interface Artifact extends Typed {
  name: string;
  /** Files or folders as paths from the CSAR's root, or URLs. The first is the primary one. They may be absent. */
  files: string[];
  properties: Record<string, Expression>;
  /** Where on the host a deployment artifact belongs. */
  deployPath?: string;
  at?: Position;
}

export interface ShippedPlan {
  name: string;
  kind: 'build' | 'termination' | 'management';
  /** `bpmn`, or the name of a language that cannot run, such as `BPEL`. */
  language: string;
  /** A `.bpmn` file, or a zip that holds one. */
  file: string;
  inputs: Parameter[];
  /** The plan is made from these steps, and `file` is the definitions file that holds them. */
  workflow?: Workflow;
  at?: Position;
}

/** Within the lifecycle of each of `nodes` (all, if absent), `first` runs before `next`. */
export interface OrderingRule {
  nodes?: string[];
  first: Role;
  next: Role;
  at?: Position;
}

/** Nodes that are scaled out together (OpenTOSCA's scaling plan). */
export interface Region {
  name: string;
  nodes: string[];
  /** The nodes at its border whose instance the user has to choose. */
  userProvided: string[];
}

/** What expressions see of a running node. Capability attributes are keyed `capability.attribute`. */
export interface NodeView {
  template: NodeTemplate;
  id: string;
  index: number;
  /** Set at run time, `state` included. */
  attribute(key: string): Value | undefined;
  outputsOf(interfaceName: string, operation: string): Values | undefined;
  host(): NodeView | undefined;
  outgoing(): RelationshipView[];
  incoming(): RelationshipView[];
}

export interface RelationshipView {
  template: RelationshipTemplate;
  id: string;
  attribute(key: string): Value | undefined;
  outputsOf(interfaceName: string, operation: string): Values | undefined;
  source(): NodeView;
  target(): NodeView;
}

/** All that evaluating an expression needs. */
export interface Scope {
  inputs: Values;
  /** Absent in topology outputs. */
  self?: NodeView | RelationshipView;
  /** What `$value` means, in a validation clause. */
  value?: Value;
  /** The instances of a node, those that belong with `self` first. */
  instancesOf(node: string): NodeView[];
  /** Every instance of a node, where `instancesOf` gives only those that belong with `self`. */
  allInstancesOf?(node: string): NodeView[];
  /** The path at which a node's deployment artifact lies on the host of the running operation. */
  artifactPath?(node: NodeView, artifact: Artifact, location?: string): string;
}
