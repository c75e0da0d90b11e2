import type { Diagnostics } from '../diagnostics.js';
import { operationWithRole } from '../roles.js';
import type { NodeTemplate, Operation } from '../topology.js';
import { ADDRESS, field, firstOf, isAddress, SELF, SUPPLIED_ADDRESS, USER } from './aliases.js';
import { isScript } from './artifacts.js';
import { plainName } from './names.js';
import { TEXT } from './properties.js';
import { hasField, type Stacks } from './stacks.js';

const MACHINE_TYPE = /^(Server|Compute|Host|(Virtual)?Machine|.*OperatingSystem|Raspbian.*|RaspberryPi.*|.*VM)$/;

const LOGIN = {
  address: [...ADDRESS, 'PublicIP', SUPPLIED_ADDRESS],
  port: ['VMPort', 'SSHPort'],
  user: USER,
  password: ['VMUserPassword', 'SSHPassword', 'Password'],
  privateKey: ['SSHPrivateKey', 'VMPrivateKey'],
};

/** Operations that a host declares, and that are run on behalf of each node on it. */
const ON_BEHALF = [
  { create: 'createVM', delete: 'terminateVM', within: /./ },
  { create: 'startContainer', delete: 'removeContainer', within: /./ },
  { create: 'create', delete: 'terminate', within: /\/pattern\/container$/ },
];

/** Where a node's own install and uninstall move when its host creates and deletes it. */
const NEXT_ROLE = { create: 'configure', delete: 'stop' } as const;

/** Settles which nodes are machines and providers, and gives each node the operations that make and remove it. */
export function settleMachines(stacks: Stacks, diagnostics: Diagnostics): void {
  for (const node of stacks.bottomUp) {
    if (isMachine(node, stacks)) node.kind = 'machine';
  }
  for (const node of stacks.bottomUp.toReversed()) {
    if (isProvider(node, stacks)) node.kind = 'provider';
  }
  for (const node of stacks.bottomUp) {
    for (const role of ['create', 'delete'] as const) {
      const lent = lentOperation(stacks.hostOf(node), role);
      if (lent) borrow(node, lent, role, diagnostics);
      if (node.kind === 'machine') provide(node, role, lent !== undefined);
    }
    if (node.kind === 'machine') addLogin(node);
    else if (!stacks.machineOf(node)) assumeEngineRuns(node);
    else if (isContainer(node)) warnOfScripts(node, stacks, diagnostics);
  }
}

function declares(node: NodeTemplate | undefined, operation: string): boolean {
  return node?.operations.some(({ name, role }) => name === operation && role === undefined) ?? false;
}

function isContainer({ operations }: NodeTemplate): boolean {
  return operations.some((operation) => operation.interface === 'ContainerManagementInterface');
}

function isMachine(node: NodeTemplate, stacks: Stacks): boolean {
  const host = stacks.hostOf(node);
  if (declares(node, 'createVM')) return false;
  if (declares(host, 'createVM')) return true;
  // A container without an image of its own is only a place for what it hosts, and any machine can be that.
  if (isContainer(node)) return node.artifacts.length === 0 && stacks.guestsOf(node).length > 0;
  if (stacks.machineOf(host)) return false;
  return (
    node.types.some((type) => MACHINE_TYPE.test(plainName(type))) ||
    node.operations.some((operation) => operation.interface === 'OperatingSystemInterface') ||
    (!host && Object.keys(node.properties).some(isAddress))
  );
}

function isProvider(node: NodeTemplate, stacks: Stacks): boolean {
  if (stacks.machineOf(node)) return false;
  const guests = stacks.guestsOf(node);
  return declares(node, 'createVM') || (guests.length > 0 && guests.every(({ kind }) => kind !== 'component'));
}

function lentOperation(host: NodeTemplate | undefined, role: 'create' | 'delete'): Operation | undefined {
  return host?.operations.find(
    (operation) =>
      operation.role === undefined &&
      ON_BEHALF.some((names) => names[role] === operation.name && names.within.test(operation.interface)),
  );
}

function borrow(node: NodeTemplate, lent: Operation, role: 'create' | 'delete', diagnostics: Diagnostics): void {
  const own = operationWithRole(node, role);
  const next = operationWithRole(node, NEXT_ROLE[role]);
  if (own?.implementations[0] && next?.implementations[0]) {
    const message = `"${node.name}" gets ${lent.name} from its host, which leaves room for only one of its own "${own.name}" and "${next.name}". Merge the two, or move one to a node hosted on it.`;
    diagnostics.error('lifecycle-clash', message, node.at);
  }
  if (own?.implementations[0]) {
    delete next?.role;
    own.role = NEXT_ROLE[role];
  } else {
    delete own?.role;
  }
  node.operations.push({ ...lent, role });
}

/** The node's operation with that role, which is added without an implementation if its type declares none. */
export function ensureOperation(node: NodeTemplate, role: 'create' | 'delete'): Operation {
  const declared = operationWithRole(node, role);
  if (declared) return declared;
  const lifecycle = node.operations.find((other) => /lifecycle/i.test(other.interface))?.interface;
  const added = { interface: lifecycle ?? 'Standard', name: role, role, inputs: [], outputs: [], implementations: [] };
  node.operations.push(added);
  return added;
}

function provide(machine: NodeTemplate, role: 'create' | 'delete', isBorrowed: boolean): void {
  const operation = ensureOperation(machine, role);
  const [first] = operation.implementations;
  if (!isBorrowed && (!first || isScript(first.artifact))) return;
  operation.provisions = true;
  // A script that makes the machine cannot run on it.
  operation.implementations = operation.implementations.map((implementation) =>
    isScript(implementation.artifact) ? { ...implementation, runsOn: 'orchestrator' } : implementation,
  );
  for (const { name } of operation.outputs) {
    if (!hasField(machine, name)) machine.attributes = { ...machine.attributes, [name]: { type: TEXT } };
  }
}

function addLogin(machine: NodeTemplate): void {
  const parts = Object.entries(LOGIN).flatMap(([part, names]) => {
    const present = names.filter((name) => hasField(machine, name)).map((name) => field(SELF, name));
    return present.length > 0 ? [[part, firstOf(present)] as const] : [];
  });
  if (parts.length > 0) machine.login = Object.fromEntries(parts);
  // Where a location supplies the machine, its address counts instead of the declared one.
  for (const name of LOGIN.address.filter((candidate) => hasField(machine, candidate))) {
    machine.attributes[name] = { type: TEXT, value: field(SELF, SUPPLIED_ADDRESS) };
  }
  machine.attributes[SUPPLIED_ADDRESS] = { type: TEXT };
}

/** A Docker engine with no machine below it is one that already runs, so there is nothing to install. */
function assumeEngineRuns(node: NodeTemplate): void {
  if (declares(node, 'startContainer')) for (const operation of node.operations) delete operation.role;
}

function warnOfScripts(container: NodeTemplate, stacks: Stacks, diagnostics: Diagnostics): void {
  const hasScripts = [container, ...stacks.guestsOf(container)]
    .flatMap(({ operations }) => operations)
    .some(({ implementations }) => implementations.some(({ artifact }) => isScript(artifact)));
  if (!hasScripts) return;
  const message = `Scripts of "${container.name}" and of what it hosts run on the machine below it, not inside the container.`;
  diagnostics.warning('container-scripts', message, container.at);
}
