import { refusal } from '../../tosca/diagnostics.js';
import { connect, type Flow, type FlowNode, Ids } from '../write/flow.js';
import type { XmlElement } from '../write/xml.js';
import type { NewNode } from './task-options.js';

/** The loose end from which a path continues. */
export interface Tail {
  from: FlowNode;
  name?: string;
  condition?: string;
  isDefault?: boolean;
}

/** What all scopes of one file share. */
export class Draft {
  readonly ids = new Ids();
  readonly #errors = new Map<string, string>();

  get errorElements(): XmlElement[] {
    return [...this.#errors].map(([code, id]) => ({ tag: 'error', attributes: { id, name: code, errorCode: code } }));
  }

  /** Without a code, it catches every error. */
  errorDefinition(code: string | undefined): XmlElement {
    if (code !== undefined && !this.#errors.has(code)) this.#errors.set(code, this.ids.from(`error ${code}`));
    return { tag: 'errorEventDefinition', attributes: { errorRef: code && this.#errors.get(code) } };
  }
}

/** A run of steps in one scope, which grows at its end. */
export class Path {
  /** None once the path has failed; several where alternatives are yet to merge. */
  tails: Tail[];

  constructor(
    readonly draft: Draft,
    readonly flow: Flow,
    tail?: Tail,
  ) {
    this.tails = tail ? [tail] : [];
  }

  /** A new scope, and the path from its start event. */
  static begin(draft: Draft, start: Partial<NewNode> = {}): Path {
    const path = new Path(draft, { nodes: [], links: [] });
    path.tails = [{ from: path.place({ tag: 'startEvent', ...start }) }];
    return path;
  }

  branch(tail: Tail): Path {
    return new Path(this.draft, this.flow, tail);
  }

  /** Adds a node that no flow leads to. */
  place(node: NewNode): FlowNode {
    const placed = { id: this.draft.ids.from(node.name ?? node.tag), ...node };
    this.flow.nodes.push(placed);
    return placed;
  }

  append(node: NewNode): FlowNode {
    const tail = this.merge();
    if (!tail) throw refusal('unreachable-step', 'A step that follows fail() would never run. Put it before.');
    return this.gather([tail], node);
  }

  /** Continues from a new node, to which all the tails lead. */
  gather(tails: Tail[], node: NewNode): FlowNode {
    const placed = this.place(node);
    for (const tail of tails) this.lead(tail, placed);
    this.tails = [{ from: placed }];
    return placed;
  }

  lead({ from, isDefault, name, condition }: Tail, to: FlowNode): void {
    const { id } = connect(this.flow, this.draft.ids, from, to, { name, condition });
    if (isDefault) from.attributes = { ...from.attributes, default: id };
  }

  /** The one tail, behind a new gateway if there were several. A join may then count it as one flow. */
  merge(): Tail | undefined {
    if (this.tails.length > 1) this.gather(this.tails, { tag: 'exclusiveGateway' });
    return this.tails[0];
  }

  end(): Flow {
    if (this.tails.length > 0) this.gather(this.tails, { tag: 'endEvent' });
    return this.flow;
  }
}
