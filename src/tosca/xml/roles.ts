import { MANAGEMENT_ROLES, RELATIONSHIP_ROLES } from '../roles.js';
import type { NodeRole, RelationshipRole, Role } from '../topology.js';

export type End = 'source' | 'target';

const LIFECYCLE = new Map<string, NodeRole>([
  ['install', 'create'],
  ['create', 'create'],
  ['configure', 'configure'],
  ['start', 'start'],
  ['stop', 'stop'],
  ['uninstall', 'delete'],
  ['delete', 'delete'],
  ['modify', 'modify'],
]);

export const ROLE_NAMES = [...LIFECYCLE.keys(), ...MANAGEMENT_ROLES, 'connectTo', ...RELATIONSHIP_ROLES];

export function nodeRole(interfaceName: string, operation: string): NodeRole | undefined {
  const name = operation.toLowerCase();
  const inLifecycle = /lifecycle|(^|\W)standard$/i.test(interfaceName) ? LIFECYCLE.get(name) : undefined;
  const isTest = /\/interfaces\/tests?$/.test(interfaceName);
  return inLifecycle ?? MANAGEMENT_ROLES.find((role) => role === name) ?? (isTest ? 'test' : undefined);
}

/** `end` is the side whose interfaces declare the operation. */
export function relationshipRole(operation: string, end: End): RelationshipRole | undefined {
  const name = operation
    .toLowerCase()
    .replaceAll('_', '')
    .replace(/endpoint$/, end);
  if (name === 'connectto' || name === 'connect') return end === 'source' ? 'add_target' : 'add_source';
  return RELATIONSHIP_ROLES.find((role) => role.replaceAll('_', '') === name);
}

/** The role that a policy means by an operation's name. */
export function roleNamed(name: string): Role | undefined {
  return nodeRole('lifecycle', name) ?? relationshipRole(name, 'source');
}

export function endOf(role: Role): End {
  return /configure_target|(add|remove)_source/.test(role) ? 'target' : 'source';
}
