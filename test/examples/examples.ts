import { readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Cli, scratchCli } from '../support/cli.js';

export function inPackage(path: string): string {
  return resolve(import.meta.dirname, '../..', path);
}

/** The process ids that the examples' daemons have left below a folder, by instance. */
export function daemonsIn(folder: string): Record<string, number> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter(({ name }) => name === 'pid');
  return Object.fromEntries(
    files.map(({ parentPath }) => [basename(parentPath), Number(readFileSync(join(parentPath, 'pid'), 'utf8'))]),
  );
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Call it after arranging for the folder's removal, since the last hook runs first. */
export function endDaemonsAfterTest(folder: string): void {
  onTestFinished(() => {
    for (const pid of Object.values(daemonsIn(folder))) if (pid > 0 && isAlive(pid)) process.kill(pid, 'SIGKILL');
  });
}

/** A command line whose `local` hosts keep no daemon beyond the test. */
export function exampleCli(): Cli {
  const cli = scratchCli();
  endDaemonsAfterTest(cli.home);
  return cli;
}

export async function expectEnded(...pids: number[]): Promise<void> {
  await expect.poll(() => pids.filter(isAlive), { timeout: 10_000 }).toEqual([]);
}

/** Expects `count` daemons below the folder, and that `removal` ends them all. */
export async function expectRemoves(folder: string, count: number, removal: () => Promise<unknown>): Promise<void> {
  const pids = Object.values(daemonsIn(folder));
  expect(pids.filter(isAlive)).toHaveLength(count);
  await removal();
  await expectEnded(...pids);
  expect(daemonsIn(folder)).toEqual({});
}

/** Expects Softcare's page with a record of each database, and returns it. */
export async function expectDashboard(url: string): Promise<string> {
  const response = await fetch(url);
  const page = await response.text();
  expect(response.status, page).toBe(200);
  for (const text of ['Welcome to the forum', 'Seated exercises', 'Measure blood pressure']) {
    expect(page).toContain(text);
  }
  return page;
}

/** Sends a forum post, and returns the HTTP status. */
export async function post(url: string, text: string): Promise<number> {
  return (await fetch(url, { method: 'POST', body: new URLSearchParams({ text }), redirect: 'manual' })).status;
}
