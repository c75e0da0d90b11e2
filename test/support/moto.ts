import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { EC2 } from '@aws-sdk/client-ec2';
import { vi } from 'vitest';
import { freePort } from './sshd.js';

export const REGION = 'eu-west-1';
export const CREDENTIALS = { accessKeyId: 'AKIADUMMY', secretAccessKey: 'dummy-secret' };

/** moto on loopback. The product is given `endpoint`, in front of it, where a test can watch and disturb its calls. */
export async function startMoto() {
  const { stdout } = await promisify(execFile)('sh', [resolve(import.meta.dirname, '../../scripts/install-moto.sh')]);
  const port = await freePort();
  const direct = `http://127.0.0.1:${port}`;
  const server = spawn(stdout.trim(), ['-H', '127.0.0.1', '-p', String(port)], { stdio: 'ignore' });
  const exited = once(server, 'exit');
  await vi.waitFor(() => fetch(`${direct}/moto-api/`), { timeout: 120_000, interval: 200 });

  async function forward(request, response) {
    const body = await text(request);
    const { authorization, 'content-type': type } = request.headers;
    const answer = await fetch(direct, { method: 'POST', headers: { authorization, 'content-type': type }, body });
    const content = await answer.text();
    response.writeHead(answer.status).end(moto.intercept(Object.fromEntries(new URLSearchParams(body))) ?? content);
  }
  // A command that was killed leaves its request unfinished.
  const front = createServer((request, response) => void forward(request, response).catch(() => response.destroy()));
  await once(front.listen(0, '127.0.0.1'), 'listening');

  const moto = {
    endpoint: `http://127.0.0.1:${front.address().port}`,
    ec2: new EC2({ endpoint: direct, region: REGION, credentials: CREDENTIALS }),
    /** Told of each call once it has taken effect. What it returns is sent in place of the answer. */
    intercept: (_call): string | undefined => undefined,
    async stop() {
      front.close().closeAllConnections();
      server.kill();
      await exited;
    },
  };
  return moto;
}
