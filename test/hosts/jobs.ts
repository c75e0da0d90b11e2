import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, onTestFinished } from 'vitest';
import type { HostFile, Job } from '../../src/hosts/host.js';
import { type HostsOptions, openHosts } from '../../src/hosts/open-hosts.js';

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'topoplan-hosts-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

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

export function file(path: string, content: string | Buffer): HostFile {
  const bytes = Buffer.from(content);
  const digest = createHash('sha256').update(bytes).digest('hex');
  return { path, digest, size: bytes.length, open: () => Readable.from([bytes]) };
}

export const textOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');

export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 20_000, interval: 10 });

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
