import { messageOf } from '../tosca/diagnostics.js';
import { asText, type Values } from '../tosca/value.js';
import type { Step } from './agenda.js';
import { compensate } from './compensation.js';
import type { Failure } from './contract.js';
import { dataError, mapOutputs, valueOf } from './expressions.js';
import { describe, type FlowNode } from './graph.js';
import type { Place } from './place.js';
import { PlanError } from './plan-error.js';
import { parseSchedule } from './schedule.js';
import type { Listener } from './waits.js';

/** Whether the event comes from outside or from another branch, rather than from a failure or compensation. */
export function isListenedFor({ trigger }: FlowNode): boolean {
  return trigger?.kind === 'timer' || trigger?.kind === 'message' || trigger?.kind === 'signal';
}

/** Calls `happened` each time the node's event occurs, until the place's job ends. */
export function listen(place: Place, passive: boolean, happened: Step): void {
  const { kind, name } = place.node.trigger ?? { name: '' };
  if (kind === 'timer') return listenToTimer(place, passive, happened);
  if (kind !== 'message' && kind !== 'signal') throw unsupported(place.node);
  addListener(place, { kind, name, passive }, (variables) => {
    takeAnswer(place, variables);
    happened();
  });
}

/** Listens to all of `nodes`, until the first of them happens. */
export function race(place: Omit<Place, 'node'>, nodes: FlowNode[], won: (node: FlowNode) => void): void {
  const job = place.job.child();
  for (const node of nodes) {
    listen({ ...place, node, job }, false, () => {
      job.end();
      won(node);
    });
  }
}

export function awaitApproval(place: Place, done: Step): void {
  const { node, job } = place;
  addListener(
    { ...place, job: job.child() },
    { kind: 'approval', name: node.label ?? node.id, passive: false },
    (variables) => {
      if (variables.approved) {
        takeAnswer(place, variables);
        return done();
      }
      place.variables.assign(variables);
      raise(place, rejection(node));
    },
  );
}

export function rejection(node: FlowNode): Failure {
  return { code: 'rejected', message: `${describe(node)} was rejected.`, element: node.id, catchable: true };
}

/** The error event that catches a failure: one for its very code comes before one for any. */
export function errorEventFor(failure: Failure, events: FlowNode[]): FlowNode | undefined {
  const errors = events.filter(({ trigger }) => trigger?.kind === 'error');
  return errors.find(({ trigger }) => trigger?.code === failure.code) ?? errors.find(({ trigger }) => !trigger?.code);
}

export function throwEvent(place: Place, done: Step): void {
  const { node, scope, job } = place;
  const { kind, name, code } = node.trigger ?? { name: '' };
  // An end event may end its own scope, and so never see its token leave.
  if (place.ending && node.type === 'EndEvent' && kind !== 'compensate') place.ending.state = 'done';
  switch (kind) {
    case 'error': {
      const message = `The plan ended in the error event ${describe(node)}.`;
      return raise(place, { code: code ?? name, message, element: node.id, catchable: true });
    }
    case 'message':
    case 'signal':
      // Branches that started together with this one must get to their catch events first.
      return job.atRest(() => {
        for (const receiver of place.process.run.waits.receivers(name, [kind])) notify(receiver, {});
        done();
      });
    case 'compensate':
      return compensate(place, done);
    case 'terminate':
      return scope.terminate();
    case 'cancel':
      return scope.cancelTransaction();
    default:
      throw unsupported(node);
  }
}

export function notify(listener: Listener, variables: Values): void {
  listener.place.job.next(() => listener.fire(variables));
}

export function unsupported(node: FlowNode): PlanError {
  return new PlanError('unsupported-element', `${describe(node)} cannot run here. Validate the plan.`, node.id);
}

function raise({ job }: Place, failure: Failure): void {
  const takeOver = job.catcher(failure);
  if (!takeOver) throw new PlanError(failure.code, failure.message, failure.element);
  takeOver();
}

function takeAnswer(place: Place, variables: Values): void {
  place.variables.assign(variables);
  mapOutputs(place);
}

function addListener(place: Place, what: Omit<Listener, 'key' | 'place' | 'fire'>, fire: Listener['fire']): void {
  const { run } = place.process;
  run.waits.add({ ...what, key: run.keyFor(place.node), place, fire });
}

function listenToTimer(place: Place, passive: boolean, happened: Step): void {
  const { node, process } = place;
  const timer = process.plan.timers.get(node.id);
  if (!timer) throw unsupported(node);
  const text = asText(valueOf(place, timer.value)).trim();
  const checked = <T>(read: () => T): T => {
    try {
      return read();
    } catch (error) {
      throw dataError(place, `"${text}" is no ISO 8601 ${timer.kind} (${messageOf(error)}).`);
    }
  };
  const schedule = checked(() => parseSchedule(timer.kind, text));

  const arm = (left: number, previous?: number): void => {
    if (left < 1) return;
    const dueTime = () => checked(() => new Date(schedule.due(Date.now(), previous)).toISOString());
    const due = Date.parse(process.run.history.read(node.id, 'due', dueTime));
    const job = place.job.child();
    addListener({ ...place, job }, { kind: 'timer', name: node.label ?? node.id, due, passive }, () => {
      job.end();
      if (!node.interrupts) arm(left - 1, due);
      mapOutputs(place);
      happened();
    });
  };
  arm(node.interrupts ? 1 : schedule.times);
}
