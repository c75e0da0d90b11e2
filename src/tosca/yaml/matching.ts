/** Finds the targets of requirements that name none. */
import { cached } from '../collections.js';
import type { LinkDraft, NodeDraft, Reading } from './drafts.js';
import { combined, filterOn, verdictOn } from './filters.js';
import type { Requirement } from './requirement-definitions.js';
import { child, textOf } from './shape.js';
import { positionOf, type YamlNode } from './tree.js';
import type { Type } from './types.js';

/** More than these are not named in a message, so they need not be found. */
const ENOUGH = 6;

export interface Need {
  source: NodeDraft;
  name: string;
  requirement: Requirement;
  /** Absent where only the node's type demands the requirement. */
  assignment?: YamlNode;
  nodeType?: Type;
}

export function filtersOf({ requirement, assignment }: Need): YamlNode[] {
  const own = child(assignment, 'node_filter');
  return own ? [...requirement.filters, own] : [...requirement.filters];
}

export class Matcher {
  readonly #reading: Reading;
  readonly #fitting = new Map<string, NodeDraft[]>();
  readonly #reached = new Map<NodeDraft, Set<NodeDraft>>();

  constructor(reading: Reading) {
    this.#reading = reading;
  }

  /** The name of the target's capability that the requirement is about. */
  capabilityOf(target: NodeDraft, { assignment, requirement }: Need): string | undefined {
    const wanted = child(assignment, 'capability');
    const name = textOf(wanted);
    if (name !== undefined && target.capabilities.has(name)) return name;
    const type = wanted ? this.#reading.types.find('capability', name ?? '', wanted.file) : requirement.capability;
    return type && [...target.capabilities.values()].find((offer) => offer.type.names.includes(type.name))?.name;
  }

  /** The links that the need could give, a few beyond `wanted` at most. `linkTo` drafts one. */
  candidates(need: Need, wanted: number, linkTo: (target: NodeDraft) => LinkDraft | undefined): LinkDraft[] {
    const { source, name, assignment } = need;
    const taken = new Set(source.links.flatMap((link) => (link.requirement === name ? link.target : [])));
    const found: LinkDraft[] = [];
    for (const target of this.#ofRightType(need)) {
      if (target === source || taken.has(target) || (!assignment && this.#dependsOn(target, source))) continue;
      const link = linkTo(target);
      if (link && verdictOn(this.#condition(need, link)) !== false) found.push(link);
      if (found.length >= wanted + ENOUGH) break;
    }
    return found;
  }

  /** Whether a link passes its filters. What depends on the inputs is noted, to be checked on deploying. */
  admit(need: Need, link: LinkDraft): boolean | 'model' {
    for (const [target, reached] of this.#reached) if (reached.has(link.source)) this.#reached.delete(target);
    const [filter] = filtersOf(need).slice(-1);
    if (!filter) return true;
    const holds = this.#condition(need, link);
    const verdict = verdictOn(holds);
    if (verdict !== 'inputs') return verdict;
    const problem = `With these inputs, "${link.target.name}" does not pass the filter on "${need.name}" of "${need.source.name}".`;
    this.#reading.conditions.push({ holds, problem, at: positionOf(filter) });
    return true;
  }

  #condition(need: Need, link: LinkDraft) {
    return combined(
      'and',
      filtersOf(need).map((filter) => filterOn(filter, link.target, link)),
    );
  }

  #ofRightType(need: Need): NodeDraft[] {
    const { requirement, nodeType = requirement.node } = need;
    const wanted = child(need.assignment, 'capability');
    const fits = (node: NodeDraft | undefined): node is NodeDraft =>
      node !== undefined &&
      (!nodeType || node.type.names.includes(nodeType.name)) &&
      (!(wanted ?? requirement.capability) || this.capabilityOf(node, need) !== undefined);
    const key = [nodeType?.name, textOf(wanted), requirement.capability?.name].join('\0');
    return cached(this.#fitting, key, () => [...this.#reading.nodes.values()].filter(fits));
  }

  #dependsOn(start: NodeDraft, other: NodeDraft): boolean {
    return cached(this.#reached, start, () => {
      const reached = new Set([start]);
      for (const node of reached) for (const { target } of node.links) reached.add(target);
      return reached;
    }).has(other);
  }
}
