/** The unified interface: any operation of a running application, for callers outside. REST and SOAP share it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { getRun, isAtRest, untilAtRest } from '../../platform/reading/runs.js';
import { POLL_MS } from '../../platform/runs/mailbox.js';
import { findApplication } from '../../store/applications.js';
import { Refusal, refusal } from '../../tosca/diagnostics.js';
import { asText, isMap, own } from '../../tosca/value.js';
import type { Context } from '../context.js';
import type { Call } from '../http/route.js';
import { MAX_TASKS_AT_ONCE } from '../limits.js';
import { keyOf } from '../routes/runs.js';
import { given, operationCall } from '../schemas/changes.js';
import { values } from '../schemas/common.js';
import { failures, runStatus } from '../schemas/runs.js';

/** How long an invocation holds up the next on its application. After that the next is refused as busy. */
const TURN_MS = 60_000;

const OCCUPIED = new Set<string | undefined>(['busy', 'stale-plan', 'unfinished-run']);

export const invocationRequest = z
  .strictObject({ application: z.string(), ...operationCall, ...given })
  .meta({ id: 'InvocationRequest' });

const said = { outputs: values, stdout: z.string().describe('The end of what a script printed.') };

export const invocationResult = z
  .object({
    id: z.string().describe('Also that of its run.'),
    status: runStatus,
    ...said,
    failures,
    instances: z
      .array(z.object({ label: z.string(), status: z.string(), ...said }))
      .describe('Each instance that was called. `outputs` and `stdout` above are those of the first.'),
  })
  .meta({ id: 'InvocationResult' });

export type InvocationResult = z.input<typeof invocationResult>;

export type Caller = Pick<Call, 'platform' | 'scheduler' | 'closing' | 'signal' | 'request' | 'token'>;

const lastInLine = new Map<string, Promise<unknown>>();
let inLine = 0;

/** An application has one run at a time, so invocations that come together take turns. Resolves with the run's id. */
export function startInvocation(caller: Caller, request: z.output<typeof invocationRequest>): Promise<string> {
  const { platform, closing } = caller;
  const { application } = request;
  if (inLine >= MAX_TASKS_AT_ONCE)
    throw refusal('overloaded', `${inLine} invocations wait already. Try again shortly.`);
  inLine++;
  const started = Promise.resolve(lastInLine.get(application)).then(() => {
    inLine--;
    return startAmongServers(caller, request);
  });
  const turn: Promise<unknown> = started
    .then((id) => untilAtRest(platform, id, TURN_MS, closing))
    .catch(() => undefined)
    .finally(() => lastInLine.get(application) === turn && lastInLine.delete(application));
  lastInLine.set(application, turn);
  return started;
}

/** Each server of a cluster has a line of its own, so the first of one may meet an invocation of another. */
async function startAmongServers(caller: Caller, request: z.output<typeof invocationRequest>): Promise<string> {
  const { platform, scheduler, signal, token } = caller;
  const body = { kind: 'invoke' as const, ...request };
  for (const end = Date.now() + TURN_MS; ; ) {
    if (signal.aborted) throw refusal('stopping', 'The invocation was given up before its turn came.');
    try {
      return await scheduler.start(token.name, body, keyOf(caller, body));
    } catch (error) {
      const isOccupied = error instanceof Refusal && OCCUPIED.has(error.diagnostics[0]?.code);
      const mayWait = isOccupied && platform.store.backend.isCluster && Date.now() < end;
      if (!mayWait || !(await turnCame(caller, request.application))) throw error;
    }
  }
}

/** False if what occupies the application is no invocation, or one that has had its time. */
async function turnCame({ platform, signal }: Caller, name: string): Promise<boolean> {
  // The other server may hold the claim, and be about to store its run.
  await sleep(POLL_MS);
  const application = await findApplication(platform.store, name);
  if (!application) return false;
  const { id, kind, status, startedAt } = await getRun(platform, application.lastRun);
  if (kind !== 'invoke') return application.owner !== undefined && status === 'done';
  await untilAtRest(platform, id, Date.parse(startedAt) + TURN_MS - Date.now(), signal);
  return isAtRest(platform, id);
}

export async function resultOf({ platform, readers }: Context, id: string): Promise<InvocationResult> {
  const run = await getRun(platform, id);
  if (run.kind !== 'invoke') throw refusal('unknown-run', `"${id}" is no invocation, but a run of ${run.title}.`);
  const { invocations } = await readers.call('', 'invocations', { id });
  const latest = new Map(invocations.map((one) => [one.label, one]));
  const instances = [...latest.values()].map(({ label, status, outputs = {} }) => {
    const reply = latest.size === 1 ? run.outputs : own(run.outputs, label);
    return { label, status, outputs, stdout: isMap(reply) ? asText(reply.stdout) : '' };
  });
  const { outputs = {}, stdout = '' } = instances[0] ?? {};
  return { id, status: run.status, outputs, stdout, failures: run.failures, instances };
}
