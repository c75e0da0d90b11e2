import { randomBytes } from 'node:crypto';
import { lookup } from 'node:dns/promises';
import { networkInterfaces, userInfo } from 'node:os';
import type { Host, HostAccess } from '../src/hosts/host.js';
import { OperationError } from '../src/hosts/operation-error.js';
import type { Allocation } from '../src/locations/driver.js';
import { type NodeInstance, nodeTemplate } from '../src/model/model.js';
import { type ModelView, valueSoFar } from '../src/model/views.js';
import type { NodeTemplate } from '../src/tosca/topology.js';
import { asText } from '../src/tosca/value.js';

/** A machine that its own operation has just made gets this long to start its sshd. */
export const BOOT_MS = 300_000;

export const ALLOW_LOCAL = 'Allow that with --allow-local if you trust the CSAR.';

export function allocationOf(node: NodeInstance): Allocation | undefined {
  return node.allocation as Allocation | undefined;
}

/** Short and readable, since it names folders and cloud resources. */
export function newToken(application: string, node: NodeInstance): string {
  const words = `${application}-${node.id}`.replaceAll(/[^a-z\d]+/gi, '-').replace(/^-/, '');
  return `${words.slice(0, 40)}-${randomBytes(5).toString('hex')}`.toLowerCase();
}

/** Where an application's files lie on a machine, from its home. */
export function folderOn(machine: NodeInstance | undefined): string {
  return `.topoplan/files/${machine?.token ?? 'shared'}`;
}

/** How a machine says that it can be reached. */
export function ownAccess(view: ModelView, machine: NodeInstance): HostAccess | undefined {
  const { login } = nodeTemplate(view.model, machine);
  const scope = view.scope(machine);
  const text = (part: keyof NonNullable<NodeTemplate['login']>): string | undefined =>
    asText(valueSoFar(login?.[part], scope)).trim() || undefined;
  const address = text('address');
  if (address === undefined) return undefined;
  const given = { password: text('password'), privateKey: text('privateKey') };
  // Templates written for xOpera name no login, since its users export these.
  const { OPERA_SSH_USER, OPERA_SSH_IDENTITY_FILE } = process.env;
  const credentials =
    given.password || given.privateKey ? given : { privateKeyFile: OPERA_SSH_IDENTITY_FILE || undefined };
  const account = { port: Number(text('port') ?? 22), user: text('user') || OPERA_SSH_USER || userInfo().username };
  return { transport: 'ssh', address, ...account, ...credentials };
}

/** With the user's own keys, logging in to this very machine is as good as running on it. */
export async function isThisMachine(address: string): Promise<boolean> {
  const found = await lookup(address, { all: true }).catch(() => []);
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map((entry) => entry.address));
  const plain = found.map((entry) => entry.address.replace(/^::ffff:/i, ''));
  return plain.some((ip) => own.includes(ip) || /^(127\.|0\.0\.0\.0$|::1?$|7f[\da-f]{2}:[\da-f]+$)/i.test(ip));
}

export function describeAccess(access: HostAccess): string {
  return access.transport === 'local' ? 'this machine' : `${access.user}@${access.address}:${access.port}`;
}

/** Runs a small command of our own, which does no harm if it runs twice. */
export async function chore(host: Host, command: string, signal: AbortSignal): Promise<string> {
  const id = `chore-${randomBytes(8).toString('hex')}`;
  let said = '';
  const onOutput = (text: string): void => void (said += text);
  const { exitStatus, stdout } = await host.run({ id, resumed: false, command, env: {}, files: [], signal, onOutput });
  host.forget(id);
  if (exitStatus !== 0) throw new OperationError('host-unusable', `The host could not be prepared: ${said.trim()}`);
  return stdout;
}
