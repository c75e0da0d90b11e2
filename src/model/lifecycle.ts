import { operationWithRole } from '../tosca/roles.js';
import type { NodeRole, Operation, RelationshipRole, Role } from '../tosca/topology.js';
import { type Instance, isNode, type Model, type NodeInstance, nodeTemplate, templateOf } from './model.js';

export const SOURCE_CONFIGURE = ['pre_configure_source', 'post_configure_source'] as const;
export const TARGET_CONFIGURE = ['pre_configure_target', 'post_configure_target'] as const;
export const CONNECT = ['add_target', 'add_source'] as const;

export const UNDOES = { remove_target: 'add_target', remove_source: 'add_source' } as const;

const PLATFORM_ROLES: readonly Role[] = ['create', 'start', 'stop', 'delete', 'check'];
const TAKING_DOWN: readonly Role[] = ['stop', 'delete', 'remove_target', 'remove_source', 'backup', 'freeze'];
const ON_TARGET: readonly Role[] = [...TARGET_CONFIGURE, 'add_source', 'remove_source'];

/** Such an operation concerns what is there now, so it runs as the instance's own release defines it. */
export function looksBack(role: Role | undefined): boolean {
  return role !== undefined && TAKING_DOWN.includes(role);
}

/** The end of a relationship whose host runs the operation. */
export function sideOf(operation: Operation): 'source' | 'target' {
  const runsOn = operation.implementations[0]?.runsOn;
  if (runsOn === 'source' || runsOn === 'target') return runsOn;
  return operation.role && ON_TARGET.includes(operation.role) ? 'target' : 'source';
}

/** The operation with that role, if running it does anything. */
export function workFor(model: Model, instance: Instance, role: Role): Operation | undefined {
  const operation = operationWithRole(templateOf(model, instance), role);
  if (!operation) return undefined;
  if (!isNode(instance)) {
    const runsScript = !model.nodes.get(instance[sideOf(operation)])?.onPlatform;
    return runsScript && operation.implementations.length > 0 ? operation : undefined;
  }
  if (instance.onPlatform) return PLATFORM_ROLES.includes(role) ? operation : undefined;
  const { kind } = nodeTemplate(model, instance);
  if (kind === 'provider' && instance.location !== undefined) return undefined;
  const builtIn = role === 'check' || (kind === 'machine' && (role === 'create' || role === 'delete'));
  return builtIn || operation.implementations.length > 0 ? operation : undefined;
}

export function hasWork(model: Model, instance: Instance, ...roles: Role[]): boolean {
  return roles.some((role) => workFor(model, instance, role) !== undefined);
}

export const SET_UP = ['create', 'configure', 'start'] as const satisfies NodeRole[];

/** How many of create, configure and start hold in each state. */
const STAGE: Record<NodeInstance['state'], number> = {
  initial: 0,
  creating: 0,
  created: 1,
  configuring: 1,
  configured: 2,
  starting: 2,
  started: 3,
  stopping: 2,
  stopped: 2,
  deleting: 0,
  deleted: 0,
};

export function stageOf(node: NodeInstance | undefined): number {
  return node ? STAGE[node.state] : 0;
}

/** A stop that failed may have left it running. A start that failed never made it run. */
export function mayBeRunning(node: NodeInstance | undefined): boolean {
  return node?.state === 'started' || node?.state === 'stopping';
}

/** The pair of operations with which a node hands its state over. */
export function handOverRoles(
  from: [Model, NodeInstance],
  to: [Model, NodeInstance],
): { save: NodeRole; load: NodeRole } | undefined {
  const pairs = [
    { save: 'backup', load: 'restore' },
    { save: 'freeze', load: 'defrost' },
  ] as const;
  return pairs.find(({ save, load }) => hasWork(...from, save) && hasWork(...to, load));
}

export function isRelationshipRole(role: Role): role is RelationshipRole {
  return role.includes('_');
}
