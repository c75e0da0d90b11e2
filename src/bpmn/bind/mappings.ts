import { describe, extensions, textOf } from '../elements.js';
import { markedFeel, stripFeel } from '../feel.js';
import type { BpmnElement } from '../moddle.js';
import type { Mapping, PlanValue } from '../plan.js';
import type { PlanFile } from '../read.js';

export interface Mappings {
  inputs: Mapping[];
  outputs: Mapping[];
}

/** An element's mappings, in our own form and in those of Camunda 7 and 8. */
export function readMappings(element: BpmnElement, file: PlanFile): Mappings {
  if (!element.extensionElements && !element.eventDefinitions) return { inputs: [], outputs: [] };
  return {
    inputs: readDirection(element, 'in', file),
    outputs: [...readDirection(element, 'out', file), ...errorVariables(element)],
  };
}

export function readDirection(element: BpmnElement, direction: 'in' | 'out', file: PlanFile): Mapping[] {
  const mappings: Mapping[] = [];
  const add = (name: string | undefined, from: PlanValue | undefined) => {
    const subject = `An ${direction}put of the ${describe(element)}`;
    if (name === undefined) file.error('bad-mapping', `${subject} has no name. Name or remove it.`, element);
    else if (from) mappings.push({ name, from });
    else file.error('bad-mapping', `${subject}, "${name}", has no value. Give text or FEEL; no script runs.`, element);
  };
  for (const own of extensions(element, direction === 'in' ? 'tosca:Input' : 'tosca:Output')) {
    const name = textOf(own, 'name');
    const sameName = direction === 'out' && name !== undefined ? { feel: name } : undefined;
    add(name, typeof own.value === 'string' ? textOrFeel(own.value) : sameName);
  }
  for (const parameter of extensions(element, 'camunda:inputOutput', `camunda:${direction}putParameter`)) {
    add(textOf(parameter, 'name'), camundaValue(parameter));
  }
  for (const passed of extensions(element, `camunda:${direction}`)) {
    if (textOf(passed, 'variables') ?? textOf(passed, 'businessKey')) continue;
    const source = textOf(passed, 'source');
    const expression = textOf(passed, 'sourceExpression');
    add(textOf(passed, 'target'), source ? { feel: source } : expression ? interpolated(expression) : undefined);
  }
  for (const mapping of extensions(element, 'zeebe:ioMapping', `zeebe:${direction}put`)) {
    add(textOf(mapping, 'target'), textOrFeel(typeof mapping.source === 'string' ? mapping.source : ''));
  }
  return mappings;
}

function errorVariables({ eventDefinitions = [] }: BpmnElement): Mapping[] {
  return [
    ['camunda:errorCodeVariable', 'error.code'] as const,
    ['camunda:errorMessageVariable', 'error.message'] as const,
  ].flatMap(([attribute, feel]) => {
    const name = textOf(eventDefinitions[0], attribute);
    return name === undefined ? [] : [{ name, from: { feel } }];
  });
}

function textOrFeel(text: string): PlanValue {
  return text.startsWith('=') ? { feel: stripFeel(text) } : { value: text };
}

/** Undefined for a script in another language than FEEL. */
function camundaValue(holder: BpmnElement): PlanValue | undefined {
  const [content] = holder.$children ?? [];
  return content ? camundaStructure(content) : interpolated(holder.$body ?? '');
}

function camundaStructure(content: BpmnElement): PlanValue | undefined {
  if (content.$type === 'camunda:value') return camundaValue(content);
  if (content.$type === 'camunda:script') {
    const isFeel = textOf(content, 'scriptFormat')?.toLowerCase() === 'feel';
    return isFeel ? { feel: stripFeel(content.$body ?? '') } : undefined;
  }
  const isMap = content.$type === 'camunda:map';
  const parts: string[] = [];
  for (const item of content.$children ?? []) {
    const value = isMap ? camundaValue(item) : camundaStructure(item);
    if (!value) return undefined;
    parts.push(isMap ? `${JSON.stringify(textOf(item, 'key') ?? '')}: ${asFeel(value)}` : asFeel(value));
  }
  return { feel: isMap ? `{${parts.join(', ')}}` : `[${parts.join(', ')}]` };
}

function asFeel(from: PlanValue): string {
  return 'feel' in from ? `(${from.feel})` : JSON.stringify(from.value);
}

/** Camunda 7 text: one expression, or text with `${...}` in it. */
function interpolated(text: string): PlanValue {
  const whole = markedFeel(text);
  if (whole !== undefined && !whole.includes('${')) return { feel: whole };
  const parts = text.split(/\$\{([^{}]*)\}/);
  if (parts.length === 1) return { value: text };
  return { feel: parts.map((part, index) => (index % 2 ? `string(${part})` : JSON.stringify(part))).join(' + ') };
}
