import { execFileSync, spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { build } from 'esbuild';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { itRunsJobs } from '../hosts/job-behaviour.js';
import {
  commandLines,
  file,
  greet,
  isRunning,
  job,
  lineIn,
  memoryKnownHosts,
  testHosts,
  textOf,
  waitFor,
} from '../hosts/jobs.js';
import { folderWith } from '../support/csar-files.js';
import { eventually } from '../support/eventually.js';
import { makeKey, type SshdOptions, startSshd } from '../support/sshd.js';
import { startTcpProxy } from '../support/tcp-proxy.js';

async function sshd(options?: SshdOptions) {
  const server = await startSshd(options);
  onTestFinished(() => server.stop());
  return { ...server, at: (path: string) => join(server.home, path) };
}

async function proxiedSshd() {
  const server = await sshd();
  const proxy = await startTcpProxy(server);
  onTestFinished(() => proxy.close());
  return { ...server, proxy, access: { ...server.access, port: proxy.port } };
}

const numbers = (count: number) => Array.from({ length: count }, (_, index) => `${index}\n`).join('');

let dotSsh = '';
beforeEach(() => {
  const home = folderWith();
  fs.mkdirSync((dotSsh = join(home, '.ssh')));
  vi.stubEnv('HOME', home);
  vi.stubEnv('SSH_AUTH_SOCK', undefined);
});
afterEach(() => void vi.unstubAllEnvs());

const UTILITIES = 'cat chmod cut dd head id mkdir mv rm sleep touch tr wc yes'.split(' ');

/** Starts sshd where `sh` is another shell, and only these programs exist. */
function sshdWith(shell: string, programs: string[], pathOf: (name: string) => string) {
  const bin = folderWith();
  fs.symlinkSync(shell, join(bin, 'sh'));
  for (const name of programs) fs.symlinkSync(pathOf(name), join(bin, name));
  return sshd({ env: { PATH: bin } });
}

describe.each([
  ['its usual programs', () => sshd()],
  ['BusyBox alone', () => sshdWith('/bin/busybox', [...UTILITIES, 'setsid'], () => '/bin/busybox')],
  ['bash as sh, and no setsid', () => sshdWith('/bin/bash', UTILITIES, (name) => `/usr/bin/${name}`)],
])('an OpenSSH host with %s', (_, makeHost) => {
  itRunsJobs(makeHost);
});

describe('logging in', () => {
  it('finds a default key', async () => {
    const { access, privateKeyFile } = await sshd();
    const bare = { ...access, privateKeyFile: undefined };
    await expect(greet(bare)).rejects.toMatchObject({ code: 'login-refused' });
    fs.copyFileSync(privateKeyFile, join(dotSsh, 'id_ed25519'));
    vi.stubEnv('SSH_AUTH_SOCK', join(dotSsh, 'dead-agent'));
    expect(await greet(bare)).toBe('hi\n');
  });

  it('opens a locked key with its passphrase, or leaves it to the agent', async () => {
    const { access, folder } = await sshd();
    const privateKeyFile = await makeKey(join(folder, 'locked'), 'rsa', 'open up');
    fs.copyFileSync(`${privateKeyFile}.pub`, join(folder, 'client.pub'));
    const locked = { ...access, privateKeyFile };
    await expect(greet(locked)).rejects.toThrow('Give its passphrase');
    expect(await greet({ ...locked, passphrase: 'open up' })).toBe('hi\n');

    const socket = join(folder, 'agent');
    const agent = spawn('ssh-agent', ['-D', '-a', socket], { stdio: 'ignore' });
    onTestFinished(() => void agent.kill());
    await eventually(() => fs.existsSync(socket)).toBe(true);
    vi.stubEnv('SSH_AUTH_SOCK', socket);
    fs.copyFileSync(privateKeyFile, join(folder, 'open'));
    execFileSync('ssh-keygen', ['-p', '-P', 'open up', '-N', '', '-f', join(folder, 'open')]);
    execFileSync('ssh-add', ['-q', join(folder, 'open')]);
    expect(await greet(locked)).toBe('hi\n');
    expect(await greet({ ...access, privateKeyFile: undefined })).toBe('hi\n');
  });

  it('asks for the kind of host key that a hashed known_hosts has', async () => {
    const { access, folder, port } = await sshd({ hostKeyTypes: ['ed25519', 'rsa'] });
    fs.writeFileSync(join(dotSsh, 'known_hosts'), `[127.0.0.1]:${port} ${textOf(join(folder, 'host-rsa.pub'))}`);
    execFileSync('ssh-keygen', ['-H', '-f', join(dotSsh, 'known_hosts')], { stdio: 'ignore' });
    const knownHosts = memoryKnownHosts();
    expect(await greet(access, testHosts({ knownHosts }))).toBe('hi\n');
    expect(knownHosts.lines).toEqual([]);
  });

  it('refuses another machine at a known address', async () => {
    const [first, hosts] = [await startSshd(), testHosts()];
    await greet(first.access, hosts);
    await hosts.close();
    await first.stop();
    const second = await sshd({ port: first.port });
    await expect(greet(second.access, hosts)).rejects.toMatchObject({ code: 'host-key-changed', outcome: 'failed' });
  });

  it('gets past MaxStartups', async () => {
    const { access } = await sshd({ settings: ['MaxStartups 3'] });
    expect(await Promise.all(Array.from({ length: 10 }, () => greet(access)))).toEqual(Array(10).fill('hi\n'));
  });
});

describe('losing contact', () => {
  it('uses one connection, and gets back to a running script', async () => {
    const { access, proxy, at } = await proxiedSshd();
    const hosts = testHosts();
    await greet(access, hosts);
    let log = '';
    const work = job(`echo one; echo ran >>trace; ${waitFor('go')}; echo two`, { onOutput: (more) => (log += more) });
    const running = hosts.get(access).run(work);
    await eventually(() => log).toBe('one\n');
    proxy.drop();
    fs.writeFileSync(at('go'), '');
    await running;
    expect([log, textOf(at('trace')), proxy.connections.total]).toEqual(['one\ntwo\n', 'ran\n', 2]);
  });

  it('leaves the script pending if the host stays away, and its timeout still holds', async () => {
    const { access, proxy, at } = await proxiedSshd();
    const host = testHosts({ reconnectSeconds: 0.2 }).get(access);
    const work = job('sleep 60 & echo $! >child; wait', { timeoutSeconds: 2 });
    const outcome = host.run(work).catch((error) => error.outcome);
    const child = await lineIn(at('child'));
    proxy.refusing = true;
    proxy.drop();
    expect(await outcome).toBe('pending');
    await eventually(() => isRunning(child)).toBe(false);
    proxy.refusing = false;
    await expect(host.run({ ...work, resumed: true })).rejects.toMatchObject({ code: 'timeout' });
  });

  it('runs each script once, with whole files, wherever the connection is cut', async () => {
    const { access, proxy, at } = await proxiedSshd();
    const host = testHosts().get(access);
    for (let step = 0; step < 16; step++) {
      const content = randomBytes(step % 2 ? 600_000 : 2000);
      await host.run(job('true'));
      proxy.dropAfter(step % 2 ? step * 35_000 : step * 500);
      await host.run(job(`echo ${step} >>trace; sleep 0.15`, { files: [file('data/file', content)] }));
      expect(fs.readFileSync(at('data/file')).equals(content)).toBe(true);
    }
    expect(textOf(at('trace'))).toBe(numbers(16));
    expect(proxy.connections.total).toBeGreaterThan(14);
    await eventually(() => fs.readdirSync(at('data'))).toEqual(['file']);
  });

  it.each(['ssh', 'local'])('runs each script once on %s, however often the orchestrator is killed', async (kind) => {
    const server = await sshd();
    const access = kind === 'ssh' ? server.access : { transport: 'local', home: server.home };
    const outfile = join(folderWith(), 'orchestrator.mjs');
    fs.symlinkSync(resolve('node_modules'), join(outfile, '../node_modules'));
    await build({
      entryPoints: ['test/hosts/orchestrator.ts'],
      outfile,
      bundle: true,
      format: 'esm',
      packages: 'external',
      platform: 'node',
    });
    const start = () =>
      spawn(process.execPath, [outfile, JSON.stringify(access), '30'], { stdio: ['ignore', 'pipe', 'inherit'] });
    for (let round = 0; round < 12; round++) {
      const child = start();
      let seen = '';
      child.stdout.on('data', (more) => {
        seen += more;
        if (seen.startsWith(numbers(round * 2 + 1))) setTimeout(() => child.kill('SIGKILL'), (round * 7) % 30);
      });
      expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    }
    expect(await text(start().stdout)).toBe(numbers(30));
    expect(textOf(server.at('trace'))).toBe(numbers(30));
  });
});

describe('other accounts', () => {
  /** The accounts exist only in sshd's own mount namespace, which takes root to make. */
  async function sshdWithAccount(shell: string, sudoers: string) {
    const etc = folderWith();
    fs.writeFileSync(join(etc, 'passwd'), `${textOf('/etc/passwd')}deploy:*:54321:54321::/:${shell}\n`);
    fs.writeFileSync(join(etc, 'sudoers'), `Defaults !pam_acct_mgmt, !fqdn\n${sudoers}\n`, { mode: 0o440 });
    const mounts = 'mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/sudoers" /etc/sudoers && exec "$@"';
    const server = await sshd({ launcher: ['unshare', '--mount', 'sh', '-c', mounts, etc] });
    fs.chmodSync(server.folder, 0o755);
    fs.chownSync(server.home, 54_321, 54_321);
    return { ...server, access: { ...server.access, user: 'deploy' } };
  }

  it('works under a C shell that prints a banner', async () => {
    const { access, at } = await sshdWithAccount('/usr/bin/tcsh', '');
    fs.writeFileSync(at('.cshrc'), 'echo -n Welcome\n');
    const host = testHosts().get(access);
    const content = 'x'.repeat(300_000);
    expect((await host.run(job('echo hi', { files: [file('large', content)] }))).stdout).toBe('hi\n');
    expect((await text(host.download('large'))) === content).toBe(true);
  });

  it('runs as root, with inputs in no process list, and can stop and clean up such a script', async () => {
    const { access, at, folder, home } = await sshdWithAccount('/bin/sh', 'deploy ALL=(ALL) NOPASSWD: ALL');
    const hosts = testHosts();
    const host = hosts.get({ ...access, sudo: true });
    const [canary, controller, rootOnly] = [`${randomUUID()}'\\$x`, new AbortController(), join(folder, 'opt/app')];
    fs.mkdirSync(join(folder, 'opt'), { mode: 0o700 });
    const first = job('id -u; printf "%s\\n" "$HOME" "$KEY"; mkdir -p "$TOPOPLAN_JOB/a/b"; exit 3', {
      env: { KEY: canary },
      files: [file(rootOnly, 'app')],
    });
    expect(await host.run(first)).toMatchObject({ exitStatus: 3, stdout: `0\n${home}\n${canary}\n` });
    expect(await text(host.download(rootOnly))).toBe('app');

    const second = job('sleep 60 & echo $! >child; wait', { env: { KEY: canary }, signal: controller.signal });
    const outcome = host.run(second).catch((error) => error.outcome);
    const child = await lineIn(at('child'));
    expect(commandLines()).not.toContain(canary.slice(0, 36));
    controller.abort();
    expect([await outcome, isRunning(child)]).toEqual(['cancelled', false]);
    host.forget(first.id);
    await hosts.close();
    expect(fs.existsSync(at(`.topoplan/jobs/${first.id}`))).toBe(false);
  });

  it('does without sudo only where that is allowed', async () => {
    const { access } = await sshdWithAccount('/bin/sh', '');
    const host = testHosts().get(access);
    expect((await host.run(job('id -u', { sudo: 'if-possible' }))).stdout).toBe('54321\n');
    await expect(host.run(job('id -u', { sudo: true }))).rejects.toMatchObject({ code: 'sudo-refused' });
  });
});
