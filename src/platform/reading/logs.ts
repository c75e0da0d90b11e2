import { setTimeout as sleep } from 'node:timers/promises';
import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import { isNode } from '../../model/model.js';
import { Secrets } from '../../model/secrets.js';
import { type Application, getApplication, loadModel } from '../../store/applications.js';
import { listRuns, loadEvents, loadInvocations, loadRun, loadRunSpec } from '../../store/runs.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { POLL_MS } from '../runs/mailbox.js';
import {
  type Invocation,
  publicInvocation,
  type Run,
  type RunEvent,
  type RunSpec,
  withTrueStatus,
} from '../runs/run.js';
import { secretsOf } from '../secrets-of.js';
import { isAtRest, runById } from './runs.js';

export interface LogFilter {
  /** Only this node or relationship, or one instance such as `forum[1]`. */
  node?: string;
  operation?: string;
}

/** `run` is a number; the default is the last run. An id still holds when a later application has the same name. */
export type LogRequest = LogFilter & ({ application: string; run?: number } | { id: string });

export async function findRun(
  platform: Platform,
  request: LogRequest,
): Promise<{ application: Application; run: Run }> {
  if ('id' in request) return runById(platform, request.id);
  const { store } = platform;
  const application = await getApplication(store, request.application, { orRemoved: true });
  const run =
    request.run === undefined
      ? await loadRun<Run>(store, application.lastRun)
      : (await listRuns<Run>(store, application.id, { from: Math.min(request.run, application.runs), limit: 1 }))[0];
  if (run && (request.run ?? run.number) === run.number) return { application, run: withTrueStatus(run, application) };
  throw refusal(
    'unknown-run',
    `"${application.name}" has no run ${request.run}. Its runs are 1 to ${application.runs}.`,
  );
}

function isWanted({ label, operation }: { label: string; operation: string }, request: LogFilter): boolean {
  const { node } = request;
  return (
    (node === undefined || label === node || label.startsWith(`${node}[`)) &&
    (request.operation ?? operation) === operation
  );
}

/** A script may print a secret that it made, before its output tells that it is one. So reading masks again. */
async function secretsFor(
  { store }: Platform,
  application: Application,
  records: InvocationRecord[],
): Promise<Secrets> {
  const secrets = application.removed ? new Secrets() : secretsOf(await loadModel(store, application));
  for (const { outputs } of records) secrets.learn(outputs ?? {});
  return secrets;
}

async function readInvocations(platform: Platform, request: LogRequest) {
  const { application, run } = await findRun(platform, request);
  const records = await loadInvocations<InvocationRecord>(platform.store, run.id);
  const secrets = await secretsFor(platform, application, records);
  return { run, secrets, records: records.filter((record) => isWanted(record, request)) };
}

/** Every invocation of a run: who, when, where, with what, and how it ended. */
export async function invocations(
  platform: Platform,
  request: LogRequest,
): Promise<{ run: Run; invocations: Invocation[] }> {
  const { run, records, secrets } = await readInvocations(platform, request);
  return { run, invocations: records.map((record) => publicInvocation(record, secrets)) };
}

/** Each with the part of the run that called it, and the instance at the bottom of its stack. */
export async function placedInvocations(
  platform: Platform,
  request: LogRequest,
): Promise<(Invocation & { part?: string; machine?: string })[]> {
  const { run, records, secrets } = await readInvocations(platform, request);
  const { main, parts } = await loadRunSpec<RunSpec>(platform.store, run.id);
  const bottoms = new Map<string, string | undefined>();
  // A snapshot lists hosts before their guests, and nodes before relationships.
  for (const one of Object.values(parts).flatMap(({ before, target }) => [before, target ?? before])) {
    for (const instance of one.instances) {
      const below = isNode(instance) ? instance.host : instance.source;
      bottoms.set(instance.id, below === undefined ? instance.id : bottoms.get(below));
    }
  }
  return records.map((record) => {
    const part = record.call.slice(0, Math.max(0, record.call.lastIndexOf('/')));
    return {
      ...publicInvocation(record, secrets),
      ...(part !== main && { part }),
      machine: bottoms.get(record.instance),
    };
  });
}

export interface EventOptions {
  /** Go on until no process drives the run any more. */
  follow?: boolean;
  /** With `follow`: a server will take the run up, so go on while it is queued or interrupted too. */
  patient?: boolean;
  /** The position of the last event that the caller has. */
  after?: number;
  signal?: AbortSignal;
}

/** The events of a run, its scripts' output among them. */
export async function* events(
  platform: Platform,
  request: LogRequest,
  { follow, patient, after = 0, signal }: EventOptions = {},
): AsyncGenerator<RunEvent> {
  const { store } = platform;
  const { application, run } = await findRun(platform, request);
  const secrets = await secretsFor(platform, application, await loadInvocations<InvocationRecord>(store, run.id));
  for (let position = after, live = follow; !signal?.aborted; ) {
    const next = await loadEvents<RunEvent>(store, run.id, position);
    for (const event of next) {
      position = event.position;
      if ('label' in event && !isWanted(event, request)) continue;
      yield event.type === 'log' ? { ...event, text: secrets.maskText(event.text) } : event;
    }
    if (next.length > 0) continue;
    if (!live) return;
    await sleep(POLL_MS);
    live = patient ? !(await isAtRest(platform, run.id)) : (await runById(platform, run.id)).run.status === 'running';
  }
}
