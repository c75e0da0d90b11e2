import type { BoundProcess } from '../bind/processes.js';
import { childOf, describe, idOf, isHandler, triggerName, triggerOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import { isLink, type Scope } from '../scope.js';

type Refuse = (code: string, element: BpmnElement, problem: string) => void;

/** Checks that the elements of a scope are wired as BPMN requires. */
export function checkStructure(scope: Scope, { file, plan }: BoundProcess): void {
  const refuse: Refuse = (code, element, problem) => file.error(code, `The ${describe(element)} ${problem}`, element);
  for (const flow of scope.looseFlows) {
    refuse('bad-flow', flow, 'does not join two elements of its own process or sub-process. Reconnect it.');
  }
  checkStarts(scope, refuse);
  const handlers = compensationHandlers(scope, file.context.rootElement);
  for (const node of scope.nodes) {
    const problem = misconnection(node, scope) ?? eventProblem(node, scope, handlers);
    if (problem) refuse('bad-flow', node, problem);
    checkConditions(node, scope, plan.conditions, refuse);
  }
  checkReach(scope, handlers, refuse);
}

function checkStarts({ element, nodes, starts }: Scope, refuse: Refuse): void {
  const [first, ...others] = starts.filter(({ $type }) => $type === 'bpmn:StartEvent');
  if (nodes.length === 0) {
    refuse('empty-sub-process', element, 'is empty. Draw its content, or make it a task.');
  } else if (starts.length === 0 || (!first && element.triggeredByEvent)) {
    refuse('no-start', element, 'has no start event. Add one.');
  }
  for (const other of others) {
    refuse('several-starts', other, 'is a second start event. Keep one, and put a gateway after it.');
  }
}

function misconnection(node: BpmnElement, scope: Scope): string | undefined {
  const incoming = scope.incoming(node).length > 0;
  const outgoing = scope.outgoing(node).length > 0;
  const compensates = node.$type === 'bpmn:BoundaryEvent' && triggerOf(node) === 'compensate';
  const begins = ['bpmn:StartEvent', 'bpmn:BoundaryEvent'].includes(node.$type) || isLink(node, CATCH);
  const ends = node.$type === 'bpmn:EndEvent' || isLink(node, THROW) || compensates;
  if (incoming && (begins || isHandler(node))) return 'cannot have an incoming sequence flow. Remove it.';
  if (outgoing && (ends || isHandler(node))) return 'cannot have an outgoing sequence flow. Remove it.';
  if (!outgoing && node.$instanceOf('bpmn:Gateway')) return 'leads nowhere. Connect it, or make it an end event.';
  if (node.default && node.default.sourceRef !== node) return 'has a default flow that does not leave it.';
  if (node.$type !== 'bpmn:EventBasedGateway') return undefined;
  const wrong = scope.outgoing(node).find(({ targetRef }) => ![CATCH, 'bpmn:ReceiveTask'].includes(targetRef.$type));
  return wrong && `leads to the ${describe(wrong.targetRef)}. Only catch events and receive tasks may follow it.`;
}

const CATCH = 'bpmn:IntermediateCatchEvent';
const THROW = 'bpmn:IntermediateThrowEvent';

function eventProblem(node: BpmnElement, scope: Scope, handlers: Map<BpmnElement, BpmnElement>): string | undefined {
  const trigger = triggerOf(node);
  if (node.$type === 'bpmn:BoundaryEvent') {
    const host = node.attachedToRef;
    if (host?.$parent !== scope.element || !host.$instanceOf('bpmn:Activity')) {
      return 'is not attached to an activity beside it. Attach it to one.';
    }
    if (trigger === 'cancel' && host.$type !== 'bpmn:Transaction') return 'can only be attached to a transaction.';
    if (trigger === 'compensate' && !handlers.has(node)) {
      return 'has no handler. Join it by an association to an activity that is marked for compensation.';
    }
  } else if (trigger === 'cancel' && scope.element.$type !== 'bpmn:Transaction') {
    return 'can only end a transaction.';
  } else if (isLink(node, THROW) && scope.next(node).length !== 1) {
    return `needs exactly one event that catches the link "${triggerName(node)}" in its process or sub-process.`;
  }
  const compensated = childOf(node.eventDefinitions?.[0], 'activityRef');
  return compensated && !compensated.$instanceOf('bpmn:Activity') ? 'can only compensate an activity.' : undefined;
}

/** By boundary event. Modelers put the association in any scope around the two, or in the collaboration. */
function compensationHandlers(scope: Scope, definitions: BpmnElement): Map<BpmnElement, BpmnElement> {
  const handlers = new Map<BpmnElement, BpmnElement>();
  if (!scope.nodes.some(({ isForCompensation }) => isForCompensation)) return handlers;
  const holders = [...(definitions.rootElements ?? [])];
  for (let holder = scope.element; holder.$parent; holder = holder.$parent) holders.push(holder);
  for (const { sourceRef, targetRef } of holders.flatMap(({ artifacts = [] }) => artifacts)) {
    const isCompensation = sourceRef?.attachedToRef && triggerOf(sourceRef) === 'compensate';
    if (isCompensation && targetRef?.isForCompensation && targetRef.$parent === scope.element) {
      handlers.set(sourceRef, targetRef);
    }
  }
  return handlers;
}

function checkConditions(node: BpmnElement, scope: Scope, conditions: Map<string, string>, refuse: Refuse): void {
  const flows = scope.outgoing(node);
  if (node.$type === 'bpmn:ParallelGateway' || node.$type === 'bpmn:EventBasedGateway') {
    for (const flow of flows.filter((candidate) => conditions.has(idOf(candidate)))) {
      refuse('misplaced-condition', flow, `has a condition, which the ${describe(node)} would ignore. Remove it.`);
    }
  } else if (node.$type === 'bpmn:ExclusiveGateway') {
    // The first flow that holds is taken, and one without a condition always holds.
    const tried = flows.filter((flow) => flow !== node.default);
    const fallback = node.default ? undefined : tried.at(-1);
    for (const flow of tried.filter((candidate) => candidate !== fallback && !conditions.has(idOf(candidate)))) {
      refuse(
        'missing-condition',
        flow,
        `leaves the ${describe(node)} with no condition. Add one, or make it the default.`,
      );
    }
  }
}

function checkReach(scope: Scope, handlers: Map<BpmnElement, BpmnElement>, refuse: Refuse): void {
  const reached = new Set([...scope.starts, ...scope.nodes.filter(({ triggeredByEvent }) => triggeredByEvent)]);
  for (const element of reached) {
    for (const next of scope.next(element)) reached.add(next);
    const handler = handlers.get(element);
    if (handler) reached.add(handler);
  }
  for (const node of scope.nodes) {
    if (!reached.has(node)) refuse('unreachable', node, 'can never be reached. Connect or remove it.');
  }
}
