/** What happened in a run: its invocations and its events. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import { isNode } from '../../model/model.js';
import { Secrets } from '../../model/secrets.js';
import { applicationById } from '../../store/applications.js';
import { rereadInvocations, rereadRunSpec } from '../../store/rereading.js';
import { loadEvents } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import { POLL_MS } from '../runs/mailbox.js';
import { type Invocation, partOf, publicInvocation, type Run, type RunEvent, type RunSpec } from '../runs/run.js';
import { secretsOf } from '../secrets-of.js';
import { readModel } from './read-model.js';
import { recent } from './recent.js';
import { findRun, isAtRest, runById, type RunRequest } from './runs.js';

const RUNS_REMEMBERED = 8;

export interface LogFilter {
  /** Only this node or relationship, or one instance such as `forum[1]`. */
  node?: string;
  operation?: string;
}

export type LogRequest = LogFilter & RunRequest;

const rereadersOf = recent(RUNS_REMEMBERED, (store, run) => ({
  records: rereadInvocations<InvocationRecord>(store, run),
  spec: rereadRunSpec<RunSpec>(store, run),
}));

function isWanted({ label, operation }: { label: string; operation: string }, request: LogFilter): boolean {
  const { node } = request;
  return (
    (node === undefined || label === node || label.startsWith(`${node}[`)) &&
    (request.operation ?? operation) === operation
  );
}

/** A script may print a secret that it made, before its output tells that it is one. So reading masks again. */
async function secretsFor(platform: Platform, run: Run, records: InvocationRecord[]): Promise<Secrets> {
  const application = await applicationById(platform.store, run.application);
  const secrets = application.removed ? new Secrets() : secretsOf(await readModel(platform, application));
  for (const { outputs } of records) secrets.learn(outputs ?? {});
  return secrets;
}

export interface InvocationRange {
  /** Only those of this BPMN element. */
  element?: string;
  offset?: number;
  limit?: number;
}

async function readInvocations(platform: Platform, request: LogRequest & InvocationRange) {
  const { element, offset = 0, limit = Number.POSITIVE_INFINITY } = request;
  const { run } = await findRun(platform, request);
  const all = await rereadersOf(platform.store, run.id).records();
  const records = all
    .filter((record) => isWanted(record, request) && (element ?? record.element) === record.element)
    .slice(offset, offset + limit);
  // Only outputs are masked here, and learning the secrets takes the whole model.
  const hasOutputs = records.some(({ outputs = {} }) => Object.keys(outputs).length > 0);
  return { run, records, secrets: hasOutputs ? await secretsFor(platform, run, all) : new Secrets() };
}

/** Every invocation of a run: who, when, where, with what, and how it ended. */
export async function invocations(
  platform: Platform,
  request: LogRequest,
): Promise<{ run: Run; invocations: Invocation[] }> {
  const { run, records, secrets } = await readInvocations(platform, request);
  return { run, invocations: structuredClone(records.map((record) => publicInvocation(record, secrets))) };
}

/** Each with the part of the run that called it, and the instance at the bottom of its stack. */
export async function placedInvocations(
  platform: Platform,
  request: LogRequest & InvocationRange,
): Promise<(Invocation & { part?: string; machine?: string })[]> {
  const { run, records, secrets } = await readInvocations(platform, request);
  const { main, parts } = (await rereadersOf(platform.store, run.id).spec())[0]!;
  const bottoms = new Map<string, string | undefined>();
  // A snapshot lists hosts before their guests, and nodes before relationships.
  for (const one of Object.values(parts).flatMap(({ before, target }) => [before, target ?? before])) {
    for (const instance of one.instances) {
      const below = isNode(instance) ? instance.host : instance.source;
      bottoms.set(instance.id, below === undefined ? instance.id : bottoms.get(below));
    }
  }
  return records.map((record) => {
    const part = partOf(record.call);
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
  options?: EventOptions,
): AsyncGenerator<RunEvent> {
  for await (const batch of eventBatches(platform, request, options)) yield* batch;
}

/** The same, as many at a time as one reading gives. */
export async function* eventBatches(
  platform: Platform,
  request: LogRequest,
  { follow, patient, after = 0, signal }: EventOptions = {},
): AsyncGenerator<RunEvent[]> {
  const { store } = platform;
  const { run } = await findRun(platform, request);
  let secrets: Secrets | undefined;
  for (let position = after, live = follow; !signal?.aborted; ) {
    const next = await loadEvents<RunEvent>(store, run.id, position);
    if (next.length > 0) {
      position = next.at(-1)!.position;
      const wanted = next.filter((event) => !('label' in event) || isWanted(event, request));
      if (wanted.some(({ type }) => type === 'log'))
        secrets ??= await secretsFor(platform, run, await rereadersOf(store, run.id).records());
      yield wanted.map((event) => (event.type === 'log' ? { ...event, text: secrets!.maskText(event.text) } : event));
      continue;
    }
    if (!live) return;
    await sleep(POLL_MS);
    live = patient ? !(await isAtRest(platform, run.id)) : (await runById(platform, run.id)).run.status === 'running';
  }
}
