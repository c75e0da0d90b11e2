/** Which nodes are machines, how to log in to them, and where operations run as a result. */
import { type Expression, literal } from '../expression.js';
import type { Implementation, NodeTemplate, Operation } from '../topology.js';
import { asText, isMap, own } from '../value.js';
import type { NodeDraft } from './drafts.js';

const ADDRESSES = ['public_address', 'private_address'];

export function isMachine({ type, host, properties, attributes, substitution }: NodeDraft): boolean {
  if (substitution) return false;
  // A 2.0 file that imports no profile declares its own.
  if (!host && type.names.includes('Compute') && !type.names.includes('tosca.nodes.Root')) return true;
  if (type.names.includes('tosca.nodes.Compute') || type.names.includes('tosca.nodes.Abstract.Compute')) return true;
  return !host && ADDRESSES.some((name) => properties.has(name) || attributes.has(name));
}

/** The machine that each node is or stands on, if any. */
export function machinesUnder(nodes: NodeDraft[]): Map<NodeDraft, NodeDraft | undefined> {
  const machines = new Map<NodeDraft, NodeDraft | undefined>();
  for (const top of nodes) {
    const above: NodeDraft[] = [];
    let node: NodeDraft | undefined = top;
    for (; node && !machines.has(node); node = node.host) {
      machines.set(node, isMachine(node) ? node : undefined);
      if (machines.get(node)) break;
      above.push(node);
    }
    for (const hosted of above) machines.set(hosted, node && machines.get(node));
  }
  return machines;
}

export function loginOf(node: NodeTemplate): NodeTemplate['login'] {
  const field = (name: string, capability?: string, path: string[] = []): Expression => ({
    kind: 'field',
    of: { steps: [] },
    capability,
    names: [name],
    path: path.map(literal),
    live: true,
  });
  const declared = (name: string): Expression | undefined =>
    (own(node.properties, name) ?? own(node.attributes, name)) && field(name);
  const endpoint = node.capabilities.find(({ name }) => name === 'endpoint')?.properties;
  const credentialName = ['credential', 'credentials'].find((name) => own(endpoint, name)?.value);
  const credential = credentialName === undefined ? undefined : own(endpoint, credentialName)?.value;
  const part = (...path: string[]): Expression | undefined =>
    credentialName === undefined ? undefined : field(credentialName, 'endpoint', path);
  const tokenType = new Map(knownEntries(credential)).get('token_type');
  const tokenIsKey = tokenType?.kind === 'value' && /key|ssh/i.test(asText(tokenType.value));
  const [firstKey] = knownEntries(new Map(knownEntries(credential)).get('keys'));
  return {
    address: firstOf(...ADDRESSES.map(declared)),
    port: firstOf(declared('ssh_port'), own(endpoint, 'port') && field('port', 'endpoint')),
    user: firstOf(declared('ssh_user'), part('user')),
    password: firstOf(declared('ssh_password'), tokenIsKey ? undefined : part('token')),
    privateKey: firstOf(declared('ssh_private_key'), firstKey?.[1], tokenIsKey ? part('token') : undefined),
  };
}

/** The entries of a map, as far as they are known before anything runs. */
function knownEntries(map: Expression | undefined): [string, Expression][] {
  if (map?.kind === 'map')
    return map.entries.flatMap(([key, value]) => (key.kind === 'value' ? [[asText(key.value), value]] : []));
  return map?.kind === 'value' && isMap(map.value)
    ? Object.entries(map.value).map(([key, value]) => [key, literal(value)])
    : [];
}

function firstOf(...choices: (Expression | undefined)[]): Expression | undefined {
  const args = choices.filter((choice) => choice !== undefined);
  return args.length > 1 ? { kind: 'call', name: 'first_of', args } : args[0];
}

/** A location supplies a machine through these two, which a 2.0 type need not declare. */
export function addLifecycle(operations: Operation[]): void {
  for (const role of ['create', 'delete'] as const) {
    if (operations.some((operation) => operation.role === role)) continue;
    operations.push({ interface: 'Standard', name: role, role, inputs: [], outputs: [], implementations: [] });
  }
}

/** Marks the `create` and `delete` that make and destroy the machine, and so cannot run on it. */
export function markProvisioning(operations: Operation[]): void {
  const [create, destroy] = ['create', 'delete'].map((name) => operations.find(({ role }) => role === name));
  const givesAddress = create?.outputs.some(({ to }) => to && [...ADDRESSES, 'ip_address'].includes(to.attribute));
  const isMade = givesAddress || create?.implementations.some(worksFromOutside);
  for (const operation of [create, destroy]) {
    if (!operation?.implementations.some((implementation) => isMade || worksFromOutside(implementation))) continue;
    operation.provisions = true;
    for (const implementation of operation.implementations) implementation.runsOn = 'orchestrator';
  }
}

function worksFromOutside({ runsOn, artifact: { files, types } }: Implementation): boolean {
  const isPlaybook = /\.ya?ml$/i.test(files[0] ?? '') || types.some((type) => /ansible/i.test(type));
  return runsOn === 'orchestrator' || isPlaybook || files.length === 0;
}
