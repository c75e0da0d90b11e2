import { lookup } from 'node:dns/promises';
import http, { type IncomingHttpHeaders } from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import type { Readable } from 'node:stream';
import got, { type Method } from 'got';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { messageOf } from '../../../src/tosca/diagnostics.js';
import { ALLOW_LOCAL, isThisMachine } from '../../machines.js';
import type { Invocation } from '../../plugin.js';
import { shown } from './address.js';

const MAX_BODY_MB = 8;
const CONNECT_MS = 15_000;

/** On a kept connection that the server has just closed, nobody could tell whether the request arrived. */
const agent = { http: new http.Agent({ keepAlive: false }), https: new https.Agent({ keepAlive: false }) };

export interface Request {
  method: string;
  url: URL;
  /** Lower-case names. */
  headers?: Record<string, string>;
  body?: string | Readable;
}

export interface Reply {
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
  /** A 303 led here. */
  seeOther?: boolean;
}

export function basic(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** One request and its answer, with no retry and no redirect. The code `unreachable` means that nothing was sent. */
export async function exchange(
  { method, url, headers, body }: Request,
  { signal, invocation }: { signal: AbortSignal; invocation: Pick<Invocation, 'mayUseLocal'> },
): Promise<Reply> {
  const dnsLookup = invocation.mayUseLocal ? undefined : await remoteLookup(url);
  const stream = got.stream(url, {
    method: method as Method,
    headers: { 'user-agent': 'topoplan', ...headers },
    body: /^(GET|HEAD)$/.test(method) ? undefined : (body ?? ''),
    agent,
    dnsLookup,
    signal,
    followRedirect: false,
    throwHttpErrors: false,
    decompress: false,
    retry: { limit: 0 },
    timeout: { lookup: CONNECT_MS, connect: CONNECT_MS, secureConnect: CONNECT_MS },
  });
  try {
    const text = await readBody(stream, () => stream.response?.headers);
    return { url, status: stream.response?.statusCode ?? 0, headers: stream.response?.headers ?? {}, body: text };
  } catch (error) {
    if (error instanceof OperationError) throw error;
    // got's error is not kept as the cause, because it holds the request's headers.
    const reason = messageOf(error).trim() || (error as NodeJS.ErrnoException).code;
    throw stream.timings?.[url.protocol === 'https:' ? 'secureConnect' : 'connect'] === undefined
      ? new OperationError('unreachable', `Cannot reach ${shown(url)}: ${reason}.`)
      : new OperationError('connection-lost', `The connection to ${shown(url)} broke: ${reason}.`);
  } finally {
    // Until then got listens to the signal, and would throw when it aborts.
    stream.destroy();
  }
}

/**
 * A service on this machine, such as a container engine, could run a CSAR's code here. The addresses that were
 * checked are the ones that are used, so a name cannot change its answer in between.
 */
async function remoteLookup(url: URL): Promise<LookupFunction> {
  const addresses = await lookup(url.hostname.replace(/^\[|\]$/g, ''), { all: true }).catch((error: unknown) => {
    throw new OperationError('unreachable', `Cannot reach ${shown(url)}: ${messageOf(error)}.`);
  });
  for (const { address } of addresses) {
    if (!(await isThisMachine(address))) continue;
    throw new OperationError('local-not-allowed', `${shown(url)} is a service on this very machine. ${ALLOW_LOCAL}`);
  }
  return (_name, { all }, answer) =>
    all ? answer(null, addresses) : answer(null, addresses[0]!.address, addresses[0]!.family);
}

export async function readBody(
  stream: AsyncIterable<Buffer>,
  headers: () => IncomingHttpHeaders | undefined,
): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_BODY_MB * 1024 * 1024) {
      throw new OperationError('answer-too-large', `The service sent more than ${MAX_BODY_MB} MB.`);
    }
    chunks.push(chunk);
  }
  const charset = /charset="?([\w-]+)/i.exec(headers()?.['content-type'] ?? '')?.[1];
  return new TextDecoder(charset).decode(Buffer.concat(chunks));
}

export function isSuccess({ status }: Reply): boolean {
  return status >= 200 && status < 300;
}

/** In milliseconds. */
export function retryAfter({ headers }: Reply): number | undefined {
  const text = headers['retry-after'] ?? '';
  const wait = /^\d+$/.test(text) ? 1000 * Number(text) : Date.parse(text) - Date.now();
  return wait > 0 ? wait : undefined;
}
