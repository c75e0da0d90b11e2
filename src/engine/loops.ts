import type { MultiInstance, StandardLoop } from '../bpmn/plan.js';
import type { Value } from '../tosca/value.js';
import type { Step } from './agenda.js';
import { dataError, evaluate, holds } from './expressions.js';
import type { Place, Work } from './place.js';
import type { Variables } from './variables.js';

const MAX_INSTANCES = 10_000;

/** Does an activity's work as often as its loop marker says. `loopCounter` counts from 1. */
export function repeat(place: Place, work: Work, done: Step): void {
  const loop = place.process.plan.loops.get(place.node.id);
  if (!loop) work(place, done);
  else if (loop.kind === 'standard') repeatWhile(place, loop, work, done);
  else repeatForEach(place, loop, work, done);
}

function repeatWhile(place: Place, loop: StandardLoop, work: Work, done: Step): void {
  const { condition, testBefore, maximum = Infinity } = loop;
  const turn = (completed: number): void => {
    const tested = condition !== undefined && (testBefore || completed > 0);
    if (completed >= maximum || (tested && !holds(place, condition, { loopCounter: completed }))) return done();
    place.process.run.loopGuard.visit(place.node, place.job);
    runInstance(place, place.variables.with({ loopCounter: completed + 1 }), work, () => turn(completed + 1));
  };
  turn(0);
}

function repeatForEach(place: Place, loop: MultiInstance, work: Work, done: Step): void {
  const { sequential, elementVariable, completionCondition, output } = loop;
  const items = itemsOf(place, loop);
  const results: Value[] = items.map(() => null);
  const layers: Variables[] = [];
  const job = place.job.child();
  job.onEnd(() => layers.forEach((layer) => layer.publish()));
  let completed = 0;

  const finish = (): void => {
    job.end();
    if (output) place.variables.set(output.collection, results);
    done();
  };
  const start = (index: number): void => {
    const layer = sequential ? place.variables : place.variables.isolated();
    if (!sequential) layers.push(layer);
    const item = elementVariable && { [elementVariable]: items[index] ?? null };
    const variables = layer.with({ loopCounter: index + 1, ...item });
    runInstance({ ...place, job }, variables, work, () => {
      const site = { ...place, variables };
      if (output) results[index] = evaluate(site, output.element);
      completed++;
      const counts = countsOf(items.length, completed, sequential);
      if (completed === items.length || (completionCondition && holds(site, completionCondition, counts))) finish();
      else if (sequential) start(index + 1);
    });
  };
  if (items.length === 0) finish();
  else if (sequential) start(0);
  else items.forEach((_item, index) => start(index));
}

function runInstance(place: Place, variables: Variables, work: Work, done: Step): void {
  const job = place.job.child();
  job.next(() => {
    place.process.run.loopGuard.visit(place.node, job);
    work({ ...place, job, variables }, () => {
      job.end();
      done();
    });
  });
}

function itemsOf(place: Place, { collection, cardinality }: MultiInstance): Value[] {
  const value = evaluate(place, collection ?? cardinality ?? '');
  if (collection !== undefined && !Array.isArray(value)) throw dataError(place, `"${collection}" must give a list.`);
  const length = Array.isArray(value) && collection !== undefined ? value.length : value;
  if (typeof length !== 'number' || !Number.isInteger(length) || length < 0) {
    throw dataError(place, `"${cardinality}" must give a whole number from 0.`);
  }
  if (length > MAX_INSTANCES)
    throw dataError(place, `${length} instances are more than the limit of ${MAX_INSTANCES}.`);
  return Array.isArray(value) ? value : Array.from({ length }, (_item, index) => index + 1);
}

/** Under the standard's names, and under Camunda 7's. */
function countsOf(all: number, completed: number, sequential: boolean): Record<string, number> {
  const active = sequential ? 0 : all - completed;
  return {
    numberOfInstances: all,
    numberOfCompletedInstances: completed,
    numberOfActiveInstances: active,
    nrOfInstances: all,
    nrOfCompletedInstances: completed,
    nrOfActiveInstances: active,
  };
}
