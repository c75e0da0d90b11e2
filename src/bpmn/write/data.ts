import { isMap, type Value } from '../../tosca/value.js';
import type { Mapping, PlanValue } from '../plan.js';
import { connect, type Flow, type FlowNode, type Ids } from './flow.js';
import type { XmlElement } from './xml.js';

export function extensionElements(children: XmlElement[]): XmlElement[] {
  return children.length > 0 ? [{ tag: 'extensionElements', children }] : [];
}

export function mappingElements(direction: 'input' | 'output', mappings: Mapping[]): XmlElement[] {
  return mappings.map(({ name, from }) => ({
    tag: `tosca:${direction}`,
    attributes: { name, value: valueText(from) },
  }));
}

/** Text stays as it is, unless it would be taken for an expression or XML cannot hold it. */
function valueText(from: PlanValue): string {
  if ('feel' in from) return `=${from.feel}`;
  const { value } = from;
  return typeof value === 'string' && !/^=|[^\P{Cc}\n\t]/u.test(value) ? value : `=${feelLiteral(value)}`;
}

export function feelLiteral(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(feelLiteral).join(', ')}]`;
  // feelin ignores an exponent, so every digit is written.
  if (typeof value === 'number')
    return value.toLocaleString('en', { useGrouping: false, maximumSignificantDigits: 21 });
  if (!isMap(value)) return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${feelLiteral(key)}: ${feelLiteral(item)}`);
  return `{${entries.join(', ')}}`;
}

/** FEEL that reads from the model, whatever characters the names hold. */
export function attributeFeel(node: string, attribute: string): string {
  return [node, attribute].reduce(
    (context, key) =>
      /^[a-z_][\w.-]*$/i.test(key) ? `${context}.${key}` : `get value(${context}, ${feelLiteral(key)})`,
    'nodes',
  );
}

/** Adds a data object named `Node.attribute`, which receives the task's output of the attribute's name. */
export function writeToModel(flow: Flow, ids: Ids, task: FlowNode, name: string): void {
  const attributes = { dataObjectRef: ids.from(`${name} data`) };
  const data: FlowNode = { id: ids.from(name), tag: 'dataObjectReference', name, attributes };
  flow.nodes.push(data);
  const { id, tag } = connect(flow, ids, task, data, { tag: 'dataOutputAssociation' });
  (task.children ??= []).push({ tag, attributes: { id }, children: [{ tag: 'targetRef', text: data.id }] });
}
