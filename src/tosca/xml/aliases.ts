import type { Entity, Expression } from '../expression.js';

/** OpenTOSCA treats the names in each of these lists as one. */
export const ADDRESS = ['ServerIP', 'VMIP', 'IP', 'ContainerIP'];
export const USER = ['SSHUser', 'VMUserName', 'User'];
const CREDENTIAL = ['SSHPrivateKey', 'VMPrivateKey', 'Password'];
const INSTANCE_ID = ['InstanceId', 'VMInstanceID'];

/** The attribute in which a location leaves the address of the machine that it supplied. */
export const SUPPLIED_ADDRESS = 'public_address';

export const SELF: Entity = { steps: [] };

/** The name, then those that may stand in for it. */
export function withAliases(name: string): string[] {
  if (isAddress(name)) return [...new Set([name, ...ADDRESS, SUPPLIED_ADDRESS])];
  const aliases = [USER, CREDENTIAL, INSTANCE_ID].find((names) => names.includes(name)) ?? [];
  return [...new Set([name, ...aliases])];
}

export function isAddress(name: string): boolean {
  return name === 'PublicIP' || ADDRESS.includes(name);
}

/** XML has no attributes apart from properties, so every read prefers the run-time value. */
export function field(of: Entity, name: string): Extract<Expression, { kind: 'field' }> {
  return { kind: 'field', of, names: [name], path: [], live: true };
}

export function firstOf(args: Expression[]): Expression {
  return { kind: 'call', name: 'first_of', args };
}
