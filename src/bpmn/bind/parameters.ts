import { convertText } from '../../tosca/convert.js';
import { messageOf, suggestion } from '../../tosca/diagnostics.js';
import type { Parameter, ValueType } from '../../tosca/topology.js';
import type { Value } from '../../tosca/value.js';
import { extensions, textOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { PlanFile } from '../read.js';

const TYPES: ValueType['base'][] = ['string', 'integer', 'float', 'boolean', 'list', 'map', 'any'];

/** The `tosca:input` elements of a process. One without a default is required, unless it says otherwise. */
export function readParameters(process: BpmnElement, file: PlanFile): Parameter[] {
  const parameters = new Map<string, Parameter>();
  const refuse = (message: string) => file.error('bad-input', message, process);
  for (const input of extensions(process, 'tosca:Input')) {
    const name = textOf(input, 'name');
    if (name === undefined) {
      refuse('An input of the plan has no name. Name or remove it.');
      continue;
    }
    const typeName = textOf(input, 'type') ?? 'any';
    const base = TYPES.find((known) => known === typeName.toLowerCase());
    if (!base) refuse(`The input "${name}" has the unknown type "${typeName}".${suggestion(typeName, TYPES)}`);
    if (parameters.has(name)) refuse(`The input "${name}" is declared twice. Remove one.`);
    if (input.value !== undefined) refuse(`The input "${name}" of the plan has a "value". Write "default".`);
    const type = { base: base ?? 'any' };
    const text: unknown = input.default;
    const fallback =
      typeof text === 'string' ? typed(text, type, `The default of "${name}"`, process, file) : undefined;
    const description = textOf(input, 'description');
    parameters.set(name, {
      name,
      type,
      required: text === undefined && textOf(input, 'required') !== 'false',
      ...(fallback !== undefined && { default: fallback }),
      ...(description !== undefined && { description }),
      at: file.at(process),
    });
  }
  return [...parameters.values()];
}

/** Converts text that a plan gives for a typed input, and reports it if it does not fit. */
export function typed(text: string, type: ValueType, subject: string, element: BpmnElement, file: PlanFile): Value {
  try {
    return convertText(text, type);
  } catch (error) {
    file.error('bad-value', `${subject} does not fit its type. ${messageOf(error)}`, element);
    return text;
  }
}
