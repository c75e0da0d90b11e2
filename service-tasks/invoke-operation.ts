import { setTimeout as sleep } from 'node:timers/promises';
import type { CallResult, Failure, OperationCall } from '../src/engine/contract.js';
import { OperationError } from '../src/hosts/operation-error.js';
import { hasWork, looksBack, stageOf } from '../src/model/lifecycle.js';
import { exists, isNode, type NodeInstance } from '../src/model/model.js';
import { groupBy } from '../src/tosca/collections.js';
import { own, type Values } from '../src/tosca/value.js';
import { runAttempt } from './attempt.js';
import type { Course, Subject } from './course.js';
import { actorOf, hostKeyOf, machineOf } from './placing.js';
import { attemptKey, type InvocationRecord, latestAttempts, type RunContext } from './run-context.js';
import { LONGEST_TIMER } from './timer-limit.js';
import { Turns } from './turns.js';

/** What follows a failure. `go-on` leaves a host alone while something on it could not be removed. */
export type FailurePolicy = 'halt' | 'go-on' | 'force';

type Call = Omit<OperationCall, 'ref'>;

/** The one door: every task of every plan, and every single operation, comes through `invokeOperation`. */
export class Invoker {
  readonly #context: RunContext;
  readonly #policy: FailurePolicy;
  readonly #turns = new Turns();
  readonly #latest: Map<string, InvocationRecord>;
  readonly #pickedUp = new Map<InvocationRecord, { ended: Promise<void>; abort: AbortController }>();
  readonly #creating = new Map<string, Promise<CallResult>>();
  #count: number;
  #guests: Map<string, NodeInstance[]> | undefined;

  constructor(context: RunContext, earlier: InvocationRecord[], policy: FailurePolicy = 'halt') {
    this.#context = context;
    this.#policy = policy;
    this.#count = earlier.at(-1)?.number ?? 0;
    this.#latest = latestAttempts(earlier);
  }

  /** The last attempt of each call on each instance. */
  get outcomes(): InvocationRecord[] {
    return [...this.#latest.values()];
  }

  async invokeOperation(course: Course, call: OperationCall): Promise<CallResult> {
    let subjects: Subject[];
    try {
      subjects = course.subjectsOf(call.ref, call.script);
    } catch (error) {
      if (!(error instanceof OperationError)) throw error;
      const { code, message } = error;
      return { status: 'failed', failure: { code, message, element: call.element, catchable: true } };
    }
    // One instance's failure keeps the others from beginning, and those that have begun end first.
    const failed = new AbortController();
    const halted = subjects.length > 1 ? AbortSignal.any([call.halted, failed.signal]) : call.halted;
    const settled = await Promise.allSettled(
      subjects.map(async (subject) => {
        const result = await this.#pastFailure(course, subject, { ...call, halted });
        if (result.status === 'failed') failed.abort();
        return result;
      }),
    );
    return combine(settled.map((one) => (one.status === 'fulfilled' ? one.value : rethrow(one.reason))));
  }

  /**
   * Goes back to the attempts that an earlier process left running, ahead of anything else on their hosts.
   * When `signal` aborts, those that still run are ended; those that had finished count.
   */
  async pickUp(courseOf: (record: InvocationRecord) => Course, signal: AbortSignal): Promise<void> {
    const running = this.outcomes.filter(({ status }) => status === 'running');
    await Promise.all(
      running.map(async (record) => {
        if (!this.#pickedUp.has(record)) this.#resume(courseOf(record), record, signal.aborted);
        await this.#awaitPickUp(record, signal);
      }),
    );
  }

  /** Counts an attempt that failed, or whose outcome is unknown, as done. */
  skip(course: Course, record: InvocationRecord): void {
    const { instance, operation } = course.subject(record.instance, record);
    record.status = 'skipped';
    this.#context.ledger.save(record, course.transitions.succeed(instance, operation.role));
  }

  #resume(course: Course, record: InvocationRecord, aborted: boolean): void {
    const abort = new AbortController();
    if (aborted) abort.abort();
    const subject = course.subject(record.instance, record);
    const start = { context: this.#context, course, subject, record, resumed: true, signal: abort.signal };
    this.#pickedUp.set(record, { abort, ended: this.#turns.take(this.#hostKey(subject), () => runAttempt(start)) });
  }

  async #pastFailure(course: Course, subject: Subject, call: Call): Promise<CallResult> {
    if (this.#policy === 'go-on' && this.#mustStay(subject)) return { status: 'done', outputs: {} };
    const result = await this.#perform(course, subject, call);
    if (result.status !== 'failed') return result;
    const { instance, operation } = subject;
    // Stopping what has died already often fails, and must not stand in the way of its repair.
    const harmless = operation.role === 'stop' && isNode(instance) && instance.drift && result.failure.catchable;
    if (this.#policy === 'halt' && !harmless) return result;
    const record = this.#latest.get(attemptKey(call.key, instance.id));
    // A host that could not be made has a record of its own.
    if (!record) return { status: 'done', outputs: {} };
    if (!harmless) record.passed = true;
    if (harmless || this.#policy === 'force') this.skip(course, record);
    else this.#context.ledger.save(record, []);
    return { status: 'done', outputs: {} };
  }

  /** Taking away the host would take away the only way to remove what failed on it. */
  #mustStay({ instance, operation }: Subject): boolean {
    if (!isNode(instance) || !looksBack(operation.role)) return false;
    this.#guests ??= groupBy(this.#context.working.nodes.values(), ({ host }) => host);
    const above = [...(this.#guests.get(instance.id) ?? [])];
    for (const guest of above) above.push(...(this.#guests.get(guest.id) ?? []));
    return above.some(
      (guest) => exists(guest) && guest.failure && hasWork(this.#context.working, guest, 'stop', 'delete'),
    );
  }

  /** Makes attempts until one settles the call. An outcome that is on record is never brought about again. */
  async #perform(course: Course, subject: Subject, call: Call): Promise<CallResult> {
    const key = attemptKey(call.key, subject.instance.id);
    for (let attempted = false; ; attempted = true) {
      const record = this.#latest.get(key);
      if (record) await this.#awaitPickUp(record, call.signal);
      if (record?.status === 'done' || record?.status === 'skipped') {
        return { status: 'done', outputs: { stdout: record.stdout ?? '', ...record.outputs } };
      }
      const stands = record !== undefined && !record.superseded && record.status !== 'cancelled';
      const delay = stands ? retryDelay(subject, record) : 0;
      if (stands && delay === undefined) return { status: 'failed', failure: failureOf(record) };
      const ending = AbortSignal.any([call.signal, call.halted]);
      if (delay) await sleep(delay, undefined, { signal: ending }).catch(() => undefined);
      if (ending.aborted || (attempted && record?.status === 'cancelled')) return { status: 'stopped' };

      const created = await this.#ensureMachine(course, subject, call);
      if (created && created.status !== 'done') return created;
      const attempt = stands ? record.attempt + 1 : 1;
      const skipped = await this.#turns.take(this.#hostKey(subject), async () => {
        if (this.#isMadeAlready(subject)) return true;
        if (!ending.aborted) await this.#attempt(course, subject, call, attempt);
        return false;
      });
      if (skipped) return { status: 'done', outputs: { stdout: '' } };
    }
  }

  async #awaitPickUp(record: InvocationRecord, signal: AbortSignal): Promise<void> {
    const pickedUp = this.#pickedUp.get(record);
    if (!pickedUp) return;
    if (signal.aborted) pickedUp.abort.abort();
    else signal.addEventListener('abort', () => pickedUp.abort.abort(), { once: true });
    await pickedUp.ended;
  }

  #attempt(course: Course, subject: Subject, call: Call, attempt: number): Promise<void> {
    const { instance, operation } = subject;
    const record: InvocationRecord = {
      number: ++this.#count,
      call: call.key,
      element: call.element,
      instance: instance.id,
      label: course.selectors.label(instance),
      interface: operation.interface,
      operation: operation.name,
      given: call.inputs,
      script: call.script,
      ...(call.writes.length > 0 && { writes: call.writes }),
      attempt,
      status: 'running',
      startedAt: new Date().toISOString(),
    };
    this.#latest.set(attemptKey(call.key, instance.id), record);
    return runAttempt({ context: this.#context, course, subject, record, resumed: false, signal: call.signal });
  }

  /** A drawn plan need not mention hosts: one that is not there yet is made when it is first needed. */
  #ensureMachine(course: Course, { instance, operation }: Subject, call: Call): Promise<CallResult> | undefined {
    const { working } = this.#context;
    const machine = machineOf(working, actorOf(working, instance, operation));
    const isOwnCreation = machine === instance && operation.role === 'create';
    if (!machine || isOwnCreation || stageOf(machine) > 0 || looksBack(operation.role)) return undefined;
    if (!exists(course.target.nodes.get(machine.id))) return undefined;
    let creating = this.#creating.get(machine.id);
    if (!creating) {
      const implicit = { ...call, key: 'host', inputs: {}, writes: [], script: undefined };
      creating = this.#perform(course, course.subject(machine.id, { operation: 'create' }), implicit);
      this.#creating.set(machine.id, creating);
    }
    return creating;
  }

  #isMadeAlready({ instance, operation }: Subject): boolean {
    if (!isNode(instance) || operation.role !== 'create' || stageOf(instance) === 0) return false;
    return machineOf(this.#context.working, instance) === instance;
  }

  #hostKey({ instance, operation }: Subject): string {
    const { working } = this.#context;
    return hostKeyOf(working, actorOf(working, instance, operation));
  }
}

/** Milliseconds until the next automatic attempt, or undefined if there is none. */
function retryDelay(
  { operation: { retry } }: Subject,
  { status, attempt, endedAt = '' }: InvocationRecord,
): number | undefined {
  if (!retry || status !== 'failed' || attempt > retry.retries) return undefined;
  const due = Date.parse(endedAt) + 1000 * retry.delaySeconds * retry.backoff ** (attempt - 1);
  return Math.min(Math.max(0, due - Date.now()), LONGEST_TIMER);
}

export function failureOf({ number, failure, status, element, label, operation, host }: InvocationRecord): Failure {
  const { code = 'operation-failed', message = '', lastLines = [] } = failure ?? {};
  const outcome = status === 'running' ? 'pending' : status === 'unknown' ? status : undefined;
  const verb = outcome ? { pending: 'is out of reach', unknown: 'has an unknown outcome' }[outcome] : 'failed';
  const lines = [
    `${label}.${operation} ${verb}${host ? ` on ${host}` : ''}: ${message}`,
    ...lastLines.map((line) => `  | ${line}`),
  ];
  return { code, message: lines.join('\n'), element, catchable: !outcome, invocation: number, outcome };
}

function rethrow(error: unknown): never {
  throw error;
}

/** Several instances give each output as a list. */
function combine(results: CallResult[]): CallResult {
  const failures = results.filter((result) => result.status === 'failed');
  const unfinished = failures.find(({ failure }) => !failure.catchable) ?? failures[0];
  const first = unfinished ?? results.find(({ status }) => status === 'stopped');
  if (first) return first;
  const all = results.flatMap((result): Values[] => (result.status === 'done' ? [result.outputs] : []));
  if (all.length === 1) return { status: 'done', outputs: all[0] ?? {} };
  const names = new Set(all.flatMap((outputs) => Object.keys(outputs)));
  return {
    status: 'done',
    outputs: Object.fromEntries([...names].map((name) => [name, all.map((one) => own(one, name) ?? null)])),
  };
}
