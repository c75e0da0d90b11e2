import { suggestion } from '../../tosca/diagnostics.js';
import type { NodeTemplate } from '../../tosca/topology.js';
import { type Catalog, isNode } from '../catalog.js';
import { childOf, describe, labelOf, listOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { ModelLink } from '../plan.js';
import type { BindingContext } from './binding-context.js';
import { MAX_LABEL_LENGTH, splits } from './operations.js';

/** What every node has at run time, whatever its type declares. */
const BUILT_IN_ATTRIBUTES = ['id', 'index', 'instance', 'instances', 'state'];

export function attributesOf(node: NodeTemplate): string[] {
  const own = (fields: NodeTemplate['capabilities'][number] | NodeTemplate) =>
    Object.keys({ ...fields.properties, ...fields.attributes });
  return [
    ...own(node),
    ...node.capabilities.flatMap((capability) => own(capability).map((name) => `${capability.name}.${name}`)),
    ...BUILT_IN_ATTRIBUTES,
  ];
}

export function unknownAttribute(node: NodeTemplate, attribute: string): string | undefined {
  const known = attributesOf(node);
  if (known.includes(attribute)) return undefined;
  return `"${node.name}" has no attribute "${attribute}".${suggestion(attribute, known)}`;
}

export function nodeNamed(name: string, catalog: Catalog): NodeTemplate | undefined {
  const template = catalog.lookUp(name);
  return template && isNode(template) ? template : undefined;
}

function isDataObject(element: BpmnElement | undefined): element is BpmnElement {
  return element?.$type === 'bpmn:DataObjectReference' || element?.$type === 'bpmn:DataObject';
}

export function dataNameOf(data: BpmnElement): string {
  return labelOf(data) || labelOf(childOf(data, 'dataObjectRef') ?? data);
}

/** The data object that a multi-instance activity takes its items from, directly or through one of its inputs. */
export function loopDataOf(activity: BpmnElement): BpmnElement | undefined {
  const input = childOf(activity.loopCharacteristics, 'loopDataInputRef');
  const feed = input && listOf(activity, 'dataInputAssociations').find(({ targetRef }) => targetRef === input);
  return listOf(feed, 'sourceRef')[0] ?? input;
}

/** The data objects whose arrows lead into and out of an element. */
export function dataObjectsOf(element: BpmnElement): { read: BpmnElement[]; written: BpmnElement[] } {
  const items = loopDataOf(element);
  const sources = listOf(element, 'dataInputAssociations').flatMap((association) => listOf(association, 'sourceRef'));
  const targets = listOf(element, 'dataOutputAssociations').map(({ targetRef }) => targetRef);
  return {
    read: sources.filter((data) => isDataObject(data) && data !== items),
    written: targets.filter(isDataObject),
  };
}

/** Reads the name `Node` or `Node.attribute`. Either part may hold dots. */
export function modelLink(data: BpmnElement, catalog: Catalog): ModelLink | { code: string; problem: string } {
  const name = dataNameOf(data);
  const whole = nodeNamed(name, catalog);
  if (whole) return { node: whole.name };
  const readings = splits(name.slice(0, MAX_LABEL_LENGTH), '.');
  let problem: string | undefined;
  for (const [nodeName, attribute] of readings) {
    const node = nodeNamed(nodeName, catalog);
    if (!node) continue;
    problem = unknownAttribute(node, attribute);
    if (problem === undefined) return { node: node.name, attribute };
  }
  if (problem !== undefined) return { code: 'unknown-attribute', problem };
  const unknown = catalog.unknownNode(readings[0]?.[0] ?? name);
  return { code: 'unknown-node', problem: `${unknown} Name it "Node" or "Node.attribute".` };
}

export function bindDataObjects(objects: BpmnElement[], { file, catalog }: BindingContext): ModelLink[] {
  return objects.flatMap((data) => {
    const link = modelLink(data, catalog);
    if (!('problem' in link)) return [link];
    file.error(link.code, `The ${describe(data)} names nothing in the model. ${link.problem}`, data);
    return [];
  });
}
