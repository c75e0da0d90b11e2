import type { BoundPlan } from '../bpmn/plan.js';
import type { Values } from '../tosca/value.js';
import { Agenda, type Step } from './agenda.js';
import { Calls } from './calls.js';
import type { ElementEvent, Failure } from './contract.js';
import type { Embedded } from './embedded.js';
import { notify } from './events.js';
import { mapped } from './expressions.js';
import { describe, type FlowNode, graphOf } from './graph.js';
import { type History, mismatch, type OutsideEvent } from './history.js';
import { Job } from './job.js';
import { LoopGuard } from './loop-guard.js';
import type { RunServices } from './place.js';
import { PlanError } from './plan-error.js';
import { Scope } from './scope.js';
import { Variables } from './variables.js';
import { Waits } from './waits.js';

export interface TokenOptions {
  engine: Embedded;
  history: History;
  readNode(name: string): Values | undefined;
  report(event: ElementEvent): void;
}

/**
 * The state of a plan, as a function of its inputs and its outside events: nothing here waits, or has a side effect.
 * After `begin` or `apply` has thrown, it must not be moved again.
 */
export class Tokens {
  readonly calls = new Calls();
  readonly waits = new Waits();
  /** Set once the plan has ended. */
  outputs: Values | undefined;
  readonly #run: RunServices;
  readonly #agenda = new Agenda();
  readonly #executions = new Map<number, number>();

  constructor(options: TokenOptions) {
    this.#run = {
      ...options,
      calls: this.calls,
      waits: this.waits,
      waitingJoins: new Set(),
      keyFor: (node) => this.#keyFor(node),
      loopGuard: new LoopGuard(),
    };
  }

  begin(plan: BoundPlan, inputs: Values): void {
    const container = graphOf(plan).processes.get(plan.processId);
    if (!container) throw new PlanError('no-process', `The plan has no process "${plan.processId}".`);
    const defaults = Object.fromEntries(plan.inputs.map((input) => [input.name, input.default ?? null]));
    const variables = new Variables({ ...defaults, ...inputs });
    const process = { run: this.#run, plan, depth: 0 };
    const done = (): void => {
      this.outputs = mapped({ process, variables, node: { id: plan.processId } }, plan.outputs);
      this.#run.engine.finish();
    };
    this.#move(() => new Scope({ process, container, variables, parent: new Job(this.#agenda), done }).start());
  }

  apply(event: OutsideEvent): void {
    this.#move(() => this.#deliver(event));
  }

  /** The failures of a run in which joins hold tokens that nothing can add to. */
  get stuckJoins(): Failure[] {
    const joins = new Map([...this.#run.waitingJoins].map((join) => [join.node, join]));
    return [...joins].map(([node, join]) => {
      const missing = join.missing();
      const sources = missing.slice(0, 5).map(describe).join(', ') + (missing.length > 5 ? ' and others' : '');
      const message = `The join ${describe(node)} waits for a token from ${sources}, which can no longer come.`;
      return { code: 'stuck-join', message, element: node.id, catchable: false };
    });
  }

  #move(first: Step): void {
    this.#run.loopGuard.reset();
    this.#agenda.push(first);
    this.#agenda.drain((step) => this.#run.history.attempt(step));
    this.calls.release();
  }

  #deliver(event: OutsideEvent): void {
    switch (event.kind) {
      case 'result':
      case 'error':
      case 'overtaken':
        return this.#settle(event);
      case 'timer':
      case 'approval': {
        const listener = this.waits.find(event.key);
        if (listener?.kind !== event.kind || listener.place.node.id !== event.element) {
          throw mismatch(`no ${event.kind} waits at "${event.element}"`);
        }
        return notify(listener, event.kind === 'timer' ? {} : { ...event.variables, approved: event.approved });
      }
      case 'message': {
        const receivers = this.waits.receivers(event.name);
        if (receivers.length === 0) throw mismatch(`nothing waits for "${event.name}"`);
        return receivers.forEach((receiver) => notify(receiver, event.variables));
      }
      default:
        throw mismatch(`it has an entry of the unknown kind "${(event as { kind: string }).kind}"`);
    }
  }

  #settle(event: Extract<OutsideEvent, { kind: 'result' | 'error' | 'overtaken' }>): void {
    const { key, element } = event;
    const call = this.calls.find(key);
    if (call?.request.element !== element) throw mismatch(`"${element}" is not running at its recorded end`);
    this.calls.close(call);
    if (call.overtaken) return;
    if (event.kind === 'overtaken') throw mismatch(`nothing interrupts "${element}"`);
    if (event.kind === 'result') return call.done(event.outputs);
    const takeOver = call.place.job.catcher({ code: event.code, message: event.message, element, catchable: true });
    if (!takeOver) throw mismatch(`nothing catches the error of "${element}"`);
    takeOver();
  }

  /** Counted per element, so a key does not depend on the order in which branches take their steps. */
  #keyFor({ ordinal }: FlowNode): string {
    const count = (this.#executions.get(ordinal) ?? 0) + 1;
    this.#executions.set(ordinal, count);
    return `${ordinal}.${count}`;
  }
}
