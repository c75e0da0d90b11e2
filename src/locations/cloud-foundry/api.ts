import got, { type Method, type OptionsOfTextResponseBody, type Response } from 'got';
import { OperationError } from '../../hosts/operation-error.js';
import { messageOf } from '../../tosca/diagnostics.js';
import { waitFor } from '../wait-for.js';
import { findGrant, type Grant } from './credentials.js';
import type { FoundationSettings } from './driver.js';

interface Problems {
  errors?: { title: string; detail: string }[];
}

interface Page<T> {
  pagination: { next: { href: string } | null };
  resources: T[];
}

/** Reads and deletions are repeated after a network fault or a gateway's error. */
const http = got.extend({
  throwHttpErrors: false,
  followRedirect: false,
  headers: { 'user-agent': 'topoplan' },
  timeout: { connect: 10_000, socket: 120_000 },
});

/** got's errors carry the request with its credentials, so they are not kept as the cause. */
export function send(url: string, options: OptionsOfTextResponseBody): Promise<Response<string>> {
  return http(url, options).catch((error: unknown) => {
    options.signal?.throwIfAborted();
    throw new OperationError('unreachable', `Cannot reach ${new URL(url).origin}: ${messageOf(error)}.`);
  });
}

/** The login that all calls to one foundation share. */
export class Login {
  readonly #settings: FoundationSettings;
  #grant: Grant | undefined;
  #token: Promise<string> | undefined;

  constructor(settings: FoundationSettings) {
    this.#settings = settings;
  }

  /** The `Authorization` header. Calls that were refused with the same one share its renewal. */
  token(refused?: Promise<string>): Promise<string> {
    if (this.#token && this.#token !== refused) return this.#token;
    this.#token = this.#fetch().catch((error: unknown) => {
      this.#token = this.#grant = undefined;
      throw error;
    });
    return this.#token;
  }

  async #fetch(): Promise<string> {
    if (!this.#grant) {
      this.#grant = await findGrant(this.#settings);
      if (this.#grant.token) return this.#grant.token;
    }
    const { api } = this.#settings;
    const { source, client, secret, form } = this.#grant;
    const { links } = resultOf<{ links?: Record<string, { href: string } | null> }>(await send(api, {}));
    const server = (links?.login ?? links?.uaa)?.href;
    if (!server) throw new OperationError('cloud-error', `${api} names no login server. Check the location's "api".`);

    const authorization = `Basic ${Buffer.from(`${client}:${secret}`).toString('base64')}`;
    const headers = { authorization, accept: 'application/json' };
    const response = await send(`${server}/oauth/token`, { method: 'POST', headers, form });
    // The login server's own words may repeat the token that it refuses.
    if ([400, 401, 403].includes(response.statusCode)) {
      const remedy = form.refresh_token === undefined ? 'Check them.' : 'Run "cf login" again.';
      throw new OperationError('login-refused', `${server} refused the login from ${source}. ${remedy}`);
    }
    const tokens = resultOf<{ access_token: string; refresh_token?: string }>(response);
    if (form.refresh_token && tokens.refresh_token) form.refresh_token = tokens.refresh_token;
    return `bearer ${tokens.access_token}`;
  }
}

/** Version 3 of the Cloud Controller's API, for the length of one operation. Paths start below `/v3/`. */
export class Api {
  readonly #root: string;
  readonly #login: Login;
  readonly signal: AbortSignal | undefined;

  constructor(root: string, login: Login, signal?: AbortSignal) {
    this.#root = root;
    this.#login = login;
    this.signal = signal;
  }

  async call<T>(method: Method, path: string, content?: object): Promise<T> {
    return resultOf<T>(await this.#request(method, path, content));
  }

  /** Undefined if there is no such thing. */
  async find<T>(path: string): Promise<T | undefined> {
    const response = await this.#request('GET', path);
    return response.statusCode === 404 ? undefined : resultOf<T>(response);
  }

  async list<T>(path: string, filters: Record<string, string>): Promise<T[]> {
    const all: T[] = [];
    for (let next: string | undefined = `${path}?${new URLSearchParams(filters).toString()}`; next; ) {
      const { pagination, resources }: Page<T> = await this.call('GET', next);
      all.push(...resources);
      next = pagination.next ? pathOf(pagination.next.href) : undefined;
    }
    return all;
  }

  /** Waits for the job that does it. What is gone already counts as deleted. */
  async delete(path: string): Promise<void> {
    const response = await this.#request('DELETE', path);
    if (response.statusCode === 404) return;
    if (response.statusCode !== 202) throw failureOf(response);
    await waitFor(`the deletion of ${path}`, { minutes: 10, signal: this.signal }, async () => {
      const job = await this.call<Problems & { state: string }>('GET', pathOf(response.headers.location ?? ''));
      if (job.state === 'FAILED') throw new OperationError('cloud-error', `Cannot delete ${path}: ${describe(job)}`);
      return job.state === 'COMPLETE';
    });
  }

  async #request(method: Method, path: string, content?: object): Promise<Response<string>> {
    const payload =
      content instanceof FormData ? { body: content as OptionsOfTextResponseBody['body'] } : { json: content };
    const sendWith = async (token: Promise<string>): Promise<Response<string>> => {
      const headers = { authorization: await token };
      return send(`${this.#root}/v3/${path}`, { method, headers, signal: this.signal, ...payload });
    };
    const token = this.#login.token();
    const response = await sendWith(token);
    return response.statusCode === 401 ? sendWith(this.#login.token(token)) : response;
  }
}

/** A link is followed at the address in the settings, so that the token goes nowhere else. */
function pathOf(link: string): string {
  return link.slice(link.indexOf('/v3/') + '/v3/'.length);
}

function resultOf<T>(response: Response<string>): T {
  const result = response.statusCode < 300 ? jsonOf(response) : undefined;
  if (!result) throw failureOf(response);
  return result as T;
}

function jsonOf({ body }: Response<string>): Problems | undefined {
  try {
    return JSON.parse(body) as Problems;
  } catch {
    return undefined;
  }
}

function failureOf(response: Response<string>): OperationError {
  const { statusCode, requestUrl, request } = response;
  const detail = describe(jsonOf(response)) || 'This is not an answer of the Cloud Foundry API.';
  const call = `${request.options.method} ${requestUrl.origin}${requestUrl.pathname}`;
  return new OperationError('cloud-error', `${call} answered ${statusCode}: ${detail}`);
}

function describe(problems: Problems | undefined): string {
  return (problems?.errors ?? []).map(({ title, detail }) => `${detail} (${title})`).join(' ');
}
