import { isDeepStrictEqual } from 'node:util';
import { OperationError } from '../src/hosts/operation-error.js';
import { type Instance, isNode, takesPlace } from '../src/model/model.js';
import { messageOf, Refusal } from '../src/tosca/diagnostics.js';
import type { Course, Subject } from './course.js';
import { askLocation } from './location-steps.js';
import { BOOT_MS, newToken } from './machines.js';
import { OperationLog } from './operation-log.js';
import { applyOutputs } from './parameters.js';
import { actorOf, isServedByLocation } from './placing.js';
import type { InvocationResult } from './plugin.js';
import { callPlugin } from './plugin-call.js';
import { probe } from './probe.js';
import { leaveMachine } from './reach.js';
import type { InvocationRecord, RunContext } from './run-context.js';

/** Of standard output, a record keeps the end. */
const STDOUT_KEPT = 64_000;

export interface Attempt {
  context: RunContext;
  course: Course;
  subject: Subject;
  record: InvocationRecord;
  /** An earlier process began it. */
  resumed: boolean;
  /** That process may have started a script, which this one has yet to ask its host about. */
  inDoubt: boolean;
  /** One of its scripts has run to an exit status. */
  hasRun: boolean;
  signal: AbortSignal;
  log: OperationLog;
  /** Run once the result is stored. */
  cleanUps: (() => void)[];
}

/**
 * Carries out one attempt and writes down how it ended. Rejects only if the store fails, and then leaves the
 * record as `running`, for a later process to pick up.
 */
export async function runAttempt(start: Omit<Attempt, 'log' | 'cleanUps' | 'inDoubt' | 'hasRun'>): Promise<void> {
  const { context, course, subject, record, resumed } = start;
  const { instance, operation } = subject;
  const { ledger, secrets } = context;
  const attempt: Attempt = {
    ...start,
    inDoubt: resumed && record.host !== undefined,
    hasRun: false,
    cleanUps: [],
    log: new OperationLog(secrets, (text) => ledger.log(record, text)),
  };
  const changed: Instance[] = [instance];
  const before = resumed ? undefined : progressOf(instance);
  if (!resumed) changed.push(...begin(attempt));
  delete record.failure;
  record.location = actorOf(context.working, instance, operation).location;
  ledger.save(record, changed);

  try {
    const { outputs, stdout, exitStatus } = await work(attempt);
    const writes = (record.writes ?? []).map((link) => ({ ...link, instances: course.selectors.named(link.node) }));
    const applied = applyOutputs(context.working, instance, operation, outputs, ownFirst(writes, instance));
    secrets.learn(applied.outputs);
    for (const { attributes } of applied.changed) secrets.learn(attributes);
    attempt.log.end();
    changed.push(...applied.changed, ...course.transitions.succeed(instance, operation.role));
    const madeItself = operation.provisions && operation.role === 'create' && !isServedByLocation(instance, operation);
    if (madeItself && isNode(instance)) instance.bootingUntil = Date.now() + BOOT_MS;
    const result = { outputs: applied.outputs, stdout: stdout?.slice(-STDOUT_KEPT) || undefined, exitStatus };
    Object.assign(record, { status: 'done', ...result });
    const masked = secrets.mask(applied.outputs);
    if (!isDeepStrictEqual(masked, applied.outputs)) record.maskedOutputs = masked;
  } catch (error) {
    // A fault of the store may have surfaced here, and must not pass for the operation's own.
    await ledger.durable();
    noteFailure(attempt, error);
    if (before && neverBegan(attempt, error)) Object.assign(instance, before);
  }
  if (record.status !== 'running') record.endedAt = new Date().toISOString();
  ledger.save(record, changed);
  if (record.status !== 'running') ledger.whenDurable(() => attempt.cleanUps.forEach((cleanUp) => cleanUp()));
}

/** What beginning an operation changes on its instance. */
function progressOf(instance: Instance): Partial<Instance> {
  const { release } = instance;
  return isNode(instance)
    ? { release, state: instance.state, misconfigured: instance.misconfigured, outdated: instance.outdated }
    : { release, progress: { ...instance.progress } };
}

/** Then there is nothing half done that an undeploy would have to reach the host for. */
function neverBegan({ context, record, subject: { instance }, hasRun }: Attempt, error: unknown): boolean {
  if (hasRun || record.status === 'running' || (isNode(instance) && takesPlace(context.working, instance)))
    return false;
  return record.plugin === undefined || (error instanceof OperationError && error.neverBegan);
}

/** A data object that names the task's own node means the instance that it ran on. */
function ownFirst<Link extends { instances: Instance[] }>(writes: Link[], instance: Instance): Link[] {
  return writes.map((link) => (link.instances.includes(instance) ? { ...link, instances: [instance] } : link));
}

function begin({ context, course, subject: { instance, operation } }: Attempt): Instance[] {
  const needsToken = isNode(instance) && operation.role === 'create' && takesPlace(context.working, instance);
  if (needsToken && (!instance.token || instance.state === 'deleted')) {
    instance.token = newToken(context.application.name, instance);
  }
  return course.transitions.begin(instance, operation.role);
}

async function work(attempt: Attempt): Promise<InvocationResult> {
  const { context, subject } = attempt;
  const { instance, operation } = subject;
  const node = isNode(instance) ? instance : undefined;
  const place = node && takesPlace(context.working, node) ? node : undefined;
  const asksLocation = async (): Promise<void> => {
    if (place?.location === undefined) return;
    await context.ledger.durable();
    attempt.signal.throwIfAborted();
    await askLocation(attempt, place, place.location);
  };

  const releasing = operation.role === 'delete';
  if (operation.role === 'create' || (place?.onPlatform && !releasing)) await asksLocation();
  const unreachable = node?.lost && !operation.provisions;
  const neverHad = releasing && place?.location !== undefined && !place.allocation;
  const runsOwn = operation.implementations.length > 0 && !isServedByLocation(instance, operation);
  // Once its own operation has removed it, hanging up would wait for it to boot again.
  const removesItself = releasing && runsOwn && operation.provisions;
  if (place && removesItself) await leaveMachine(attempt, place);
  const result = runsOwn && !unreachable && !neverHad ? await callPlugin(attempt) : { outputs: {} };
  if (node && operation.role === 'check' && !runsOwn) await probe(attempt, node);
  if (place && releasing) {
    if (!removesItself) await leaveMachine(attempt, place);
    await asksLocation();
  }
  return result;
}

function noteFailure({ context, record, subject, signal, log, inDoubt }: Attempt, error: unknown): void {
  const known = error instanceof OperationError ? error : undefined;
  const outcome = inDoubt ? 'pending' : (known?.outcome ?? (signal.aborted ? 'cancelled' : 'failed'));
  const code = known?.code ?? (error instanceof Refusal ? error.diagnostics[0]?.code : undefined) ?? 'operation-failed';
  const message = outcome === 'cancelled' ? 'It was cancelled.' : context.secrets.maskText(messageOf(error));
  record.status = outcome === 'pending' ? 'running' : outcome;
  record.exitStatus = known?.exitStatus;
  // Picking the script up fetches its log again.
  if (outcome === 'pending') log.dropHeldText();
  record.failure = { code, message, lastLines: log.end() };
  subject.instance.failure = { operation: subject.operation.name, message };
}
