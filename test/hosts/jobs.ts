import { createHash, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import type { HostAccess, HostFile, Job } from '../../src/hosts/host.js';
import { type HostsOptions, openHosts } from '../../src/hosts/open-hosts.js';
import { eventually } from '../support/eventually.js';

export function memoryKnownHosts(lines: string[] = []) {
  return { lines, read: async () => lines.join('\n'), add: async (line: string) => void lines.push(line) };
}

export function testHosts(options: Partial<HostsOptions> = {}) {
  const hosts = openHosts({ knownHosts: memoryKnownHosts(), ...options });
  onTestFinished(() => hosts.close());
  return hosts;
}

export function job(command: string, rest: Partial<Job> = {}): Job {
  const { signal } = new AbortController();
  return { id: randomUUID(), resumed: false, command, env: {}, files: [], signal, onOutput() {}, ...rest };
}

/** As a later process asks for a job that it has to end. */
export const cancelling = (earlier: Job): Job => ({ ...earlier, resumed: true, signal: AbortSignal.abort() });

export function file(path: string, content: string | Buffer): HostFile {
  const bytes = Buffer.from(content);
  const digest = createHash('sha256').update(bytes).digest('hex');
  return { path, digest, size: bytes.length, open: () => Readable.from([bytes]) };
}

export const textOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

/** Waits for a script to write a line, and returns it. */
export async function lineIn(path: string) {
  await eventually(() => textOf(path)).toContain('\n');
  return textOf(path).trim();
}

/** Shell text that waits for the test to make this file, or to remove the folder. */
export const waitFor = (name: string) => `until [ -e ${name} ] || [ ! -d "$PWD" ]; do sleep 0.02; done`;

function procFile(pid: string, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

export const isRunning = (pid: string) => /\) [^Z]/.test(procFile(pid, 'stat'));

export const commandLines = () =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => procFile(pid, 'cmdline'))
    .join('\n');

export async function greet(access: HostAccess, hosts = testHosts()) {
  return (await hosts.get(access).run(job('echo hi'))).stdout;
}
