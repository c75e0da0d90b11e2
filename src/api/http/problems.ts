import { STATUS_CODES } from 'node:http';
import type { ErrorRequestHandler } from 'express';
import type { Logger } from 'pino';
import { explainStoreError } from '../../platform/platform.js';
import { type Diagnostic, Refusal, refusal } from '../../tosca/diagnostics.js';
import { MIB } from '../limits.js';

const LINGER_MS = 5000;

/** Any other refusal is a 422. */
const STATUSES: [number, RegExp][] = [
  [400, /^bad-request$/],
  [401, /^unauthenticated$/],
  [403, /^(forbidden|server-not-local|foreign-(host|origin))$/],
  [404, /^unknown-(application|run|csar|plan|token|example|route|resource)$/],
  [409, /^(busy|name-taken|stale-plan|unfinished-run|csar-in-use|nothing-.*|not-waiting|outcome-unknown|earlier-run)$/],
  [413, /^(too-large|too-many-files)$/],
  [429, /^overloaded$/],
  [503, /^(store-.*|stopping|worker-lost)$/],
];

/** RFC 9457, with the diagnostics. */
export interface Problem {
  title: string;
  status: number;
  detail: string;
  /** That of the first error. */
  code: string;
  diagnostics: Diagnostic[];
}

export function problemOf(cause: unknown, log: Logger): Problem {
  const error = explainStoreError(fromMiddleware(cause));
  if (!(error instanceof Refusal)) {
    log.error({ err: error }, 'request failed');
    return problem(500, refusal('unexpected', "This is a fault in topoplan. The server's log says where."));
  }
  const { code = '', element } = firstError(error) ?? {};
  // A finding in a plan is about its content, even if it says that something is unknown.
  const status = element === undefined ? STATUSES.find(([, codes]) => codes.test(code))?.[0] : undefined;
  return problem(status ?? 422, error);
}

function firstError({ diagnostics }: Refusal): Diagnostic | undefined {
  return diagnostics.find(({ severity }) => severity === 'error');
}

function problem(status: number, error: Refusal): Problem {
  const { message: detail, diagnostics } = error;
  return { title: STATUS_CODES[status] ?? '', status, detail, code: firstError(error)?.code ?? 'refused', diagnostics };
}

/** Express and its body parsers mark the client's faults with a status. */
function fromMiddleware(error: unknown): unknown {
  if (!(error instanceof Error && 'status' in error && Number(error.status) < 500)) return error;
  if ('limit' in error)
    return refusal('too-large', `The body is larger than ${Number(error.limit) / MIB} MiB. Send less.`);
  if (error.status === 404) return refusal('unknown-route', 'There is no such file.');
  // The parser's own message would quote the body, which may hold a secret.
  const message = error instanceof SyntaxError ? 'The body is not valid JSON' : error.message;
  return refusal('bad-request', `The request cannot be read. ${message}.`);
}

export function sendProblems(log: Logger): ErrorRequestHandler {
  return (error, request, response, _next) => {
    const found = problemOf(error, log);
    if (response.headersSent) return void response.destroy();
    if (found.status === 401) response.set('WWW-Authenticate', 'Bearer');
    if (found.status === 429 || found.status === 503) response.set('Retry-After', '1');
    // Closing at once would lose the reply to a client that is still sending, so what comes is dropped for a while.
    request.unpipe().resume();
    if (!request.complete) setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref();
    response.status(found.status).type('application/problem+json').json(found);
  };
}
