/** Listens for the answers of asynchronous calls. */
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { messageOf } from '../../../src/tosca/diagnostics.js';
import { bracketed } from './address.js';
import { receiptFor } from './envelope.js';
import { readBody } from './http.js';
import type { CallbackSettings } from './index.js';

const REQUEST_MS = 30_000;

/** All that it takes to listen at the same address again. */
export type Mailbox = { host: string; port: number; token: string; url: string };

/** Resolves with whether the message was taken. The sender is answered after that. */
type Receiver = (text: string) => Promise<boolean>;

interface Listener {
  server: Server;
  ready: Promise<unknown>;
  receivers: Map<string, Receiver>;
}

/** By host and port, since calls that are given the same port have to share it. */
const listeners = new Map<string, Listener>();

export async function openMailbox(
  service: URL,
  settings: CallbackSettings,
  earlier: Mailbox | undefined,
  receive: Receiver,
): Promise<{ mailbox: Mailbox; close: () => void }> {
  // Behind a public address, whichever machine goes on with the run listens where its own settings say.
  const isProxied = settings.url !== undefined && earlier?.url.startsWith(settings.url.replace(/\/$/, ''));
  const host = (isProxied ? undefined : earlier?.host) ?? settings.host ?? (await interfaceTo(service));
  const told = /^(0\.0\.0\.0|::)$/.test(host) && !settings.url && !earlier ? await interfaceTo(service) : host;
  const wanted = earlier?.port ?? settings.port ?? 0;
  const token = earlier?.token ?? randomBytes(24).toString('hex');
  const key = `${host} ${wanted || token}`;
  const listener = listeners.get(key) ?? listen(host, wanted);
  const { server, receivers } = listener;
  listeners.set(key, listener);
  receivers.set(token, receive);
  const close = (): void => {
    receivers.delete(token);
    if (receivers.size > 0) return;
    listeners.delete(key);
    server.close();
    // The last answer is still on its way out, and a sender that lingers must not keep the process alive.
    setTimeout(() => server.closeAllConnections(), 1000).unref();
  };
  await listener.ready.catch((error: unknown) => {
    close();
    if (earlier && (error as NodeJS.ErrnoException).code === 'EADDRNOTAVAIL') {
      throw new OperationError('no-callback', `The callback goes to ${host}, which is not an address of this machine.`);
    }
    const remedy = 'Free the port, or see "callback" in config.yaml.';
    throw new OperationError('unreachable', `Cannot listen for the callback: ${messageOf(error)}. ${remedy}`);
  });
  const { port } = server.address() as AddressInfo;
  const base = settings.url?.replace(/\/$/, '') ?? `http://${bracketed(told)}:${port}`;
  return { mailbox: earlier ?? { host, port, token, url: `${base}/callback/${token}` }, close };
}

function listen(host: string, port: number): Listener {
  const receivers = new Map<string, Receiver>();
  const server = createServer({ requestTimeout: REQUEST_MS, headersTimeout: REQUEST_MS }, (request, response) => {
    void statusFor(request, receivers).then((status) => {
      const { type, text } = receiptFor(request.headers['content-type']);
      response.writeHead(status, { connection: 'close', 'content-type': type }).end(status === 200 ? text : '');
    });
  });
  return { server, receivers, ready: once(server.listen(port, host), 'listening') };
}

async function statusFor(request: IncomingMessage, receivers: Map<string, Receiver>): Promise<number> {
  const receive = receivers.get(/\/callback\/(\w+)/.exec(request.url ?? '')?.[1] ?? '');
  if (!receive) return 404;
  if (request.method !== 'POST') return 405;
  try {
    const text = await readBody(request.iterator({ destroyOnReturn: false }), () => request.headers);
    return (await receive(text)) ? 200 : 400;
  } catch (error) {
    return error instanceof OperationError ? 413 : 500;
  }
}

/** Connecting a UDP socket sends nothing, but has the system choose the route. */
async function interfaceTo({ hostname }: URL): Promise<string> {
  const { address, family } = await lookup(hostname.replaceAll(/[[\]]/g, ''), { verbatim: false });
  const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  try {
    socket.connect(9, address);
    await once(socket, 'connect');
    return socket.address().address;
  } finally {
    socket.close();
  }
}
