import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, isIPv6 } from 'node:net';
import { messageOf, refusal } from '../../tosca/diagnostics.js';

/** How long requests under way may take once the server stops. */
const DRAIN_MS = 5000;

export interface Address {
  host: string;
  port: number;
  /** PEM files. */
  tls?: { cert: string; key: string };
}

export interface Listener {
  url: string;
  close(): Promise<void>;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(host);
}

export async function listen(app: RequestListener, { host, port, tls }: Address): Promise<Listener> {
  const server = tls ? await tlsServer(app, tls) : createServer(app);
  // Longer than clients and proxies keep an idle connection, so that they never send into a closing one.
  server.keepAliveTimeout = 75_000;
  server.requestTimeout = 3_600_000;
  await once(server.listen({ port, host, backlog: 2048 }), 'listening').catch((cause: unknown) => {
    throw refusal('cannot-listen', `Cannot listen on ${host}, port ${port}: ${messageOf(cause)}. Choose another.`);
  });
  const shown = host === '0.0.0.0' || host === '::' ? 'localhost' : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `${tls ? 'https' : 'http'}://${shown}:${(server.address() as AddressInfo).port}`,
    async close() {
      const idle = setInterval(() => server.closeIdleConnections(), 20);
      const late = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await once(server.close(), 'close');
      clearInterval(idle);
      clearTimeout(late);
    },
  };
}

async function tlsServer(app: RequestListener, files: NonNullable<Address['tls']>) {
  try {
    return createTlsServer({ cert: await readFile(files.cert), key: await readFile(files.key) }, app);
  } catch (cause) {
    throw refusal('bad-tls', `The certificate and key cannot be used: ${messageOf(cause)}. Give a matching PEM pair.`);
  }
}
