import { own } from '../../tosca/value.js';
import { dataObjectsOf } from '../bind/data-objects.js';
import type { BoundProcess } from '../bind/processes.js';
import { needsBinding } from '../bind/tasks.js';
import { describe, listOf, localName, textOf, triggerOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';

const MAX_NESTING = 50;

const SUPPORTED = new Set([
  'task',
  'serviceTask',
  'sendTask',
  'scriptTask',
  'userTask',
  'manualTask',
  'receiveTask',
  'subProcess',
  'transaction',
  'callActivity',
  'exclusiveGateway',
  'parallelGateway',
  'inclusiveGateway',
  'eventBasedGateway',
  'sequenceFlow',
  'dataObject',
  'dataObjectReference',
]);

const TRIGGERS: Record<string, string[]> = {
  startEvent: ['none', 'message', 'signal', 'timer'],
  intermediateCatchEvent: ['message', 'signal', 'timer', 'link'],
  intermediateThrowEvent: ['none', 'message', 'signal', 'link', 'compensate'],
  boundaryEvent: ['error', 'message', 'signal', 'timer', 'compensate', 'cancel'],
  endEvent: ['none', 'error', 'message', 'signal', 'terminate', 'compensate', 'cancel'],
};
const EVENT_SUB_PROCESS_TRIGGERS = ['error', 'message', 'signal', 'timer'];

/** What would run code on Camunda's engine, and here would silently do nothing. */
const VENDOR_CODE = [
  'camunda:class',
  'camunda:delegateExpression',
  'camunda:expression',
  'camunda:connector',
  'camunda:executionListener',
  'camunda:taskListener',
  'zeebe:executionListeners',
  'zeebe:taskListeners',
];

/** Refuses, by name, whatever the engine does not run. */
export function checkSupport({ file, scopes, element: process }: BoundProcess): void {
  for (const element of [process, ...scopes.flatMap((scope) => scope.element.flowElements ?? [])]) {
    const problem = (element === process ? undefined : unsupported(element)) ?? vendorCode(element);
    if (problem) file.error('unsupported-element', `The ${describe(element)} ${problem}`, element);
  }
  for (const { element } of scopes) {
    let depth = 0;
    for (let inner = element; inner !== process && inner.$parent; inner = inner.$parent) depth += 1;
    if (depth === MAX_NESTING + 1) {
      file.error('too-deep', `Sub-processes are nested more than ${MAX_NESTING} deep. Use a call activity.`, element);
    }
  }
}

function unsupported(element: BpmnElement): string | undefined {
  const triggers = own(TRIGGERS, localName(element));
  if (!triggers && !SUPPORTED.has(localName(element))) return 'is of a kind that plans do not run. Replace it.';
  return (triggers && unsupportedTrigger(element, triggers)) ?? unsupportedFeature(element);
}

function unsupportedTrigger(event: BpmnElement, usual: string[]): string | undefined {
  if (listOf(event, 'eventDefinitionRef').length > 0) return 'refers to a shared event definition. Give it its own.';
  if ((event.eventDefinitions?.length ?? 0) > 1) return 'is a multiple event. Draw one event for each trigger.';
  let allowed = usual;
  if (event.$type === 'bpmn:StartEvent' && event.$parent?.$type !== 'bpmn:Process') {
    allowed = event.$parent?.triggeredByEvent ? EVENT_SUB_PROCESS_TRIGGERS : ['none'];
  }
  const trigger = triggerOf(event);
  if (allowed.includes(trigger)) return undefined;
  return `has the trigger "${trigger}", which plans do not run in this place. Choose from: ${allowed.join(', ')}.`;
}

function unsupportedFeature(element: BpmnElement): string | undefined {
  if (element.instantiate === true || element.eventGatewayType === 'Parallel') {
    return 'would start new runs, which plans cannot do. Use its plain form.';
  }
  if (Number(element.startQuantity ?? 1) > 1 || Number(element.completionQuantity ?? 1) > 1) {
    return 'has a start or completion quantity above 1. Use a parallel gateway.';
  }
  const language = textOf(element.conditionExpression, 'language');
  if (language && /script|groovy|python|ruby/i.test(language))
    return `has a condition in ${language}. Write it in FEEL.`;
  if (!element.dataInputAssociations && !element.dataOutputAssociations) return undefined;

  const associations = [...listOf(element, 'dataInputAssociations'), ...listOf(element, 'dataOutputAssociations')];
  if (associations.some((association) => association.transformation ?? association.assignment)) {
    return 'has a data association with an assignment or a transformation. Use an input or output mapping.';
  }
  const { read, written } = dataObjectsOf(element);
  if (needsBinding(element) || read.length + written.length === 0) return undefined;
  return 'cannot use a data object. Read "nodes.NAME.ATTRIBUTE" in a mapping, or attach the object to a task.';
}

function vendorCode(element: BpmnElement): string | undefined {
  for (const holder of [element, ...(element.eventDefinitions ?? [])]) {
    const present = [...Object.keys(holder.$attrs ?? {}), ...(holder.extensionElements?.values ?? []).map(typeOf)];
    const found = present.find((name) => VENDOR_CODE.includes(name));
    if (found) return `uses ${found}, which only Camunda's engine runs. Remove it, and name an operation in a task.`;
  }
  return undefined;
}

function typeOf({ $type }: BpmnElement): string {
  return $type;
}

/** A message flow between two processes that both run would have to carry a message, and none does. */
export function checkMessageFlows(processes: BoundProcess[]): void {
  const [main, second] = processes;
  if (!main || !second) return;
  const running = new Set<BpmnElement | undefined>(processes.flatMap(({ scopes }) => scopes.flatMap((s) => s.nodes)));
  for (const root of listOf(main.file.context.rootElement, 'rootElements')) {
    for (const flow of listOf(root, 'messageFlows')) {
      if (!running.has(flow.sourceRef) || !running.has(flow.targetRef)) continue;
      const problem = 'joins two running processes, which plans do not support. Draw one pool with lanes.';
      main.file.error('unsupported-element', `The ${describe(flow)} ${problem}`, flow);
    }
  }
}
