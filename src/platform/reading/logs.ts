import { setTimeout as sleep } from 'node:timers/promises';
import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import { Secrets } from '../../model/secrets.js';
import { type Application, applicationById, getApplication, loadModel } from '../../store/applications.js';
import { listRuns, loadEvents, loadInvocations, loadRun } from '../../store/runs.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { POLL_MS } from '../runs/mailbox.js';
import { type Invocation, publicInvocation, type Run, type RunEvent, withTrueStatus } from '../runs/run.js';
import { secretsOf } from '../secrets-of.js';
import { runById } from './runs.js';

export interface LogRequest {
  application: string;
  /** The run's number. Default: the last run. */
  run?: number;
  /** Names the run by its id instead, which still holds when a later application has the same name. */
  id?: string;
  /** Only this node or relationship, or one instance such as `forum[1]`. */
  node?: string;
  operation?: string;
}

async function findRun(platform: Platform, request: LogRequest): Promise<{ application: Application; run: Run }> {
  if (request.id !== undefined) return runById(platform, request.id);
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

function isWanted({ label, operation }: { label: string; operation: string }, request: LogRequest): boolean {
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

/** Every invocation of a run: who, when, where, with what, and how it ended. */
export async function invocations(
  platform: Platform,
  request: LogRequest,
): Promise<{ run: Run; invocations: Invocation[] }> {
  const { application, run } = await findRun(platform, request);
  const records = await loadInvocations<InvocationRecord>(platform.store, run.id);
  const secrets = await secretsFor(platform, application, records);
  return {
    run,
    invocations: records
      .filter((record) => isWanted(record, request))
      .map((record) => publicInvocation(record, secrets)),
  };
}

export interface EventOptions {
  /** Go on until no process drives the run any more. */
  follow?: boolean;
  /** The position of the last event that the caller has. */
  after?: number;
  signal?: AbortSignal;
}

/** The events of a run, its scripts' output among them. */
export async function* events(
  platform: Platform,
  request: LogRequest,
  { follow, after = 0, signal }: EventOptions = {},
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
    const latest = await loadRun<Run>(store, run.id);
    live = !!latest && withTrueStatus(latest, await applicationById(store, application.id)).status === 'running';
  }
}
