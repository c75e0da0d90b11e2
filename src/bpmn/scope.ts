import { append } from '../tosca/collections.js';
import { isHandler, triggerName, triggerOf } from './elements.js';
import type { BpmnElement } from './moddle.js';

export interface Flow extends BpmnElement {
  sourceRef: BpmnElement;
  targetRef: BpmnElement;
}

/** The content of one process or sub-process, indexed. Files may leave out `incoming` and `outgoing`. */
export class Scope {
  readonly element: BpmnElement;
  readonly nodes: BpmnElement[];
  readonly flows: Flow[] = [];
  /** Sequence flows that lack an end in this scope. */
  readonly looseFlows: BpmnElement[] = [];
  /** The events that catch a link, by its name. */
  readonly links = new Map<string, BpmnElement[]>();
  readonly #incoming = new Map<BpmnElement, Flow[]>();
  readonly #outgoing = new Map<BpmnElement, Flow[]>();
  readonly #boundaries = new Map<BpmnElement, BpmnElement[]>();

  constructor(element: BpmnElement) {
    this.element = element;
    const content = element.flowElements ?? [];
    this.nodes = content.filter((child) => child.$instanceOf('bpmn:FlowNode'));
    const inside = new Set<BpmnElement | undefined>(this.nodes);
    for (const flow of content.filter(({ $type }) => $type === 'bpmn:SequenceFlow') as Flow[]) {
      if (inside.has(flow.sourceRef) && inside.has(flow.targetRef)) {
        this.flows.push(flow);
        append(this.#outgoing, flow.sourceRef, flow);
        append(this.#incoming, flow.targetRef, flow);
      } else {
        this.looseFlows.push(flow);
      }
    }
    for (const node of this.nodes) {
      if (node.attachedToRef) append(this.#boundaries, node.attachedToRef, node);
      if (isLink(node, 'bpmn:IntermediateCatchEvent')) append(this.links, triggerName(node), node);
    }
  }

  incoming(node: BpmnElement): Flow[] {
    return this.#incoming.get(node) ?? [];
  }

  outgoing(node: BpmnElement): Flow[] {
    return this.#outgoing.get(node) ?? [];
  }

  /** Where a token begins: the start events, or in a scope with none, whatever no flow leads to. */
  get starts(): BpmnElement[] {
    const events = this.nodes.filter(({ $type }) => $type === 'bpmn:StartEvent');
    if (events.length > 0) return events;
    return this.nodes.filter(
      (node) => this.incoming(node).length === 0 && !isHandler(node) && !node.$instanceOf('bpmn:Event'),
    );
  }

  /** Where a token goes next. Sequence flows are stops on its way too. */
  next(element: BpmnElement): BpmnElement[] {
    if (element.$type === 'bpmn:SequenceFlow') return [(element as Flow).targetRef];
    if (isLink(element, 'bpmn:IntermediateThrowEvent')) return this.links.get(triggerName(element)) ?? [];
    return [...this.outgoing(element), ...(this.#boundaries.get(element) ?? [])];
  }
}

export function isLink(element: BpmnElement, type: string): boolean {
  return element.$type === type && triggerOf(element) === 'link';
}

/** A process and all the sub-processes in it, outer ones first. */
export function scopesOf(process: BpmnElement): Scope[] {
  const scopes = [new Scope(process)];
  for (const { nodes } of scopes) {
    for (const node of nodes) if (node.$instanceOf('bpmn:SubProcess')) scopes.push(new Scope(node));
  }
  return scopes;
}
