import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { refusal } from '../tosca/diagnostics.js';
import { Alarms } from './alarms.js';
import type { Call } from './calls.js';
import type { Answer, CallResult, ElementEvent, Execution, Failure, RunOutcome, RunRequest } from './contract.js';
import { Embedded } from './embedded.js';
import { rejection } from './events.js';
import { History, MISMATCH, type OutsideEvent } from './history.js';
import { idleOutcome } from './idle.js';
import { DataError, PlanError } from './plan-error.js';
import { Tokens } from './tokens.js';
import type { Listener } from './waits.js';

/** Runs a plan, or resumes it if the journal has entries. */
export function startRun(request: RunRequest): Execution {
  const started = Embedded.start().then((engine) => new Run(request, engine));
  return {
    outcome: started.then((run) => run.outcome),
    answer: async (answer) => (await started).answer(answer),
  };
}

/** Connects a plan's tokens to the world: operations, the clock, answers and the journal. */
class Run {
  readonly outcome: Promise<RunOutcome>;
  readonly #request: RunRequest;
  readonly #history: History;
  readonly #tokens: Tokens;
  readonly #alarms = new Alarms((timer) => this.#react(() => this.#ring(timer)));
  readonly #inFlight = new Set<Call>();
  readonly #halt = new AbortController();
  readonly #failures: Failure[] = [];
  /** Not the plan's fault, such as a lost store. */
  #crash: { error: unknown } | undefined;
  #replaying: boolean;
  #ended = false;
  #shownWaits = 0;
  #wake = (): void => {};

  constructor(request: RunRequest, engine: Embedded) {
    this.#request = request;
    this.#history = new History(request.journal);
    this.#replaying = request.journal.recorded.length > 0;
    this.#tokens = new Tokens({
      engine,
      history: this.#history,
      readNode: (name) => request.readNode(name),
      report: (event) => this.#report(event),
    });
    setMaxListeners(0, this.#halt.signal);
    this.outcome = this.#run();
  }

  answer(answer: Answer): void {
    if (this.#ended || this.#halted) throw refusal('not-waiting', 'The run has stopped, and takes no answer.');
    const { waits } = this.#tokens;
    if (answer.kind === 'message') {
      waits.assertReceives(answer.name);
      return this.#react(() => this.#deliver({ kind: 'message', name: answer.name, variables: answer.variables }));
    }
    const { key, place } = waits.approval(answer.task);
    const { approved, variables } = answer;
    this.#react(() => {
      const failure = rejection(place.node);
      if (!approved && !place.job.catcher(failure)) this.#fail(failure);
      else this.#deliver({ kind: 'approval', key, element: place.node.id, approved, variables });
    });
  }

  get #halted(): boolean {
    return this.#halt.signal.aborted;
  }

  async #run(): Promise<RunOutcome> {
    const { signal } = this.#request;
    const cancel = (): void => {
      this.#halt.abort();
      for (const { controller } of this.#inFlight) controller.abort(signal.reason);
      this.#react(() => {});
    };
    signal.addEventListener('abort', cancel);
    try {
      if (signal.aborted) cancel();
      else this.#react(() => this.#resume());
      return await this.#conclude();
    } finally {
      this.#ended = true;
      this.#alarms.setTo([]);
      signal.removeEventListener('abort', cancel);
    }
  }

  async #conclude(): Promise<RunOutcome> {
    for (;;) {
      // An answer that is on its way gets its turn before the run ends as waiting.
      if (this.#inFlight.size === 0) await setImmediate();
      if (this.#inFlight.size === 0) {
        if (this.#crash) throw this.#crash.error;
        if (this.#halted && this.#request.signal.aborted) return { status: 'cancelled' };
        if (this.#halted) return { status: 'failed', failures: this.#failures };
        const outcome = idleOutcome(this.#tokens);
        if (outcome?.status === 'failed') outcome.failures.forEach((failure) => this.#fail(failure));
        if (outcome) return outcome;
      }
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  #resume(): void {
    const { plan, inputs } = this.#request;
    const resumed = this.#replaying;
    try {
      this.#tokens.begin(plan, inputs);
      for (const event of this.#history.events) this.#tokens.apply(event);
      this.#history.assertAllRead();
    } finally {
      this.#replaying = false;
    }
    this.#history.commit();
    for (const { place, overtaken } of resumed ? this.#tokens.calls.open : []) {
      if (!overtaken) this.#report({ element: place.node.id, plan: place.process.planName, state: 'active' });
    }
    const now = Date.now();
    const overdue = this.#tokens.waits.all.filter(({ due }) => due !== undefined && due <= now);
    for (const timer of overdue.sort((a, b) => (a.due ?? 0) - (b.due ?? 0))) this.#ring(timer);
  }

  #ring({ key, place }: Listener): void {
    if (this.#tokens.waits.find(key)) this.#deliver({ kind: 'timer', key, element: place.node.id });
  }

  /** A halting run only records the event. The resumed run will deliver it. */
  #deliver(event: OutsideEvent): void {
    let keep = true;
    try {
      if (!this.#halted) this.#tokens.apply(event);
    } catch (error) {
      // An answer with unusable variables has had no effect yet. Forgetting it lets the user answer again.
      const isAnswer = event.kind === 'approval' || event.kind === 'message';
      keep = !(isAnswer && error instanceof DataError && !this.#tokens.calls.hasNewlyOvertaken);
      throw error;
    } finally {
      if (keep) this.#history.commit(event);
      else this.#history.discard();
    }
  }

  /** Makes a change, and then whatever follows from it outside. */
  #react(change: () => void): void {
    this.#guard(change);
    this.#guard(() => {
      const { calls, waits } = this.#tokens;
      calls.abortOvertaken();
      if (this.#halted) this.#alarms.setTo([]);
      else if (this.#shownWaits !== waits.version) {
        this.#shownWaits = waits.version;
        this.#alarms.setTo(waits.all);
        this.#request.onWaits?.(waits.list);
      }
      for (const call of calls.takeUnmade()) if (!this.#halted || this.#needsEnding(call)) void this.#make(call);
    });
    if (this.#inFlight.size === 0) this.#wake();
  }

  /** Even a halted run ends an overtaken call that an earlier process left running, if its journal can be trusted. */
  #needsEnding({ overtaken, request }: Call): boolean {
    if (!overtaken || this.#crash || this.#failures.some(({ code }) => code === MISMATCH)) return false;
    return !this.#history.hasEventFor(request.key);
  }

  #guard(step: () => void): void {
    try {
      step();
    } catch (error) {
      if (!(error instanceof PlanError)) return this.#abandon(error);
      const { code, message, element } = error;
      this.#guard(() => this.#fail({ code, message, element, catchable: false }));
    }
  }

  async #make(call: Call): Promise<void> {
    this.#inFlight.add(call);
    let settle: () => void;
    try {
      const { request, controller } = call;
      const result = await this.#request.invokeOperation({
        ...request,
        signal: controller.signal,
        halted: this.#halt.signal,
      });
      settle = () => this.#settle(call, result);
    } catch (error) {
      settle = () => this.#abandon(error);
    }
    this.#inFlight.delete(call);
    this.#react(settle);
  }

  #settle(call: Call, result: CallResult): void {
    const { key, element } = call.request;
    const { process, job } = call.place;
    if (result.status === 'failed' && !(result.failure.catchable && (call.overtaken || job.catcher(result.failure)))) {
      return this.#fail({ ...result.failure, element }, process.planName);
    }
    if (call.overtaken) return this.#deliver({ kind: 'overtaken', key, element });
    // A halted run moves no token, so nothing else will say how the task ended.
    const state = result.status === 'stopped' ? 'inactive' : result.status;
    if (this.#halted) this.#report({ element, plan: process.planName, state });
    if (result.status === 'done') {
      // Outputs that no mapping can read would only make the journal larger, and may be secrets.
      const outputs = process.plan.tasks.get(element)?.outputs.length ? result.outputs : {};
      return this.#deliver({ kind: 'result', key, element, outputs });
    }
    if (result.status === 'failed') {
      return this.#deliver({ kind: 'error', key, element, code: result.failure.code, message: result.failure.message });
    }
    if (this.#halted) return;
    const message = `The task "${element}" was stopped before it ended. Resume the run to try it again.`;
    this.#fail({ code: 'stopped', message, element, catchable: false }, process.planName);
  }

  #fail(failure: Failure, plan?: string): void {
    this.#failures.push(failure);
    this.#halt.abort();
    if (failure.element) this.#report({ element: failure.element, plan, state: 'failed' });
  }

  #abandon(error: unknown): void {
    this.#crash ??= { error };
    this.#halt.abort();
  }

  #report({ plan, ...event }: ElementEvent): void {
    if (!this.#replaying) this.#request.onElement?.(plan === undefined ? event : { ...event, plan });
  }
}
