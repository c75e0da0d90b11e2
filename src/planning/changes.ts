import {
  type Difference,
  type Model,
  type NodeInstance,
  type RelationshipInstance,
  takesPlace,
} from '../model/model.js';
import type { NodeRole, RelationshipRole, RelationshipTemplate } from '../tosca/topology.js';

export type Strategy = 'stop-first' | 'start-first';

export interface PlanOptions {
  /** Whether a replaced node goes before or after its replacement comes. Default: `stop-first`. */
  strategy?: Strategy;
  /** Everything that depends on a replaced node, directly or not, is stopped meanwhile. */
  stopDependents?: boolean;
  /** A node that is deleted saves its state first, if it can. */
  saveState?: boolean;
  /** A node whose check failed is restarted. */
  repair?: boolean;
}

/** What happens to one node instance. */
export interface NodeChange {
  id: string;
  /** The instance in the current model, in the target model, and whichever there is. */
  old?: NodeInstance;
  next?: NodeInstance;
  node: NodeInstance;
  /** The parts of its lifecycle that it goes through, implemented or not. */
  roles: Set<NodeRole>;
  differences: Difference[];
  /** Those of them that nothing can apply while the node stays: scripts that only `create` runs. */
  forNextCreation?: Difference[];
  /** The node on whose account it is restarted. */
  restartedFor?: string;
  /** The instance whose slot it takes, and the reverse. */
  replaces?: NodeChange;
  replacedBy?: NodeChange;
  /** The operation that saves its state before it goes, and the one that loads the state it takes over. */
  save?: NodeRole;
  load?: NodeRole;
  /** The nodes whose state it may write, and which cannot save before it has stopped. */
  pausesFor: Set<NodeChange>;
  guests: NodeChange[];
  incoming: LinkChange[];
  outgoing: LinkChange[];
}

/** What happens to one relationship instance. */
export interface LinkChange {
  id: string;
  old?: RelationshipInstance;
  next?: RelationshipInstance;
  link: RelationshipInstance;
  kind: RelationshipTemplate['kind'];
  source: NodeChange;
  target: NodeChange;
  roles: Set<RelationshipRole>;
  /** An earlier run changed its target and ended before the source was told. */
  untold: boolean;
  differences: Difference[];
}

export interface Changes {
  current: Model;
  target: Model;
  options: PlanOptions;
  nodes: NodeChange[];
  links: LinkChange[];
}

export function goesDown({ roles }: NodeChange): boolean {
  return roles.has('stop') || roles.has('delete');
}

export function comesUp({ roles, load }: NodeChange): boolean {
  return roles.has('create') || roles.has('configure') || roles.has('start') || roles.has('modify') || !!load;
}

/** It is there before and after. */
export function stays({ roles, old, next }: NodeChange): boolean {
  return old !== undefined && next?.state === 'started' && !roles.has('create');
}

/** It is part of the target, with both ends. */
export function isWanted({ next, source, target }: LinkChange): boolean {
  return next !== undefined && !source.roles.has('delete') && !target.roles.has('delete');
}

/** The machines and platform nodes that are to be made. */
export function placesToObtain({ nodes, target }: Changes): NodeChange[] {
  return nodes.filter(({ roles, old, node }) => roles.has('create') && !old?.allocation && takesPlace(target, node));
}
