import { spawn } from 'node:child_process';
import { createHmac, generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { SshAccess } from '../../src/hosts/host.js';
import { folderWith } from '../support/csar-files.js';
import { freePort } from '../support/sshd.js';
import { startTcpProxy } from '../support/tcp-proxy.js';
import { cancelling, greet, job, memoryKnownHosts, testHosts } from './jobs.js';

function newKey() {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const text = privateKey.export({ type: 'sec1', format: 'pem' }) as string;
  const parsed = ssh2.utils.parseKey(text) as ssh2.ParsedKey;
  return { text, line: `${parsed.type} ${parsed.getPublicSSH().toString('base64')}` };
}
const [hostKey, otherKey] = [newKey(), newKey()];

/** Takes the password "sesame", and runs commands after a banner. */
async function startServer({ port = 0, method = 'password', shell = 'printf Welcome; eval "$0"' } = {}) {
  const env = { PATH: process.env.PATH, HOME: folderWith() };
  const passwords: string[] = [];
  const server = new ssh2.Server({ hostKeys: [hostKey.text] }, (client) => {
    client.on('error', () => {});
    client.on('authentication', (login) => {
      const judge = (password = '') =>
        passwords.push(password) && password === 'sesame' ? login.accept() : login.reject();
      if (login.method !== method) login.reject();
      else if (login.method === 'password') judge(login.password);
      else if (login.method === 'keyboard-interactive') login.prompt('Password:', ([password]) => judge(password));
    });
    client.on('session', (accept) =>
      accept().on('exec', (accept, _reject, { command }) => {
        const channel = accept();
        const child = spawn('sh', ['-c', shell, command], { env });
        channel.pipe(child.stdin).on('error', () => {});
        child.stdout.pipe(channel, { end: false });
        child.on('close', (status) => {
          channel.exit(status ?? 1);
          channel.end();
        });
        client.on('close', () => child.stdin.end());
      }),
    );
  }).listen(port, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { access: accessTo((server.address() as AddressInfo).port), passwords };
}

const accessTo = (port: number): SshAccess => ({
  transport: 'ssh',
  address: '127.0.0.1',
  port,
  user: 'me',
  password: 'sesame',
});

let usersFile = '';
beforeEach(() => {
  const home = folderWith();
  mkdirSync(join(home, '.ssh'));
  usersFile = join(home, '.ssh', 'known_hosts');
  vi.stubEnv('HOME', home);
});
afterEach(() => void vi.unstubAllEnvs());

describe('logging in', () => {
  it.each(['password', 'keyboard-interactive'])('works by %s', async (method) => {
    expect(await greet((await startServer({ method })).access)).toBe('hi\n');
  });

  it('takes the password from the environment', async () => {
    const access = { ...(await startServer()).access, password: undefined, passwordEnv: 'LAB_PASSWORD' };
    await expect(greet(access)).rejects.toThrow('LAB_PASSWORD is not set');
    vi.stubEnv('LAB_PASSWORD', 'sesame');
    expect(await greet(access)).toBe('hi\n');
  });

  it('tries a wrong password once', async () => {
    const { access, passwords } = await startServer();
    await expect(greet({ ...access, password: 'no' })).rejects.toMatchObject({
      code: 'login-refused',
      outcome: 'failed',
    });
    expect(passwords).toEqual(['no']);
  });

  it('names a key that is missing or of the wrong kind', async () => {
    await expect(greet({ ...accessTo(await freePort()), privateKeyFile: usersFile })).rejects.toThrow(usersFile);
    await expect(greet({ ...accessTo(await freePort()), privateKey: otherKey.line })).rejects.toThrow('public key');
  });

  it('says so if the account has no shell', async () => {
    const { access } = await startServer({ shell: 'echo This account is closed; exit 1' });
    await expect(greet(access)).rejects.toThrow('This account is closed');
  });

  it('fails on an unreachable host, unless the job may be running there', async () => {
    const host = testHosts().get(accessTo(await freePort()));
    await expect(host.run(job('true'))).rejects.toMatchObject({ code: 'unreachable', outcome: 'failed' });
    await expect(host.run(job('true', { resumed: true }))).rejects.toMatchObject({ outcome: 'pending' });
    await expect(host.run(cancelling(job('true')))).rejects.toMatchObject({ outcome: 'pending' });
  });

  it('waits for a machine that is booting, until aborted', async () => {
    const access = { ...accessTo(await freePort()), bootingUntil: Date.now() + 60_000 };
    const aborted = testHosts()
      .get(access)
      .run(job('true', { signal: AbortSignal.timeout(200) }));
    const patient = greet(access);
    await expect(aborted).rejects.toMatchObject({ outcome: 'cancelled' });
    await startServer({ port: access.port });
    expect(await patient).toBe('hi\n');
  });

  it('shares a bounded number of connections among many hosts', async () => {
    const { access } = await startServer();
    const proxy = await startTcpProxy(access);
    onTestFinished(() => proxy.close());
    const hosts = testHosts({ limit: 2 });
    const all = Array.from({ length: 12 }, (_, index) => ({ ...access, port: proxy.port, user: `user${index}` }));
    for (const each of all) hosts.warmUp(each);
    expect(await Promise.all(all.map((each) => greet(each, hosts)))).toEqual(Array(12).fill('hi\n'));
    // The proxy may see a new connection before it sees the old one end.
    expect(proxy.connections.peak).toBeLessThanOrEqual(4);
  });
});

describe('host keys', () => {
  const hashed = (name: string) => `|1|c2FsdA==|${createHmac('sha1', 'salt').update(name).digest('base64')}`;

  it('remembers a new host, and refuses a changed key before sending the password', async () => {
    const { access, passwords } = await startServer();
    const name = `[127.0.0.1]:${access.port}`;
    const knownHosts = { ...memoryKnownHosts(), path: '/data/known_hosts' };
    await greet(access, testHosts({ knownHosts }));
    await greet(access, testHosts({ knownHosts }));
    expect(knownHosts.lines).toEqual([`${name} ${hostKey.line}`]);

    knownHosts.lines[0] = `${name} ${otherKey.line}`;
    const hosts = testHosts({ knownHosts });
    await expect(greet(access, hosts)).rejects.toThrow(`ssh-keygen -R '${name}' -f '/data/known_hosts'`);
    expect(passwords).toHaveLength(2);
    knownHosts.lines.pop();
    expect(await greet(access, hosts)).toBe('hi\n');
  });

  it.each([
    ['a list', (name: string) => `other,${name}`],
    ['a hash', hashed],
    ['wildcards', () => '[127.0.?.1]:*'],
  ])("goes by the user's file, where the host is given by %s", async (_, pattern) => {
    const { access } = await startServer();
    const hosts = pattern(`[127.0.0.1]:${access.port}`);
    const knownHosts = memoryKnownHosts();
    writeFileSync(usersFile, `# note\r\n${hosts} ${hostKey.line} comment\r\n`);
    await greet(access, testHosts({ knownHosts }));
    expect(knownHosts.lines).toEqual([]);
    writeFileSync(usersFile, `${hosts} ${otherKey.line}\n`);
    await expect(greet(access)).rejects.toMatchObject({ code: 'host-key-changed' });
  });

  it('honours negation and revocation', async () => {
    const { access } = await startServer();
    writeFileSync(usersFile, `*,![127.0.0.1]:* ${otherKey.line}\n`);
    expect(await greet(access)).toBe('hi\n');
    writeFileSync(usersFile, `* ${hostKey.line}\n@revoked * ${hostKey.line}\n`);
    await expect(greet(access)).rejects.toMatchObject({ code: 'host-key-revoked' });
  });
});
