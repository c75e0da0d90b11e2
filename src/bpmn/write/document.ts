import { toscaDescriptor } from '../moddle.js';
import type { Flow, FlowNode, Ids, Link } from './flow.js';
import { type Layout, layOut } from './layout.js';
import type { Point } from './route.js';
import { type Attributes, serialize, type XmlElement } from './xml.js';

export interface Process {
  name: string;
  flow: Flow;
  attributes?: Attributes;
  /** Written before the flow. */
  children?: XmlElement[];
  /** What the process refers to beside itself, such as errors. */
  siblings?: XmlElement[];
}

export const namespaces = {
  xmlns: 'http://www.omg.org/spec/BPMN/20100524/MODEL',
  'xmlns:bpmndi': 'http://www.omg.org/spec/BPMN/20100524/DI',
  'xmlns:dc': 'http://www.omg.org/spec/DD/20100524/DC',
  'xmlns:di': 'http://www.omg.org/spec/DD/20100524/DI',
  'xmlns:xsi': 'http://www.w3.org/2001/XMLSchema-instance',
  'xmlns:tosca': toscaDescriptor.uri,
  'xmlns:topoplan': 'urn:topoplan',
};

/** Clear of a modeler's palette. */
const origin = { x: 120, y: 40 };

/** A whole BPMN file with its diagram. `ids` has to be the source of the flow's ids. */
export function writeDocument({ name, flow, attributes, children = [], siblings = [] }: Process, ids: Ids): string {
  const id = ids.from(name);
  const plane = planeOf(flow, id, ids);
  return serialize({
    tag: 'definitions',
    attributes: { ...namespaces, id: ids.from('definitions'), targetNamespace: toscaDescriptor.uri },
    children: [
      ...siblings,
      {
        tag: 'process',
        attributes: { id, name, isExecutable: true, ...attributes },
        children: [...children, ...flowElements(flow)],
      },
      { tag: 'bpmndi:BPMNDiagram', attributes: { id: ids.from('diagram') }, children: [plane] },
    ],
  });
}

export function planeOf(flow: Flow, process: string, ids: Ids): XmlElement {
  const attributes = { id: ids.from('plane'), bpmnElement: process };
  return { tag: 'bpmndi:BPMNPlane', attributes, children: diagramElements(layOut(flow), origin) };
}

export function expression(tag: string, feel: string): XmlElement {
  return { tag, attributes: { 'xsi:type': 'tFormalExpression' }, text: `=${feel}` };
}

/** In the order of the schema, which has associations last. */
function flowElements({ nodes, links }: Flow): XmlElement[] {
  const linkElements = (kind: Link['tag']): XmlElement[] => links.filter(({ tag }) => tag === kind).map(linkElement);
  const data = nodes.filter(({ tag }) => tag === 'dataObjectReference');
  return [
    ...nodes.map(nodeElement),
    ...data.map(({ name, attributes }) => ({ tag: 'dataObject', attributes: { id: attributes?.dataObjectRef, name } })),
    ...linkElements('sequenceFlow'),
    ...linkElements('association'),
  ];
}

function nodeElement({ tag, id, name, attributes, attachedTo, children = [], body }: FlowNode): XmlElement {
  return {
    tag,
    attributes: { id, name, attachedToRef: attachedTo?.id, ...attributes },
    children: body ? [...children, ...flowElements(body)] : children,
  };
}

function linkElement({ tag, id, name, from, to, condition }: Link): XmlElement {
  const associationDirection = tag === 'association' ? 'One' : undefined;
  return {
    tag,
    attributes: { id, name, sourceRef: from.id, targetRef: to.id, associationDirection },
    children: condition === undefined ? [] : [expression('conditionExpression', condition)],
  };
}

/** Their ids contain a hyphen, which no other id does. */
function* diagramElements({ boxes, edges, bodies }: Layout, corner: Point): Generator<XmlElement> {
  const moved = ({ x, y }: Point) => ({ x: x + corner.x, y: y + corner.y });
  for (const [node, box] of boxes) {
    const body = bodies.get(node);
    const isMarkerVisible = node.tag === 'exclusiveGateway' || undefined;
    yield {
      tag: 'bpmndi:BPMNShape',
      attributes: { id: `${node.id}-di`, bpmnElement: node.id, isExpanded: body && true, isMarkerVisible },
      children: [{ tag: 'dc:Bounds', attributes: { ...moved(box), width: box.width, height: box.height } }],
    };
    if (body) yield* diagramElements(body, moved(box));
  }
  for (const [{ id, name }, points] of edges) {
    const children: XmlElement[] = points.map((point) => ({ tag: 'di:waypoint', attributes: moved(point) }));
    if (name) children.push(labelBefore(moved(points.at(-1)!), name));
    yield { tag: 'bpmndi:BPMNEdge', attributes: { id: `${id}-di`, bpmnElement: id }, children };
  }
}

/** Above the end of an edge, where the layout leaves room. The middle may be shared with other edges. */
function labelBefore({ x, y }: Point, text: string): XmlElement {
  const height = 14 * Math.ceil(text.length / 15);
  const bounds = { x: x - 100, y: y - height - 6, width: 90, height };
  return { tag: 'bpmndi:BPMNLabel', children: [{ tag: 'dc:Bounds', attributes: bounds }] };
}
