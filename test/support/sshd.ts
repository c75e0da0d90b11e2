import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFile, mkdir, mkdtemp, rm } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { SshAccess } from '../../src/hosts/host.js';

export interface SshdOptions {
  /** Loopback addresses, 16 at most. Default: 127.0.0.1. */
  addresses?: string[];
  /** Default: a free one. */
  port?: number;
  /** Default: ed25519. */
  hostKeyTypes?: string[];
  /** Lines of sshd_config, which win over the defaults here. */
  settings?: string[];
  /** Variables of the login shell, besides HOME. */
  env?: Record<string, string>;
  /** A command that ends by executing its further arguments, such as one that enters a namespace. */
  launcher?: string[];
}

export interface Sshd {
  port: number;
  user: string;
  privateKeyFile: string;
  /** `$HOME` of a login, which starts empty. */
  home: string;
  /** Holds `host-TYPE.pub`, and `client.pub`, the authorized keys. */
  folder: string;
  /** For the first address. */
  access: SshAccess;
  /** Stops listening and removes the folder. */
  stop(): Promise<void>;
}

export async function makeKey(path: string, type = 'ed25519', passphrase = ''): Promise<string> {
  await promisify(execFile)('ssh-keygen', ['-q', '-t', type, '-N', passphrase, '-f', path]);
  return path;
}

export async function freePort(address = '127.0.0.1'): Promise<number> {
  const server = createServer().listen(0, address);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** Starts a real OpenSSH server of the caller's own. Needs no root. */
export async function startSshd(options: SshdOptions = {}): Promise<Sshd> {
  const { addresses = ['127.0.0.1'], hostKeyTypes = ['ed25519'], settings = [], env } = options;
  const [address = ''] = addresses;
  const folder = await mkdtemp(join(tmpdir(), 'topoplan-sshd-'));
  const home = join(folder, 'home');
  await mkdir(home);
  if (process.getuid?.() === 0) await mkdir('/run/sshd', { recursive: true });
  const privateKeyFile = await makeKey(join(folder, 'client'));
  const hostKeys = await Promise.all(hostKeyTypes.map((type) => makeKey(join(folder, `host-${type}`), type)));
  const port = options.port ?? (await freePort(address));
  const variables = Object.entries({ HOME: home, ...env }).map(([name, value]) => `${name}=${value}`);
  const lines = [
    ...settings,
    `Port ${port}`,
    ...addresses.map((listened) => `ListenAddress ${listened}`),
    ...hostKeys.map((path) => `HostKey ${path}`),
    `AuthorizedKeysFile ${privateKeyFile}.pub`,
    `SetEnv ${variables.join(' ')}`,
    'PidFile none',
    'StrictModes no',
    'UsePAM no',
    'PasswordAuthentication no',
    'MaxStartups 200',
  ];
  const [program, ...words] = [...(options.launcher ?? []), '/usr/sbin/sshd', '-D', '-e', '-f', '/dev/null'];
  const server = spawn(program, [...words, ...lines.map((line) => `-o${line}`)], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(server, 'exit');
  await new Promise<void>((resolve, reject) => {
    let log = '';
    server.stderr.on('data', (chunk) => {
      log = (log + chunk).slice(-4000);
      if (log.split('Server listening').length > addresses.length) resolve();
    });
    exited.then(() => reject(new Error(`sshd did not start: ${log}`)), reject);
  });
  const user = userInfo().username;
  return {
    port,
    user,
    privateKeyFile,
    home,
    folder,
    access: { transport: 'ssh', address, port, user, privateKeyFile },
    async stop() {
      server.kill();
      await exited;
      server.stderr.destroy();
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** That many hosts under one key, and a location of them. Up to 16 share a server, and with it their home. */
export async function startSshdPool(count: number) {
  const addresses = Array.from({ length: Math.min(count, 16) }, (_, index) => `127.0.0.${index + 1}`);
  const servers: Sshd[] = [];
  while (servers.length * 16 < count) servers.push(await startSshd({ addresses }));
  const [{ user, privateKeyFile }] = servers;
  for (const { folder } of servers.slice(1)) await copyFile(`${privateKeyFile}.pub`, join(folder, 'client.pub'));
  const hosts = servers.flatMap(({ port }) => addresses.map((address) => `${address}:${port}`)).slice(0, count);
  return {
    servers,
    location: { driver: 'ssh', user, privateKeyFile, hosts },
    async stop() {
      await Promise.all(servers.map((server) => server.stop()));
    },
  };
}
