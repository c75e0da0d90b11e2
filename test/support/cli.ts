import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';

export const BIN = resolve(import.meta.dirname, '../../dist/topoplan.js');

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
}

export type Started = ChildProcess & { finished: Promise<Finished> };

/** The built command line in a scratch folder with a data folder of its own. Both go when the test ends. */
export function scratchCli() {
  const folder = mkdtempSync(join(tmpdir(), 'topoplan-test-'));
  const home = join(folder, 'home');
  mkdirSync(home);
  const env: NodeJS.ProcessEnv = { ...process.env, TOPOPLAN_HOME: home, NO_COLOR: '1', TOPOPLAN_DEBUG: '1' };
  const children = new Set<ChildProcess>();
  onTestFinished(() => {
    for (const child of children) child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });

  function start(...args: (string | number)[]): Started {
    const child = spawn(process.execPath, [BIN, ...args.map(String)], {
      env,
      cwd: folder,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    children.add(child);
    const said = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text) => (said[name] += text));
    return Object.assign(child, { finished: once(child, 'close').then(([status]) => ({ status, ...said })) });
  }

  /** Runs a command that has to end with that exit status. */
  async function exits(status: number, ...args: (string | number)[]): Promise<Finished> {
    const finished = await start(...args).finished;
    expect(finished.status, `topoplan ${args.join(' ')}\n${finished.stderr}`).toBe(status);
    return finished;
  }

  function write(path: string, content: string | object): string {
    const file = resolve(folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content, undefined, 1));
    return file;
  }

  return {
    folder,
    home,
    env,
    start,
    exits,
    write,
    run: (...args: (string | number)[]) => exits(0, ...args),
    json: async (...args: (string | number)[]) => JSON.parse((await exits(0, ...args, '--json')).stdout),
    locations: (locations: object) => write(join(home, 'locations.yaml'), locations),
  };
}

export type Cli = ReturnType<typeof scratchCli>;
