import { createHash, createHmac } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { type Address, parseAddress, SSH_PORT } from './address.js';
import type { KnownHosts, SshAccess } from './host.js';
import { OperationError } from './operation-error.js';
import { quote } from './shell-text.js';

/** Many hosts that connect together share one reading, and a running server still notices an edit. */
const FRESH_MS = 2000;

interface Entry {
  revoked: boolean;
  type: string;
  /** Base64. */
  key: string;
}

/** One file in OpenSSH's `known_hosts` format. */
class KeyFile {
  readonly path: string | undefined;
  readonly #byName = new Map<string, Entry[]>();
  readonly #byPattern: { matches: (name: string) => boolean; entry: Entry }[] = [];

  constructor(path: string | undefined, text: string) {
    this.path = path;
    for (const line of text.split('\n')) this.add(line);
  }

  add(line: string): void {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith('@') ? fields.shift() : undefined;
    const [hosts, type, key] = fields;
    if (!hosts || !type || !key || hosts.startsWith('#') || (marker && marker !== '@revoked')) return;
    const entry = { revoked: marker !== undefined, type, key };
    if (/[|*?!]/.test(hosts)) this.#byPattern.push({ matches: matcher(hosts), entry });
    else for (const name of hosts.toLowerCase().split(',')) this.#byName.set(name, [...this.#named(name), entry]);
  }

  entriesFor(name: string): Entry[] {
    return [...this.#named(name), ...this.#byPattern.filter(({ matches }) => matches(name)).map(({ entry }) => entry)];
  }

  #named(name: string): Entry[] {
    return this.#byName.get(name) ?? [];
  }
}

function matcher(hosts: string): (name: string) => boolean {
  if (hosts.startsWith('|')) {
    const [, , salt = '', hash] = hosts.split('|');
    return (name) => createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  }
  const patterns = hosts.split(',').map((pattern) => {
    const literal = pattern.replace(/^!/, '').replace(/[^\w*?]/g, '\\$&');
    const expression = new RegExp(`^${literal.replaceAll('*', '.*').replaceAll('?', '.')}$`, 'i');
    return { negated: pattern.startsWith('!'), expression };
  });
  return (name) => {
    const hits = patterns.filter(({ expression }) => expression.test(name));
    return hits.length > 0 && !hits.some(({ negated }) => negated);
  };
}

function nameOf({ address, port }: Address): string {
  return (port === SSH_PORT ? address : `[${address}]:${port}`).toLowerCase();
}

/** The name under which `known_hosts` lists a host that a user typed. */
export function knownNameOf(host: string): string {
  const address = parseAddress(host, SSH_PORT);
  return address ? nameOf(address) : host.toLowerCase();
}

/** Whether the line makes a key trusted for that host. */
export function isKeyOf(line: string, name: string): boolean {
  return new KeyFile(undefined, line).entriesFor(name).some(({ revoked }) => !revoked);
}

export interface HostKeyCheck {
  /** The kinds of key that the host is known by. */
  types: string[];
  /** Remembers the key of a new host. Rejects with an `OperationError` if the key must not be trusted. */
  verify(key: Buffer): Promise<void>;
}

/** Checks host keys against the user's `known_hosts`, which has the last word, and against our own. */
export class HostKeys {
  readonly #knownHosts: KnownHosts;
  #files: Promise<[KeyFile, KeyFile]> | undefined;
  #readAt = 0;

  constructor(knownHosts: KnownHosts) {
    this.#knownHosts = knownHosts;
  }

  async checkFor({ address, port, hostKeyAlias }: Address & Pick<SshAccess, 'hostKeyAlias'>): Promise<HostKeyCheck> {
    const name = hostKeyAlias?.toLowerCase() ?? nameOf({ address, port });
    const known = this.#knownHosts;
    const [users, own] = await this.#read();
    const files = [users, 'lookUp' in known ? new KeyFile(undefined, await known.lookUp(name)) : own] as const;
    const found = files.map((file) => ({ file, entries: file.entriesFor(name) }));
    const source = found.find(({ entries }) => entries.some(({ revoked }) => !revoked));
    const trusted = source?.entries.filter(({ revoked }) => !revoked) ?? [];
    // A revocation written for a host holds on all of its ports.
    const revocations = [...found.flatMap(({ entries }) => entries), ...files[0].entriesFor(address.toLowerCase())];

    const verify = async (blob: Buffer): Promise<void> => {
      const key = blob.toString('base64');
      if (revocations.some((entry) => entry.revoked && entry.key === key)) {
        throw new OperationError('host-key-revoked', `The host key of ${name} is revoked. Give the host a new key.`);
      }
      if (trusted.some((entry) => entry.key === key)) return;
      if (source) {
        this.#files = undefined;
        throw changedKey(name, blob, source.file.path);
      }
      const line = `${name} ${blob.toString('latin1', 4, 4 + blob.readUInt32BE(0))} ${key}`;
      await this.#knownHosts.add(line);
      (await this.#read())[1].add(line);
    };
    return { types: trusted.map(({ type }) => type), verify };
  }

  #read(): Promise<[KeyFile, KeyFile]> {
    if (!this.#files || Date.now() - this.#readAt > FRESH_MS) {
      const path = join(homedir(), '.ssh', 'known_hosts');
      const users = readFile(path, 'utf8').catch((cause: NodeJS.ErrnoException) => {
        if (cause.code === 'ENOENT' || cause.code === 'ENOTDIR') return '';
        throw new OperationError('host-key-unchecked', `Cannot check host keys: ${cause.message}.`, { cause });
      });
      const known = this.#knownHosts;
      this.#readAt = Date.now();
      this.#files = Promise.all([
        users.then((text) => new KeyFile(path, text)),
        'read' in known ? known.read().then((text) => new KeyFile(known.path, text)) : new KeyFile(undefined, ''),
      ]);
    }
    return this.#files;
  }
}

function changedKey(name: string, key: Buffer, path: string | undefined): OperationError {
  const fingerprint = createHash('sha256').update(key).digest('base64').replace(/=+$/, '');
  const remedy = path
    ? `forget the old key with: ssh-keygen -R ${quote(name)} -f ${quote(path)}`
    : `forget the old key with: topoplan locations forget-key ${quote(name)}`;
  return new OperationError(
    'host-key-changed',
    `The host key of ${name} has changed to SHA256:${fingerprint}, so this may be another machine. If the host was reinstalled, ${remedy}`,
  );
}
