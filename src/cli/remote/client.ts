import { readFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../../api/http/problems.js';
import { MAX_PAGE } from '../../api/limits.js';
import type { Run, RunEvent } from '../../platform/runs/run.js';
import { messageOf, Refusal, refusal } from '../../tosca/diagnostics.js';

/** How long a server may be away, as for a restart, before a command gives up. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 500;
const PASSING = new Set(['server-unreachable', 'stopping', 'worker-lost']);

type Query = Record<string, string | number | boolean | undefined>;

interface Sending {
  query?: Query;
  /** A stream is sent as it is, and anything else as JSON. */
  body?: object;
  headers?: Record<string, string>;
}

/** Tries again while the server is away. Only for what may be done twice. */
export async function patiently<T>(work: () => Promise<T>): Promise<T> {
  for (const end = Date.now() + PATIENCE_MS; ; await sleep(RETRY_MS)) {
    try {
      return await work();
    } catch (error) {
      if (Date.now() > end || !(error instanceof Refusal && PASSING.has(error.diagnostics[0]?.code ?? ''))) throw error;
    }
  }
}

async function readToken(): Promise<string> {
  const file = process.env.TOPOPLAN_TOKEN_FILE;
  const text = file
    ? await readFile(file, 'utf8').catch((cause: unknown) => {
        throw refusal('no-token', `The token cannot be read: ${messageOf(cause)}`, { file });
      })
    : process.env.TOPOPLAN_TOKEN;
  const token = text?.trim() ?? '';
  if (/^[\w-]+$/.test(token)) return token;
  throw refusal('no-token', 'The server needs a token. Put it, and nothing else, in TOPOPLAN_TOKEN or a --token-file.');
}

/** The REST API of one server. What it refuses is thrown as the `Refusal` that it was there. */
export class Client {
  readonly #base: URL;
  readonly #token: string;

  static async connect(address: string): Promise<Client> {
    const base = URL.parse(`${address.replace(/\/+$/, '')}/api/v1/`);
    if (base && /^https?:$/.test(base.protocol) && !base.username) return new Client(base, await readToken());
    throw refusal('bad-server', 'Give the server as an address such as http://127.0.0.1:7420, with no user in it.');
  }

  private constructor(base: URL, token: string) {
    this.#base = base;
    this.#token = token;
  }

  async json<T>(method: string, path: string[], sending?: Sending): Promise<T> {
    const response = await this.#send(method, path, sending);
    if (response.status === 204) return undefined as T;
    return (await response.json().catch((cause: unknown) => Promise.reject(this.#unreachable(cause)))) as T;
  }

  /** The items of all pages. */
  async all<T>(path: string[], query: Query = {}, most = Number.POSITIVE_INFINITY): Promise<T[]> {
    const items: T[] = [];
    for (let offset: number | undefined = 0; offset !== undefined && items.length < most; ) {
      const paged: Query = { ...query, offset, limit: Math.min(MAX_PAGE, most - items.length) };
      const page = await this.json<{ items: T[]; next?: number }>('GET', path, { query: paged });
      items.push(...page.items);
      offset = page.next;
    }
    return items;
  }

  /** Yields a run's events, across lost connections, and returns the run as it is after them. */
  async *events(run: string, query: Query, after = 0): AsyncGenerator<RunEvent, Run> {
    for (let position = after; ; await sleep(RETRY_MS)) {
      const path = ['runs', run, 'events'];
      const { body } = await patiently(() => this.#send('GET', path, { query: { ...query, after: position } }));
      let isEnd = false;
      try {
        for await (const line of createInterface(Readable.fromWeb(body!))) {
          isEnd ||= line === 'event: end';
          if (!line.startsWith('data: ')) continue;
          const data: unknown = JSON.parse(line.slice('data: '.length));
          if (isEnd) return data as Run;
          position = (data as RunEvent).position;
          yield data as RunEvent;
        }
      } catch {
        // The stream was cut off, perhaps within a line. The next one goes on from the last whole event.
      }
    }
  }

  async #send(method: string, path: string[], { query = {}, body, headers }: Sending = {}): Promise<Response> {
    const url = new URL(path.map(encodeURIComponent).join('/'), this.#base);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const response = await fetch(url, {
      method,
      headers: { authorization: `Bearer ${this.#token}`, ...headers },
      body: body instanceof Readable ? body : JSON.stringify(body),
      duplex: 'half',
      redirect: 'error',
    }).catch((cause: unknown) => Promise.reject(this.#unreachable(cause)));
    if (response.ok) return response;
    const problem = (await response.json().catch(() => undefined)) as Partial<Problem> | undefined;
    if (problem?.diagnostics) throw new Refusal(problem.diagnostics);
    throw this.#unreachable(`it answers with status ${response.status}, and not as topoplan does`);
  }

  #unreachable(error: unknown): Refusal {
    const cause = (error instanceof Error && error.cause) || error;
    if (cause instanceof Refusal) return cause;
    const reason = cause instanceof AggregateError ? cause.errors.map(messageOf).join(', ') : messageOf(cause);
    return refusal('server-unreachable', `The server at ${this.#base.origin} cannot be used: ${reason}.`);
  }
}
