import { OperationError } from '../../../src/hosts/operation-error.js';
import { asText, type Values } from '../../../src/tosca/value.js';
import type { Invocation, InvocationResult } from '../../plugin.js';
import { httpUrl, shown } from './address.js';
import { answerOf, outputsIn, requireOutputs } from './answer.js';
import { isSuccess, type Reply, retryAfter } from './http.js';
import { badProperty } from './properties.js';
import { bodyOf } from './rest-body.js';
import { callService, isPassing, type ServiceCall } from './service-call.js';

const REPEATABLE = ['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE'];
const METHODS = [...REPEATABLE, 'POST', 'PATCH'];
const ACCEPT = { accept: 'application/json, application/xml;q=0.9, */*;q=0.8' };
const FIRST_INTERVAL_MS = 100;
const LONGEST_INTERVAL_MS = 5000;

/** A job that the service has accepted, and the outputs that it gave then. */
type Waiting = { address: string; outputs: Values };

export function invokeRest(invocation: Invocation): Promise<InvocationResult> {
  return callService(invocation, (call) => callRest(call, call.address()));
}

export async function callRest(call: ServiceCall, url: URL | undefined): Promise<Values> {
  const { properties } = call;
  const method = properties.text('method')?.toUpperCase() ?? 'POST';
  if (!url) throw badProperty('The artifact needs the property "url".');
  if (!METHODS.includes(method)) throw badProperty(`"method" is one of ${METHODS.join(', ')}.`);
  call.harmless = REPEATABLE.includes(method) && call.idempotent !== false;
  call.trust(url);
  // Read now, so that a mistake in them shows before anything is sent.
  const interval = properties.seconds('poll_interval');
  properties.map('outputs');
  if (call.checkpoint.waiting) return poll(call, call.checkpoint.waiting as Waiting, interval, 0);

  const body = bodyOf(method, properties);
  const headers = { ...ACCEPT, ...(body && { 'content-type': body.type }) };
  const reply = await call.deliver({ method, url, headers, body: body?.text });
  if (isAccepted(call, reply)) return {};
  if (!isSuccess(reply) && reply.status !== 303) {
    // Some services answer 302 when they have done the work, and others to ask for a login.
    throw call.refusal(reply, reply.status === 302 ? 'bad-answer' : undefined);
  }
  const answer = answerOf(reply);
  const outputs = outputsIn(answer, call);
  if (reply.status !== 303 && isDone(call, reply)) return requireOutputs(outputs, call);

  const path = properties.text('poll_url');
  const address = asText(answer(path ?? 'header:Location')) || (method === 'GET' ? url.href : undefined);
  if (address === undefined) {
    if (path === undefined && properties.text('poll_status') === undefined) return requireOutputs(outputs, call);
    throw new OperationError('bad-answer', `The answer has no address to poll at "${path ?? 'header:Location'}".`);
  }
  const waiting = { address: httpUrl(address, 'The address to poll', reply.url).href, outputs };
  await call.save({ waiting });
  return poll(call, waiting, interval, retryAfter(reply) ?? 0);
}

async function poll(call: ServiceCall, waiting: Waiting, seconds: number | undefined, first: number): Promise<Values> {
  const url = new URL(waiting.address);
  call.log(`Polling ${shown(url)}`);
  let last = '';
  const tell = (news: string): void => {
    if (news !== last) call.log(news);
    last = news;
  };
  const path = call.properties.text('poll_status');
  for (let wait = first, round = 0; ; round++) {
    await call.pause(wait);
    wait = seconds ? 1000 * seconds : Math.min(FIRST_INTERVAL_MS * 1.5 ** round, LONGEST_INTERVAL_MS);
    try {
      const reply = await call.send({ method: 'GET', url, headers: ACCEPT });
      wait = retryAfter(reply) ?? wait;
      if (isAccepted(call, reply)) return waiting.outputs;
      if ([408, 429, 502, 503, 504].includes(reply.status)) throw call.refusal(reply, 'service-busy');
      if (!isSuccess(reply)) throw call.refusal(reply, failureCode(call, reply));
      if (path !== undefined) tell(`"${path}" is ${asText(answerOf(reply)(path)) || 'absent'}`);
      if (!isDone(call, reply)) continue;
      return requireOutputs({ ...waiting.outputs, ...outputsIn(answerOf(reply), call) }, call);
    } catch (error) {
      if (!isPassing(error) || call.signal.aborted) throw error;
      tell(error.message);
    }
  }
}

/** An error at the poll address is the job's own only if it cannot be about that address. */
function failureCode({ properties }: ServiceCall, { status }: Reply): string {
  const aboutAddress = status < 400 || [401, 403, 404, 405, 410].includes(status);
  return aboutAddress || properties.text('poll_status') !== undefined ? 'job-lost' : 'job-failed';
}

function isAccepted({ properties }: ServiceCall, reply: Reply): boolean {
  return !isSuccess(reply) && properties.list('accept_status').includes(String(reply.status));
}

/** Throws if the job has failed. */
function isDone(call: ServiceCall, reply: Reply): boolean {
  const path = call.properties.text('poll_status');
  if (path === undefined) return reply.status !== 202;
  const state = answerOf(reply)(path);
  // A job may end by redirecting to its result, which has no state.
  if (state === undefined) return reply.seeOther === true && reply.status !== 202;
  const isIn = (name: string): boolean =>
    call.properties.list(name).some((one) => one.toLowerCase() === asText(state).toLowerCase());
  if (isIn('poll_failed')) throw new OperationError('job-failed', `The service's job failed${call.quote(reply.body)}`);
  return isIn('poll_done');
}
