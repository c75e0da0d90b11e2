/** Small questions about the elements of a parsed plan. */
import type { BpmnElement } from './moddle.js';

/** The XML tag without its prefix, such as `serviceTask`. */
export function localName({ $type }: BpmnElement): string {
  const name = $type.slice($type.indexOf(':') + 1);
  return name.charAt(0).toLowerCase() + name.slice(1);
}

/** Such as `service task`. */
function kindOf(element: BpmnElement): string {
  return localName(element).replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

export function labelOf(element: BpmnElement): string {
  return (element.name ?? '').replace(/\s+/g, ' ').trim();
}

/** Such as `service task "start db" (Task_1)`, for a message. */
export function describe(element: BpmnElement): string {
  const label = labelOf(element);
  return label ? `${kindOf(element)} "${label}" (${element.id})` : `${kindOf(element)} "${element.id}"`;
}

/** `readPlan` gives every process and flow element an id. */
export function idOf(element: BpmnElement): string {
  return element.id as string;
}

/** An attribute, whether or not a descriptor knows it. Undefined if it is blank. */
export function textOf(element: BpmnElement | undefined, name: string): string | undefined {
  const value = element?.[name] ?? element?.$attrs?.[name];
  return (typeof value === 'string' && value.trim()) || undefined;
}

export function childOf(element: BpmnElement | undefined, property: string): BpmnElement | undefined {
  return element?.[property] as BpmnElement | undefined;
}

export function listOf(element: BpmnElement | undefined, property: string): BpmnElement[] {
  return (element?.[property] as BpmnElement[] | undefined) ?? [];
}

/** The extension elements reached by a path of types, such as `zeebe:ioMapping`, `zeebe:input`. */
export function extensions(element: BpmnElement | undefined, type: string, childType?: string): BpmnElement[] {
  const found = element?.extensionElements?.values?.filter(({ $type }) => $type === type) ?? [];
  if (childType === undefined) return found;
  return found.flatMap(({ $children = [] }) => $children.filter(({ $type }) => $type === childType));
}

/** Such as `error`, `timer` or `none`. */
export function triggerOf(event: BpmnElement): string {
  const [definition] = event.eventDefinitions ?? [];
  return definition ? localName(definition).replace('EventDefinition', '') : 'none';
}

/** What pairs a link, message or signal with its counterpart. */
export function triggerName(event: BpmnElement): string {
  const [definition = event] = event.eventDefinitions ?? [];
  const named = childOf(definition, 'messageRef') ?? childOf(definition, 'signalRef') ?? definition;
  return labelOf(named) || labelOf(event);
}

/** Whether an event or a compensation starts it, and no sequence flow. */
export function isHandler(element: BpmnElement): boolean {
  return element.triggeredByEvent === true || element.isForCompensation === true;
}
