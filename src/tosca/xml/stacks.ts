import { append } from '../collections.js';
import type { HasFields, NodeTemplate } from '../topology.js';
import type { Link } from './templates.js';

export function hasField({ properties, attributes }: HasFields, name: string): boolean {
  return Object.hasOwn(properties, name) || Object.hasOwn(attributes, name);
}

/** Who is hosted on whom. Nodes in a hosting cycle, which is reported elsewhere, count as having no host. */
export class Stacks {
  /** Every host comes before what it hosts. */
  readonly bottomUp: NodeTemplate[];
  readonly #hosts = new Map<NodeTemplate, NodeTemplate>();
  readonly #guests = new Map<NodeTemplate, NodeTemplate[]>();
  readonly #dependencies = new Map<NodeTemplate, NodeTemplate[]>();
  readonly #nearest = new Map<string, Map<NodeTemplate, NodeTemplate | undefined>>();

  constructor(nodes: NodeTemplate[], links: Link[]) {
    const hosted = new Set<NodeTemplate>();
    for (const { relationship, source, target } of links) {
      if (relationship.kind === 'dependency') append(this.#dependencies, source, target);
      if (relationship.kind !== 'hosting' || hosted.has(source)) continue;
      hosted.add(source);
      append(this.#guests, target, source);
    }
    this.bottomUp = nodes.filter((node) => !hosted.has(node));
    for (const host of this.bottomUp) {
      for (const guest of this.guestsOf(host)) {
        this.#hosts.set(guest, host);
        this.bottomUp.push(guest);
      }
    }
  }

  hostOf(node: NodeTemplate): NodeTemplate | undefined {
    return this.#hosts.get(node);
  }

  guestsOf(node: NodeTemplate): NodeTemplate[] {
    return this.#guests.get(node) ?? [];
  }

  dependenciesOf(node: NodeTemplate): NodeTemplate[] {
    return this.#dependencies.get(node) ?? [];
  }

  /** The nearest of the node and its hosts that has one of the fields. Answers are kept, so ask once all are added. */
  holderOf(node: NodeTemplate, names: string[]): NodeTemplate | undefined {
    return this.#find(node, `field ${names.join(' ')}`, (candidate) => names.some((name) => hasField(candidate, name)));
  }

  /** The node itself or the nearest host that is a machine. Ask once their kinds are settled. */
  machineOf(node: NodeTemplate | undefined): NodeTemplate | undefined {
    return node && this.#find(node, 'machine', ({ kind }) => kind === 'machine');
  }

  #find(start: NodeTemplate, question: string, fits: (node: NodeTemplate) => boolean): NodeTemplate | undefined {
    const answers = this.#nearest.get(question) ?? new Map<NodeTemplate, NodeTemplate | undefined>();
    this.#nearest.set(question, answers);
    const passed: NodeTemplate[] = [];
    let node: NodeTemplate | undefined = start;
    for (; node && !answers.has(node) && !fits(node); node = this.hostOf(node)) passed.push(node);
    const answer = node && answers.has(node) ? answers.get(node) : node;
    for (const guest of passed) answers.set(guest, answer);
    return answer;
  }
}
