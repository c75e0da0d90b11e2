import { isListenedFor, race, throwEvent, unsupported } from './events.js';
import { dataError, holds, mapOutputs } from './expressions.js';
import { type Flow, type FlowNode, throwsEvent } from './graph.js';
import { repeat } from './loops.js';
import type { Place, Work } from './place.js';
import { completeActivity, performActivity } from './tasks.js';

const gateways = new Set(['ExclusiveGateway', 'InclusiveGateway', 'ParallelGateway']);

/**
 * Takes one token through a flow node, and gives the flows by which tokens leave it.
 * `happened` says that the node's event has been caught already, as by an event-based gateway before it.
 */
export function passThrough(place: Place, happened: boolean, left: (flows: Flow[]) => void): void {
  const { node, job, process } = place;
  const { run, plan } = process;
  const racing = node.type === 'EventBasedGateway';
  let winner: Flow | undefined;
  const raceTargets: Work = (_place, done) =>
    race(
      place,
      node.outgoing.map(({ target }) => target),
      (target) => {
        winner = node.outgoing.find((flow) => flow.target === target);
        done();
      },
    );
  const work = racing ? raceTargets : workOf(node, happened);

  run.loopGuard.visit(node, place.scope);
  if (mapsAtOnce(node)) mapOutputs(place);
  run.engine.pass({
    node,
    job,
    work: work && ((finish) => work(place, () => job.next(finish))),
    condition(flow) {
      if (racing) return () => flow === winner;
      const condition = plan.conditions.get(flow.id);
      return condition === undefined ? undefined : () => holds(place, condition);
    },
    left(flows) {
      if (flows.length > 0 || node.outgoing.length === 0) return left(flows);
      throw dataError(place, 'the condition of every outgoing flow is false. Add a default flow.', 'no-flow');
    },
  });
}

/** Activities, and events that wait, apply their mappings when they have a result. */
function mapsAtOnce(node: FlowNode): boolean {
  return node.type.endsWith('Gateway') || throwsEvent(node) || (node.type.endsWith('Event') && !isListenedFor(node));
}

function workOf(node: FlowNode, happened: boolean): Work | undefined {
  if (happened) return node.handler && completeActivity;
  if (gateways.has(node.type) || node.type === 'StartEvent') return undefined;
  if (!node.type.endsWith('Event')) return (place, done) => repeat(place, performActivity, done);
  if (!node.trigger || node.link) return undefined;
  if (throwsEvent(node)) return throwEvent;
  if (!isListenedFor(node)) throw unsupported(node);
  return (place, done) => race(place, [node], done);
}
