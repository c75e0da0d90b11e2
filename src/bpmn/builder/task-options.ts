import type { OperationRef } from '../../planning/step-graph.js';
import type { Value } from '../../tosca/value.js';
import { stripFeel } from '../feel.js';
import { formatRef } from '../operation-ref.js';
import { extensionElements, mappingElements } from '../write/data.js';
import type { FlowNode } from '../write/flow.js';
import type { XmlElement } from '../write/xml.js';

/** A value that is computed when the plan runs. */
export class Feel {
  constructor(readonly expression: string) {}
}

/** Marks an input as FEEL. Any other text is passed on as it is. */
export function feel(expression: string): Feel {
  return new Feel(stripFeel(expression));
}

export interface TaskOptions {
  /** The text in the diagram. */
  label?: string;
  inputs?: Record<string, Value | Feel>;
  /** The variables to set, each from FEEL over the task's outputs: `{ backup: 'file' }`. */
  outputs?: Record<string, string>;
}

export interface NodeTaskOptions extends TaskOptions {
  /** Selects one instance of the node. Without it, all are meant. */
  instance?: number | string | Feel;
  /** Each `Node.attribute` receives the output of the attribute's name. */
  writes?: string[];
}

export interface OperationOptions extends NodeTaskOptions {
  /** Needed only if several interfaces have an operation of that name. */
  interface?: string;
}

export type NewNode = Omit<FlowNode, 'id'>;

export function refOf(target: string, operation: string, options: OperationOptions): OperationRef {
  const { instance } = options;
  const fixed = instance instanceof Feel ? undefined : instance?.toString();
  return { target, instance: fixed, interface: options.interface, operation };
}

export function serviceTask(target: string, operation: string, options: OperationOptions): NewNode {
  const { label = `${operation} ${target}`, instance } = options;
  return {
    tag: 'serviceTask',
    name: label,
    attributes: { implementation: formatRef(refOf(target, operation, options)) },
    children: mappingsOf(options, instance instanceof Feel ? instance : undefined),
  };
}

export function mappingsOf(
  { inputs, outputs = {} }: TaskOptions,
  instance?: NodeTaskOptions['instance'],
): XmlElement[] {
  const given = Object.entries({ ...inputs, ...(instance !== undefined && { instance }) });
  const inputMappings = given.map(([name, value]) => ({
    name,
    from: value instanceof Feel ? { feel: value.expression } : { value },
  }));
  const outputMappings = Object.entries(outputs).map(([name, text]) => ({ name, from: { feel: stripFeel(text) } }));
  return extensionElements([...mappingElements('input', inputMappings), ...mappingElements('output', outputMappings)]);
}
