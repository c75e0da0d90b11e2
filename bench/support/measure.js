// Shared by the benchmarks: scratch folders, whole-process timing, and tables.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import '../../test/support/own-environment.js';

export const BIN = resolve(import.meta.dirname, '../../dist/topoplan.js');

export async function inScratch(work) {
  const folder = mkdtempSync(join(tmpdir(), 'topoplan-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

/** Runs a process to its end. `megabytes` is its peak resident memory, sampled from /proc. */
export async function timed(program, args, { status = 0, ...options } = {}) {
  const began = performance.now();
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...options });
  let said = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (said = (said + text).slice(-2000)));
  let megabytes = 0;
  const sampling = setInterval(() => {
    const peak = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'));
    megabytes = Math.max(megabytes, Number(peak?.[1] ?? 0) / 1024);
  }, 100);
  const [code] = await once(child, 'exit');
  const seconds = (performance.now() - began) / 1000;
  clearInterval(sampling);
  if (code !== status) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${said}`);
  return { seconds, megabytes };
}

export function topoplan(home, args, options) {
  return timed(process.execPath, [BIN, ...args], { env: { ...process.env, TOPOPLAN_HOME: home }, ...options });
}

export function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

/** The median seconds of each contender. They take turns, so that a busy moment hits all alike. */
export async function sideBySide(contenders, rounds) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, run] of Object.entries(contenders)) times[name].push((await run(round)).seconds);
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

export const seconds = (value) => `${value.toFixed(2)} s`;
export const ratio = (value) => `${value.toFixed(2)}x`;
export const memory = ({ megabytes }) => `${Math.round(megabytes)} MB`;

export function table(title, head, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log([`\n${title}\n`, line(head), line(head.map(() => '---')), ...rows.map(line)].join('\n'));
}
