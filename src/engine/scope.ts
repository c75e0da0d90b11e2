import type { Step } from './agenda.js';
import { undoAll } from './compensation.js';
import type { ElementEvent, Failure } from './contract.js';
import { errorEventFor, isListenedFor, listen, race } from './events.js';
import { mapOutputs, variablesInside } from './expressions.js';
import { type Container, describe, type EventSubProcess, type Flow, type FlowNode } from './graph.js';
import type { Job } from './job.js';
import { isJoin, Join } from './join.js';
import { passThrough } from './passage.js';
import type { Place, ProcessInstance, Surroundings, Undo } from './place.js';
import { PlanError } from './plan-error.js';
import type { Variables } from './variables.js';

interface ScopeOptions {
  process: ProcessInstance;
  container: Container;
  variables: Variables;
  /** The job that it runs under. */
  parent: Job;
  host?: Scope;
  done: Step;
  /** For a transaction: follows the compensation that a cancel event began. */
  cancelled?: Step;
}

/** One execution of a process or sub-process: where its tokens are. It is complete when none is left. */
export class Scope implements Surroundings {
  readonly undos: Undo[] = [];
  readonly host: Scope | undefined;
  readonly #options: ScopeOptions;
  readonly #job: Job;
  /** All that an interrupting event sub-process, a terminate event or a cancel event ends. */
  readonly #flow: Job;
  /** Counts tokens on their way to a node, in it, and waiting at it. */
  readonly #tokens = new Map<FlowNode, number>();
  readonly #joins = new Map<FlowNode, Join>();
  readonly #inclusiveJoins = new Set<Join>();
  #willCheck = false;

  constructor(options: ScopeOptions) {
    this.#options = options;
    this.host = options.host;
    this.#job = options.parent.child();
    this.#flow = this.#job.child();
    this.#flow.onEnd(() => this.#joins.forEach((join) => this.#forget(join)));
  }

  /** Begins at the given start event, whose trigger has occurred, or else at the container's own. */
  start(from?: FlowNode): void {
    const { starts, eventSubProcesses } = this.#options.container;
    this.#flow.next(() => {
      for (const handler of eventSubProcesses) this.#listenFor(handler);
      this.#flow.catches = (failure) => {
        const start = errorEventFor(
          failure,
          eventSubProcesses.map((handler) => handler.start),
        );
        const handler = eventSubProcesses.find((one) => one.start === start);
        return handler && (() => this.#handle(handler, failure));
      };
      const immediate = from ? [from] : starts.filter((node) => node.type !== 'StartEvent' || !node.trigger);
      for (const node of immediate) this.#send(node);
      if (immediate.length === 0) race(this.#placeIn(this.#flow), starts, (node) => this.#send(node));
    });
  }

  terminate(): void {
    this.#complete(this.#options.done);
  }

  cancelTransaction(): void {
    const { cancelled } = this.#options;
    if (!cancelled) throw new PlanError('unsupported-element', 'A cancel event can only end a transaction.');
    this.#flow.end();
    undoAll(this.undos, this.#job, () => this.#complete(cancelled));
  }

  runHandler(node: FlowNode, parent: Job, variables: Variables, done: Step): void {
    this.#execute({ ...this.#placeIn(parent.child()), node, variables }, false, done);
  }

  runInside(place: Place, container: Container, done: Step): void {
    const { process, node, job, variables } = place;
    const cancelled = node.type === 'Transaction' ? () => leaveCancelled(place) : undefined;
    let completed = false;
    const inner = new Scope({
      process,
      container,
      variables,
      parent: job,
      cancelled,
      done: () => {
        completed = true;
        done();
      },
    });
    // What an interrupted sub-process had completed can still be compensated. A called plan undoes only itself.
    if (node.body) {
      job.onEnd(() => {
        if (inner.undos.length === 0 || (completed && node.handler)) return;
        this.undos.push({ activity: node, run: (under, undone) => undoAll(inner.undos, under, undone) });
      });
    }
    inner.start();
  }

  #placeIn(job: Job): Omit<Place, 'node'> {
    const { process, variables } = this.#options;
    return { process, variables, scope: this, job };
  }

  #report(element: string, state: ElementEvent['state']): void {
    const { run, planName } = this.#options.process;
    run.report({ element, plan: planName, state });
  }

  #count(node: FlowNode, change: number): void {
    const count = (this.#tokens.get(node) ?? 0) + change;
    if (count > 0) this.#tokens.set(node, count);
    else this.#tokens.delete(node);
    if (this.#tokens.size === 0) this.#complete(this.#options.done);
    else this.#checkJoinsAtRest();
  }

  #complete(then: Step): void {
    this.#job.end();
    this.#options.parent.next(then);
  }

  #send(node: FlowNode, happened = false): void {
    this.#count(node, 1);
    this.#flow.next(() => this.#enter(node, happened));
  }

  #follow(flow: Flow): void {
    const { source, target } = flow;
    this.#report(flow.id, 'done');
    if (!isJoin(target)) return this.#send(target, source.type === 'EventBasedGateway');
    const join = this.#joins.get(target) ?? this.#newJoin(target);
    join.add(flow);
    this.#count(target, 1);
    if (join.isFull) this.#fire(join);
  }

  #newJoin(node: FlowNode): Join {
    const join = new Join(node);
    this.#joins.set(node, join);
    if (node.type === 'InclusiveGateway') this.#inclusiveJoins.add(join);
    this.#options.process.run.waitingJoins.add(join);
    this.#report(node.id, 'active');
    return join;
  }

  #fire(join: Join): void {
    this.#send(join.node);
    this.#count(join.node, -join.consume());
    if (join.isEmpty) this.#forget(join);
  }

  #forget(join: Join): void {
    this.#joins.delete(join.node);
    this.#inclusiveJoins.delete(join);
    this.#options.process.run.waitingJoins.delete(join);
    if (!join.isEmpty) this.#report(join.node.id, 'inactive');
  }

  #checkJoinsAtRest(): void {
    if (this.#willCheck || this.#inclusiveJoins.size === 0) return;
    this.#willCheck = true;
    this.#flow.atRest(() => {
      this.#willCheck = false;
      for (const join of this.#inclusiveJoins) {
        if (!join.waitsForAny(this.#tokens.keys())) return this.#fire(join);
      }
    });
  }

  #enter(node: FlowNode, happened: boolean): void {
    const job = this.#flow.child();
    const escape = (boundary: FlowNode): void => {
      this.#send(boundary, true);
      if (!boundary.interrupts && isListenedFor(boundary)) return;
      job.end();
      this.#count(node, -1);
    };
    const ending: Place['ending'] = { state: 'inactive' };
    const place = { ...this.#placeIn(job), node, escape, ending };
    job.catches = (failure) => {
      const boundary = errorEventFor(failure, node.boundaries);
      return (
        boundary &&
        (() => {
          ending.state = 'failed';
          escape(boundary);
          this.#setError(failure);
        })
      );
    };
    for (const boundary of node.boundaries.filter(isListenedFor)) {
      listen({ ...place, node: boundary }, true, () => escape(boundary));
    }
    this.#execute(place, happened, (flows) => {
      for (const flow of flows) this.#follow(flow);
      if (node.link) this.#send(node.link, true);
      this.#count(node, -1);
    });
  }

  #execute(place: Place, happened: boolean, left: (flows: Flow[]) => void): void {
    const ending = this.#reportLife(place);
    passThrough(place, happened, (flows) => {
      ending.state = 'done';
      place.job.end();
      left(flows);
    });
  }

  #reportLife({ node, job, ending = { state: 'inactive' } }: Place): NonNullable<Place['ending']> {
    this.#report(node.id, 'active');
    job.onEnd(() => this.#report(node.id, ending.state));
    return ending;
  }

  #setError({ code, message }: Failure): void {
    this.#options.variables.set('error', { code, message });
  }

  #listenFor(handler: EventSubProcess): void {
    if (!isListenedFor(handler.start)) return;
    listen({ ...this.#placeIn(this.#flow), node: handler.start }, true, () => this.#handle(handler));
  }

  #handle(handler: EventSubProcess, failure?: Failure): void {
    if (!failure && !handler.start.interrupts) {
      this.#count(handler.node, 1);
      return this.#runEventSubProcess(handler, this.#flow, () => this.#count(handler.node, -1));
    }
    this.#flow.end();
    if (failure) this.#setError(failure);
    this.#runEventSubProcess(handler, this.#job, () => this.terminate());
  }

  #runEventSubProcess({ node, body, start }: EventSubProcess, parent: Job, then: Step): void {
    const job = parent.child();
    const place = { ...this.#placeIn(job), node };
    const variables = variablesInside(place);
    const ending = this.#reportLife(place);
    const done = (): void => {
      mapOutputs(place, variables);
      ending.state = 'done';
      job.end();
      then();
    };
    new Scope({ process: place.process, variables, container: body, parent: job, host: this, done }).start(start);
  }
}

function leaveCancelled({ node, escape }: Place): void {
  const boundary = node.boundaries.find(({ trigger }) => trigger?.kind === 'cancel');
  if (boundary && escape) return escape(boundary);
  const message = `The transaction ${describe(node)} was cancelled and compensated, and has no cancel boundary event.`;
  throw new PlanError('transaction-cancelled', message, node.id);
}
