import { createHash } from 'node:crypto';
import { z } from 'zod';
import { elementStates } from '../../platform/reading/element-states.js';
import { getRun, isAtRest, plansOfRun, steerable, untilAtRest, viewOf } from '../../platform/reading/runs.js';
import type { IdempotencyKey } from '../../store/idempotency-keys.js';
import { streamEvents } from '../http/event-stream.js';
import { type Call, type Route, route } from '../http/route.js';
import { type Continuation, changeBody, continuations, preview } from '../schemas/changes.js';
import { flag, page, pageOf, paging, waiting } from '../schemas/common.js';
import { invocation, run, runPlans, runWithElements } from '../schemas/runs.js';

export const STARTED = {
  202: 'On record, and not over yet. `Location` names it',
  200: 'Over, or waiting for an answer, within `wait`. See its `status`',
};

export const idempotent = z.object({
  'idempotency-key': z.string().min(1).max(255).optional().describe('Makes a repeated request return the first run.'),
});

const narrowing = { node: z.string().optional(), operation: z.string().optional() };

type Caller = Pick<Call, 'platform' | 'signal'>;

/** A key is its token's own, so nobody can reach another's run through it. */
export function keyOf({ request, token }: Pick<Call, 'request' | 'token'>, body: unknown): IdempotencyKey | undefined {
  const key = request.get('idempotency-key');
  const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');
  return key ? { id: digest([token.name, key]), request: digest(body) } : undefined;
}

/** Whether the run came to rest within that time. */
export async function waitFor({ platform, signal }: Caller, id: string, seconds: number): Promise<boolean> {
  if (seconds === 0) return false;
  await untilAtRest(platform, id, seconds * 1000, signal);
  return isAtRest(platform, id);
}

async function accepted(call: Call<never, { wait: number }>, id: string): ReturnType<typeof getRun> {
  const isOver = await waitFor(call, id, call.query.wait);
  call.response.status(isOver ? 200 : 202).location(`${call.request.baseUrl}/runs/${id}`);
  return getRun(call.platform, id);
}

function continuing(kind: keyof typeof continuations, path: string, summary: string): Route {
  return route({
    id: `${kind}Run`,
    method: 'post',
    path: `/runs/{run}/${path}` as const,
    summary,
    role: 'operator',
    query: waiting,
    body: continuations[kind],
    reply: run,
    statuses: STARTED,
    async handle(call) {
      const application = await steerable(call.platform, call.params.run);
      const id = await call.scheduler.goOn(call.token.name, { ...call.body, kind, application } as Continuation);
      return accepted(call, id);
    },
  });
}

export const runRoutes = [
  route({
    id: 'previewChange',
    method: 'post',
    path: '/previews',
    summary: 'Plan a change, and run nothing',
    description: 'To run it, send the same body to `/runs`, with `ifRevision` and perhaps an edited `plan`.',
    role: 'operator',
    body: changeBody,
    reply: preview,
    handle: ({ helpers, token, body }) => helpers.call(token.name, 'preview', body),
  }),
  route({
    id: 'startRun',
    method: 'post',
    path: '/runs',
    summary: 'Start a plan instance',
    role: 'operator',
    query: waiting,
    headers: idempotent,
    body: changeBody,
    reply: run,
    statuses: STARTED,
    handle: async (call) =>
      accepted(call, await call.scheduler.start(call.token.name, call.body, keyOf(call, call.body))),
  }),
  route({
    id: 'getRun',
    method: 'get',
    path: '/runs/{run}',
    summary: 'Read a run, with the state of each element',
    role: 'viewer',
    query: waiting.extend({
      elements: flag.optional().describe('With `false`, leaves out `elements` and `position`.'),
    }),
    reply: runWithElements,
    async handle(call) {
      await waitFor(call, call.params.run, call.query.wait);
      const view = await getRun(call.platform, call.params.run);
      return call.query.elements === false ? view : { ...view, ...(await elementStates(call.platform, view.id)) };
    },
  }),
  route({
    id: 'getRunPlans',
    method: 'get',
    path: '/runs/{run}/plans',
    summary: 'Read the BPMN of a run',
    role: 'viewer',
    reply: runPlans,
    handle: ({ platform, params }) => plansOfRun(platform, params.run),
  }),
  route({
    id: 'listInvocations',
    method: 'get',
    path: '/runs/{run}/invocations',
    summary: 'List the operations that a run has called',
    role: 'viewer',
    query: paging.extend({ ...narrowing, element: z.string().optional() }),
    reply: pageOf(invocation),
    handle: ({ readers, token, params, query }) =>
      page(query, (range) => readers.call(token.name, 'placedInvocations', { ...query, ...range, id: params.run })),
  }),
  route({
    id: 'streamEvents',
    method: 'get',
    path: '/runs/{run}/events',
    summary: "Stream a run's events and logs",
    description:
      'Server-sent events named `run`, `element`, `operation` and `log`, whose id is their position. ' +
      'The last is `end`, with the run: it is over, or waits for an answer.',
    role: 'viewer',
    query: z.strictObject({
      ...narrowing,
      after: z.coerce.number().int().min(0).default(0).describe('The position of the last event that the client has.'),
      follow: flag.optional().describe('With `false`, ends after the events that there are.'),
    }),
    headers: z.object({
      'last-event-id': z
        .string()
        .regex(/^\d{0,15}$/)
        .optional()
        .describe('Overrides `after`.'),
    }),
    streams: 'text/event-stream',
    handle(call) {
      const { after, follow = true, ...only } = call.query;
      const position = Number(call.request.get('last-event-id') || after);
      return streamEvents(call, { ...only, id: call.params.run }, { after: position, follow });
    },
  }),
  route({
    id: 'cancelRun',
    method: 'post',
    path: '/runs/{run}/cancel',
    summary: 'Stop a run and its scripts; it can be resumed',
    role: 'operator',
    reply: run,
    async handle({ platform, helpers, token, params }) {
      const application = await steerable(platform, params.run);
      return viewOf(platform, await helpers.call(token.name, 'cancel', application), application);
    },
  }),
  continuing('resume', 'resume', 'Go on after a failure or a cancel, with corrections'),
  continuing('approve', 'approvals', 'Approve or reject a task that waits'),
  continuing('send', 'messages', 'Deliver a message or a signal'),
];
