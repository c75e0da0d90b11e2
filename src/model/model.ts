/** The instance model: what runs, or what should. Instances are plain JSON, and part of the store's format. */
import { cached } from '../tosca/collections.js';
import type { NodeTemplate, RelationshipRole, RelationshipTemplate, Topology } from '../tosca/topology.js';
import type { Value, Values } from '../tosca/value.js';

/** One version of an application: a CSAR with input values. */
export interface Release {
  id: string;
  /** The CSAR's name. */
  name: string;
  topology: Topology;
  inputs: Values;
  /** The SHA-256 of each file, by path. */
  digests: Record<string, string>;
}

export type NodeState =
  | 'initial'
  | 'creating'
  | 'created'
  | 'configuring'
  | 'configured'
  | 'starting'
  | 'started'
  | 'stopping'
  | 'stopped'
  | 'deleting'
  | 'deleted';

interface InstanceBase {
  id: string;
  /** The name of its template. */
  name: string;
  /** The release that it was last set up from. Its scripts are the ones that take it down. */
  release: string;
  /** Those of capabilities are keyed `capability.attribute`. */
  attributes: Values;
  /** The last outputs of each operation, keyed `interface/operation`. */
  outputs: Record<string, Values>;
  /** Why its last operation failed. */
  failure?: { operation: string; message: string };
}

/** What a `backup` or `freeze` operation wrote. */
export interface SavedState {
  id: string;
  size: number;
  digest: string;
  savedAt: string;
  by: 'backup' | 'freeze';
}

export interface NodeInstance extends InstanceBase {
  /** Its slot among the node's instances. A replacement takes over the slot, with the next generation. */
  index: number;
  generation: number;
  /** The id of the instance that hosts it. */
  host?: string;
  /** Where it is placed. Absent on a machine with its own address, and on what that carries. */
  location?: string;
  /** Runs on a platform, whose driver takes the place of its scripts and of its hosting stack. */
  onPlatform?: boolean;
  state: NodeState;
  /** A change of configuration began and did not finish. */
  misconfigured?: boolean;
  /** What its last check found, if that failed. */
  drift?: 'unhealthy' | 'unreachable';
  /** Its host is gone, so no script can run on it. */
  lost?: boolean;
  /** Its data is not the slot's newest: it awaits a restore, or it has handed over. */
  outdated?: boolean;
  savedState?: SavedState;
  /** For a machine or a platform node: its name towards the location, and what the location gave it. */
  token?: string;
  allocation?: object;
  /** For a machine: a script has been sent to it. */
  visited?: boolean;
  /** For a machine: the finished jobs whose folders are still on it, since it did not answer at their clean-up. */
  litter?: string[];
  /** For a machine that its own operation made: until then (ms since 1970) it may still be coming up. */
  bootingUntil?: number;
}

export interface RelationshipInstance extends InstanceBase {
  /** Ids of node instances. */
  source: string;
  target: string;
  progress: Partial<Record<RelationshipRole, 'begun' | 'done'>>;
  /** The source has been set up with this target. */
  made: boolean;
}

export type Instance = NodeInstance | RelationshipInstance;

/** One way in which an instance differs from what it should be. */
export interface Difference {
  what: 'property' | 'input' | 'script' | 'artifact' | 'type' | 'address';
  name: string;
  from?: Value;
  to?: Value;
}

/** The user's choices that outlast a run. */
export interface Settings {
  /** The location for everything. */
  location?: string;
  /** Locations of single nodes, with what they host. */
  placements: Record<string, string>;
  counts: Record<string, number>;
  /** The splits that are deployed. Absent means the whole application. */
  splits?: string[];
  /** How far a node's number of instances differs from its count: by node, then by the index of its host (0 if none). */
  extras?: Record<string, Record<string, number>>;
  /** By slot: the index of the one instance of a boundary node that it, and all it hosts, is related to. */
  pins?: Record<string, Record<string, number>>;
  /** The user lets this application run code on the orchestrator's own machine. */
  allowLocal?: boolean;
}

export interface Model {
  /** The id of the application's release. */
  release: string;
  /** Holds every release that the model names. */
  releases: Map<string, Release>;
  settings: Settings;
  /** A host comes before its guests. */
  nodes: Map<string, NodeInstance>;
  relationships: Map<string, RelationshipInstance>;
  /** In a target that was just worked out: by slot, what made an instance unfit that was in the right place. */
  rebuilds?: Map<string, Difference[]>;
}

export function emptyModel(release: Release, settings: Settings = { placements: {}, counts: {} }): Model {
  const releases = new Map([[release.id, release]]);
  return { release: release.id, releases, settings, nodes: new Map(), relationships: new Map() };
}

/** A copy whose instances can be changed freely. */
export function copyModel(model: Model): Model {
  const { settings, nodes, relationships } = model;
  return { ...model, releases: new Map(model.releases), ...structuredClone({ settings, nodes, relationships }) };
}

export function isNode(instance: Instance): instance is NodeInstance {
  return 'state' in instance;
}

/** Something of it may be on its host. */
export function exists(node: NodeInstance | undefined): boolean {
  return node !== undefined && node.state !== 'initial' && node.state !== 'deleted';
}

/** Looks up what the model's own consistency guarantees to be there. */
export function required<T>(map: ReadonlyMap<string, T>, key: string): T {
  const value = map.get(key);
  if (value === undefined) throw new Error(`The model has no "${key}"`);
  return value;
}

export function releaseOf(model: Model, instance?: Instance): Release {
  return required(model.releases, instance?.release ?? model.release);
}

interface TemplateIndex {
  nodes: Map<string, NodeTemplate>;
  relationships: Map<string, RelationshipTemplate>;
}

const indexes = new WeakMap<Topology, TemplateIndex>();

export function templatesOf(topology: Topology): TemplateIndex {
  return cached(indexes, topology, () => ({
    nodes: new Map(topology.nodes.map((node) => [node.name, node])),
    relationships: new Map(topology.relationships.map((relationship) => [relationship.name, relationship])),
  }));
}

export function nodeTemplate(model: Model, node: NodeInstance): NodeTemplate {
  return required(templatesOf(releaseOf(model, node).topology).nodes, node.name);
}

export function relationshipTemplate(model: Model, link: RelationshipInstance): RelationshipTemplate {
  return required(templatesOf(releaseOf(model, link).topology).relationships, link.name);
}

export function templateOf(model: Model, instance: Instance): NodeTemplate | RelationshipTemplate {
  return isNode(instance) ? nodeTemplate(model, instance) : relationshipTemplate(model, instance);
}

export function instancesOf(model: Model): Instance[] {
  return [...model.nodes.values(), ...model.relationships.values()];
}

/** The node, then its hosts downwards. */
export function stackOf(model: Model, node: NodeInstance): NodeInstance[] {
  const stack = [node];
  for (let below = node.host; below !== undefined; below = stack.at(-1)?.host) stack.push(required(model.nodes, below));
  return stack;
}

export function bottomOf(model: Model, node: NodeInstance): NodeInstance {
  return stackOf(model, node).at(-1) ?? node;
}

/** It gets its place from a location, or is one itself. */
export function takesPlace(model: Model, node: NodeInstance): boolean {
  return node.onPlatform === true || nodeTemplate(model, node).kind === 'machine';
}

export function slotOf(node: NodeInstance): string {
  return `${node.name}_${node.index}`;
}
