import { validateHeaderName, validateHeaderValue } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type FailureOutcome, OperationError } from '../../../src/hosts/operation-error.js';
import { Secrets } from '../../../src/model/secrets.js';
import { messageOf } from '../../../src/tosca/diagnostics.js';
import { asText, isMap, type Values } from '../../../src/tosca/value.js';
import type { Invocation, InvocationResult } from '../../plugin.js';
import { LONGEST_TIMER } from '../../timer-limit.js';
import { fillAddress, httpUrl, shown } from './address.js';
import { addressKey } from './artifacts.js';
import { Deadline } from './deadline.js';
import { basic, exchange, type Reply, type Request, retryAfter } from './http.js';
import { Properties } from './properties.js';

const DEFAULT_SECONDS = 600;
const MAX_REDIRECTS = 10;
const RESEND_DELAYS = [200, 600, 1800];
const QUOTED_CHARACTERS = 500;

/** The service has said that the work did not succeed. */
const VERDICTS = new Set(['service-error', 'service-fault', 'job-failed']);
const NOT_SENT = new Set(['unreachable', 'local-not-allowed']);
/** A later try may get further. */
const PASSING = new Set(['unreachable', 'connection-lost', 'service-busy', 'timeout']);

export function isPassing(error: unknown): error is OperationError {
  return error instanceof OperationError && PASSING.has(error.code);
}

/** Carries out a call, and gives a failure the outcome that is true of how far the call had come. */
export async function callService(
  invocation: Invocation,
  work: (call: ServiceCall) => Promise<Values>,
): Promise<InvocationResult> {
  const call = new ServiceCall(invocation);
  try {
    return { outputs: await work(call) };
  } catch (error) {
    throw call.explain(error);
  } finally {
    call.end();
  }
}

/** What REST and SOAP share: the deadline, the credentials, and never doing the work twice. */
export class ServiceCall {
  readonly invocation: Invocation;
  readonly properties: Properties;
  /** Aborts on cancel and at the deadline. */
  readonly signal: AbortSignal;
  readonly idempotent: boolean | undefined;
  /** Its method can be repeated even as a new invocation. */
  harmless = false;
  /** The service may have the request. */
  arrived: boolean;
  readonly #seconds: number;
  readonly #deadline: Deadline;
  readonly #secrets = new Secrets();
  #checkpoint: Values;
  #trusted: { origin: string; headers: Record<string, string> } | undefined;

  constructor(invocation: Invocation) {
    const { checkpoint, implementation, inputs, properties } = invocation;
    this.invocation = invocation;
    this.properties = new Properties(invocation);
    this.idempotent = this.properties.flag('idempotent');
    this.arrived = checkpoint !== undefined;
    this.#checkpoint = isMap(checkpoint) ? checkpoint : {};
    this.#seconds = this.properties.seconds('timeout') ?? implementation.timeoutSeconds ?? DEFAULT_SECONDS;
    this.#deadline = new Deadline(1000 * this.#seconds);
    this.signal = AbortSignal.any([invocation.signal, this.#deadline.signal]);
    this.#secrets.learn(inputs);
    this.#secrets.learn(properties);
  }

  /** `waiting` is there once the answer is to come by polling or callback. */
  get checkpoint(): Values {
    return this.#checkpoint;
  }

  save(changes: Values): Promise<void> {
    this.#checkpoint = { ...this.#checkpoint, ...changes };
    // The store may be away for long, which is not the service's delay.
    return this.#deadline.notCounting(this.invocation.saveCheckpoint(this.#checkpoint));
  }

  end(): void {
    this.#deadline.stop();
  }

  /** The artifact's address. `complete` may change its template first. */
  address(complete: (template: string) => string = String): URL | undefined {
    const key = addressKey(this.invocation.implementation.artifact);
    if (key === undefined) return undefined;
    return fillAddress(complete(asText(this.properties.template(key))), this.properties);
  }

  /** Names the one origin that gets the artifact's headers and credentials, those in `url` included. */
  trust(url: URL): void {
    const text = (name: string): string | undefined => this.properties.text(name);
    const given = Object.entries(this.properties.map('headers')).filter(([, value]) => value !== null);
    const headers = Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), asText(value).trim()]));
    const user = text('user') ?? decodeURIComponent(url.username);
    const password = text('password') ?? decodeURIComponent(url.password);
    const [token = '', header] = [text('token')?.trim(), text('auth_header')];
    if (user || password) headers.authorization = basic(user, password);
    if (token) headers[header?.toLowerCase() ?? 'authorization'] = header ? token : `Bearer ${token}`;
    const { authorization = '', cookie = '' } = headers;
    this.#secrets.learn({ ...headers, secret: [password, token, authorization.replace(/^\w+ /, ''), cookie] });
    this.#secrets.learn(Object.fromEntries(url.searchParams));
    for (const [name, value] of Object.entries(headers)) {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    }
    Object.assign(url, { username: '', password: '' });
    this.#trusted = { origin: url.origin, headers };
  }

  log(text: string): void {
    this.invocation.log(`${this.#secrets.maskText(text)}\n`);
  }

  async pause(milliseconds: number): Promise<void> {
    await sleep(Math.min(milliseconds, LONGEST_TIMER), undefined, { signal: this.signal });
  }

  /** Follows the redirects of a read, and those that keep the request as it is within its origin. */
  async send(first: Request, { sameOrigin = false } = {}): Promise<Reply> {
    const reads = /^(GET|HEAD)$/.test(first.method);
    for (let { url } = first, hops = 0, seeOther = false; ; hops++) {
      this.signal.throwIfAborted();
      const own = url.origin === this.#trusted?.origin ? this.#trusted.headers : {};
      const reply = await exchange({ ...first, url, headers: { ...first.headers, ...own } }, this);
      const { location } = reply.headers;
      const follows = (reads ? [301, 302, 303, 307, 308] : [307, 308]).includes(reply.status);
      const next = follows && location && hops < MAX_REDIRECTS ? httpUrl(location, 'The redirect', url) : undefined;
      if (!next || (next.origin !== url.origin && (sameOrigin || !reads))) return { ...reply, seeOther };
      seeOther ||= reply.status === 303;
      url = next;
    }
  }

  /** Sends the request that does the work: again only if that cannot do it twice. */
  async deliver(request: Request, checkpoint: Values = {}): Promise<Reply> {
    const repeatable = this.idempotent ?? this.harmless;
    const name = `${request.method} ${shown(request.url)}`;
    if (this.arrived && !repeatable) {
      throw new OperationError('interrupted', `${name} was under way when the run broke off.`);
    }
    await this.save(checkpoint);
    const keyed = { ...request, headers: { ...request.headers, 'idempotency-key': this.invocation.id } };
    for (let tries = 0; ; tries++) {
      this.signal.throwIfAborted();
      const delay = repeatable ? RESEND_DELAYS[tries] : undefined;
      const reply = await this.send(keyed).catch((error: unknown) => {
        this.arrived ||= !(error instanceof OperationError && NOT_SENT.has(error.code));
        if (!this.arrived || !isPassing(error) || delay === undefined) throw error;
        this.log(error.message);
      });
      if (reply) {
        this.log(`${name}: ${reply.status}`);
        // A gateway cannot know what the service did, and 409 is what a service says while the key is still in use.
        const doubtful = [502, 504].includes(reply.status) || (reply.status === 409 && this.arrived);
        const busy = repeatable && [429, 503].includes(reply.status);
        this.arrived ||= !busy;
        if (!doubtful && !busy) return reply;
        if (delay === undefined) throw this.refusal(reply, 'service-busy');
      }
      await this.pause((reply && retryAfter(reply)) ?? delay ?? 0);
    }
  }

  refusal({ url, status, headers, body }: Reply, code = 'service-error'): OperationError {
    const moved = status < 400 && headers.location ? httpUrl(headers.location, 'The redirect', url) : undefined;
    const detail = moved ? `: a redirect to ${shown(moved)}, which is not followed.` : this.quote(body);
    return new OperationError(code, `${shown(url)} answered ${status}${detail}`);
  }

  /** Ends a sentence with what a service said. Masks before it cuts, so that no part of a secret is left. */
  quote(text: string): string {
    const said = this.#secrets.maskText(text).trim().slice(0, QUOTED_CHARACTERS).replaceAll(/\s+/g, ' ');
    return said ? `: ${said}` : '.';
  }

  explain(error: unknown): OperationError {
    const own = error instanceof OperationError ? error.code : undefined;
    const late = this.#deadline.signal.aborted && (own === undefined || PASSING.has(own));
    const code = late ? 'timeout' : (own ?? 'bad-artifact');
    const outcome = this.#outcome(code);
    const cancelled = this.invocation.signal.aborted && !VERDICTS.has(code);
    const overdue = `The service did not finish within ${this.#seconds} s. "timeout" gives it longer.`;
    const problem = cancelled ? 'The call was cancelled.' : late ? overdue : messageOf(error);
    const advice = outcome === 'unknown' ? ' The service may have done the work, so look there before you go on.' : '';
    return new OperationError(code, this.#secrets.maskText(problem + advice), { outcome });
  }

  #outcome(code: string): FailureOutcome {
    if (VERDICTS.has(code)) return 'failed';
    const cancelled = this.invocation.signal.aborted;
    const resumable = 'waiting' in this.#checkpoint || (this.idempotent && !this.harmless);
    if (this.arrived && resumable && PASSING.has(code) && !cancelled) return 'pending';
    if (this.arrived && !this.harmless) return 'unknown';
    return cancelled ? 'cancelled' : 'failed';
  }
}
