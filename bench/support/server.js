import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { BIN } from './measure.js';

export function demand(holds, otherwise) {
  if (!holds) throw new Error(otherwise);
}

export const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);

export async function startServer(home, { token: knownToken, options = [], env } = {}) {
  const child = spawn(
    process.execPath,
    [BIN, 'serve', '--json', '--port', '0', '--allow-local', '--log-level', 'warn', ...options],
    {
      env: { ...process.env, TOPOPLAN_HOME: home, ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  const exited = once(child, 'exit');
  const { url, containerUrl, token = knownToken } = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
  async function call(path, body, headers) {
    const request = { method: body ? 'POST' : 'GET', body: Buffer.isBuffer(body) ? body : JSON.stringify(body) };
    const response = await fetch(`${url}/api/v1/${path}`, {
      ...request,
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    const reply = await response.json();
    demand(response.ok, `${path}: ${reply.detail}`);
    return reply;
  }
  return {
    url,
    pid: child.pid,
    containerUrl,
    token,
    call,
    deploy: (csar, name, query = '') =>
      call(`runs${query}`, { kind: 'deploy', csar, name, location: 'local' }, { 'idempotency-key': name }),
    async finish(runs) {
      for (const { id } of runs) {
        const { status } = await call(`runs/${id}?wait=280`);
        demand(status === 'done', `A run is ${status}`);
      }
    },
    /** The resident memory of the server, and of its workers together. */
    megabytes() {
      const resident = (pid) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
      const workers = childrenOf(child.pid);
      return [resident(child.pid), workers.reduce((sum, pid) => sum + resident(pid), 0)].map(Math.round);
    },
    async stop(signal) {
      child.kill(signal);
      await exited;
    },
  };
}
