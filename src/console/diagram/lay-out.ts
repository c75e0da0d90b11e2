/** Draws a plan that has no diagram, as a generated plan is drawn. */
import { namespaces, planeOf } from '../../bpmn/write/document.js';
import { type Flow, type FlowNode, Ids, type Link } from '../../bpmn/write/flow.js';
import type { XmlElement } from '../../bpmn/write/xml.js';

const NODE = /Event$|Gateway$|[tT]ask$|^(callActivity|subProcess|transaction|dataObjectReference|textAnnotation)$/;

function childrenOf(parent: Element, name?: string): Element[] {
  return [...parent.children].filter(
    ({ namespaceURI, localName }) => namespaceURI === namespaces.xmlns && localName === (name ?? localName),
  );
}

/** An element without an id is given one, as its shape has to name it. */
function idOf(element: Element, ids: Ids): string {
  element.id ||= ids.from(element.localName);
  return element.id;
}

function flowOf(scope: Element, ids: Ids): Flow {
  const elements = childrenOf(scope).filter(({ localName }) => NODE.test(localName));
  const nodes = new Map<string | null | undefined, FlowNode>();
  for (const element of elements) {
    const node = { id: idOf(element, ids), tag: element.localName, name: element.getAttribute('name') ?? undefined };
    const body = flowOf(element, ids);
    nodes.set(node.id, body.nodes.length > 0 ? { ...node, body } : node);
  }
  for (const element of elements) nodes.get(element.id)!.attachedTo = nodes.get(element.getAttribute('attachedToRef'));

  const links: Link[] = [];
  const link = (element: Element, tag: Link['tag'], source?: string | null, target?: string | null): void => {
    const [from, to] = [nodes.get(source), nodes.get(target)];
    const name = element.getAttribute('name') ?? undefined;
    if (from && to && !to.attachedTo) links.push({ id: idOf(element, ids), tag, from, to, name });
  };
  for (const tag of ['sequenceFlow', 'association'] as const) {
    for (const one of childrenOf(scope, tag))
      link(one, tag, one.getAttribute('sourceRef'), one.getAttribute('targetRef'));
  }
  const named = (one: Element, end: string) => childrenOf(one, end)[0]?.textContent?.trim();
  for (const task of elements) {
    for (const one of childrenOf(task, 'dataInputAssociation'))
      link(one, 'association', named(one, 'sourceRef'), task.id);
    for (const one of childrenOf(task, 'dataOutputAssociation'))
      link(one, 'association', task.id, named(one, 'targetRef'));
  }
  // The layout walks from the first node, and takes a flow back to one that it has passed for a loop.
  const isStart = ({ tag }: FlowNode): number => Number(tag === 'startEvent');
  return { nodes: [...nodes.values()].sort((one, other) => isStart(other) - isStart(one)), links };
}

function toElement(plan: Document, { tag, attributes = {}, children = [] }: XmlElement): Element {
  const element = plan.createElementNS(namespaces[`xmlns:${tag.split(':')[0]}` as keyof typeof namespaces], tag);
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined) element.setAttribute(name, `${value}`);
  for (const child of children) element.append(toElement(plan, child));
  return element;
}

/** Gives back a file that it cannot read, so that bpmn-js says what is wrong with it. */
export function layOutPlan(xml: string): string {
  const plan = new DOMParser().parseFromString(xml, 'application/xml');
  if (plan.querySelector('parsererror')) return xml;
  const ids = new Ids([...plan.querySelectorAll('[id]')].map(({ id }) => id));
  const called = new Set([...plan.querySelectorAll('[calledElement]')].map((one) => one.getAttribute('calledElement')));
  const processes = childrenOf(plan.documentElement, 'process').filter((one) => childrenOf(one).length > 0);
  const main = processes.find(({ id }) => !called.has(id)) ?? processes[0];
  if (!main) return xml;
  for (const empty of plan.querySelectorAll('BPMNDiagram')) empty.remove();
  const children = [planeOf(flowOf(main, ids), idOf(main, ids), ids)];
  plan.documentElement.append(
    toElement(plan, { tag: 'bpmndi:BPMNDiagram', attributes: { id: ids.from('diagram') }, children }),
  );
  return new XMLSerializer().serializeToString(plan);
}
