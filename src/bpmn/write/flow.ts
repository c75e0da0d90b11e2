import type { Attributes, XmlElement } from './xml.js';

/** A task, event, gateway, sub-process or data object. */
export interface FlowNode {
  id: string;
  /** The BPMN element's name, such as `serviceTask`. */
  tag: string;
  name?: string;
  /** Nodes that name the same row are drawn in one horizontal band. */
  row?: string;
  attributes?: Attributes;
  children?: XmlElement[];
  /** A sub-process's content. */
  body?: Flow;
  /** The activity on which a boundary event sits. */
  attachedTo?: FlowNode;
}

export interface Link {
  id: string;
  /** An association leads from a compensation event to its handler, a data association to a data object. */
  tag: 'sequenceFlow' | 'association' | 'dataOutputAssociation';
  from: FlowNode;
  to: FlowNode;
  name?: string;
  /** FEEL. */
  condition?: string;
}

/** The content of a process or sub-process. */
export interface Flow {
  nodes: FlowNode[];
  links: Link[];
  /** The order of the bands. Those not named follow as they occur. */
  rows?: string[];
}

/** Hands out readable ids that are valid in XML and unique in one document. */
export class Ids {
  readonly #taken: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(taken: string[] = []) {
    // Readers of BPMN keep elements in plain objects, whose inherited names are taken too.
    this.#taken = new Set([...taken, ...Object.getOwnPropertyNames(Object.prototype)]);
  }

  from(text: string): string {
    const words = text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .match(/[a-z\d]+/gi) ?? ['step'];
    const base = words.join('_').replace(/^\d/, '_$&');
    let id = base;
    let count = this.#counts.get(base) ?? 1;
    while (this.#taken.has(id)) id = `${base}_${++count}`;
    this.#counts.set(base, count);
    this.#taken.add(id);
    return id;
  }
}

export function connect(flow: Flow, ids: Ids, from: FlowNode, to: FlowNode, more?: Partial<Link>): Link {
  const link: Link = { id: ids.from('flow'), tag: 'sequenceFlow', from, to, ...more };
  flow.links.push(link);
  return link;
}

/** Events, gateways and data objects, as opposed to activities. */
export function isSymbol({ tag }: FlowNode): boolean {
  return tag.endsWith('Event') || tag.endsWith('Gateway') || tag === 'dataObjectReference';
}
