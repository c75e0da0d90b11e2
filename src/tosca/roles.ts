import type { NodeRole, Operation, RelationshipRole, Role, Template } from './topology.js';

/** These are recognised in any interface. */
export const MANAGEMENT_ROLES: readonly NodeRole[] = ['check', 'test', 'backup', 'restore', 'freeze', 'defrost'];

export const RELATIONSHIP_ROLES: readonly RelationshipRole[] = [
  'pre_configure_source',
  'pre_configure_target',
  'post_configure_source',
  'post_configure_target',
  'add_target',
  'add_source',
  'target_changed',
  'remove_target',
  'remove_source',
];

/** A node's operations, with those of its relationships that run on its side, in the standard's order. */
export const BRINGING_UP: readonly Role[] = [
  'create',
  'pre_configure_source',
  'pre_configure_target',
  'configure',
  'post_configure_source',
  'post_configure_target',
  'start',
];

export function operationWithRole(template: Template, role: Role): Operation | undefined {
  return template.operations.find((operation) => operation.role === role);
}
