import type { ValueType } from '../../tosca/topology.js';
import { asText, type Value } from '../../tosca/value.js';
import { stripFeel } from '../feel.js';
import { extensionElements, mappingElements } from '../write/data.js';
import { writeDocument } from '../write/document.js';
import type { XmlElement } from '../write/xml.js';
import { Draft, Path } from './draft.js';
import { type Body, extend } from './steps.js';

export interface PlanInput {
  type?: ValueType['base'];
  default?: Value;
  /** True unless there is a default. */
  required?: boolean;
  description?: string;
}

export interface PlanHead {
  name: string;
  inputs?: Record<string, PlanInput>;
  /** FEEL over the plan's variables, evaluated when it ends. */
  outputs?: Record<string, string>;
}

/** The BPMN, with its diagram, of a plan that is written as code. */
export function buildPlan({ name, ...parameters }: PlanHead, body: Body): string {
  const draft = new Draft();
  const path = Path.begin(draft);
  extend(path, body);
  const children = parameterElements(parameters);
  return writeDocument({ name, flow: path.end(), children, siblings: draft.errorElements }, draft.ids);
}

export function parameterElements({ inputs = {}, outputs = {} }: Omit<PlanHead, 'name'>): XmlElement[] {
  return extensionElements([
    ...Object.entries(inputs).map(([input, declared]) => ({
      tag: 'tosca:input',
      attributes: {
        name: input,
        ...declared,
        default: declared.default === undefined ? undefined : asText(declared.default),
      },
    })),
    ...mappingElements(
      'output',
      Object.entries(outputs).map(([output, text]) => ({ name: output, from: { feel: stripFeel(text) } })),
    ),
  ]);
}
