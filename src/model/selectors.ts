import { groupBy } from '../tosca/collections.js';
import { type Instance, isNode, type Model, type NodeInstance, required, slotOf } from './model.js';

/**
 * Names single instances in plans. A node's selector is its index, such as `2`, or `2g1` to tell a replacement
 * from what it replaces. A relationship's is those of its ends, such as `0-2`.
 */
export class Selectors {
  readonly #nodes: Map<string, NodeInstance>;
  readonly #byName: Map<string, Instance[]>;
  readonly #slots: Map<string, NodeInstance[]>;

  /** Covers the instances of all the models. */
  constructor(...models: Model[]) {
    this.#nodes = new Map(models.flatMap(({ nodes }) => [...nodes]));
    const links = new Map(models.flatMap(({ relationships }) => [...relationships]));
    this.#byName = groupBy<Instance>([...this.#nodes.values(), ...links.values()], ({ name }) => name);
    this.#slots = groupBy(this.#nodes.values(), slotOf);
  }

  /** Undefined where the name alone is enough. */
  needed(instance: Instance): string | undefined {
    return this.named(instance.name).length > 1 ? this.of(instance) : undefined;
  }

  of(instance: Instance): string {
    if (!isNode(instance))
      return this.#ends(instance.source, instance.target)
        .map((end) => this.of(end))
        .join('-');
    const shared = required(this.#slots, slotOf(instance)).length > 1;
    return shared ? `${instance.index}g${instance.generation}` : String(instance.index);
  }

  /** The name, with a selector where it is needed. */
  label(instance: Instance): string {
    const selector = this.needed(instance);
    return selector === undefined ? instance.name : `${instance.name}[${selector}]`;
  }

  named(name: string): Instance[] {
    return this.#byName.get(name) ?? [];
  }

  /** An instance's id also selects it. */
  select(name: string, selector: string | undefined): Instance[] {
    const all = this.named(name);
    if (selector === undefined) return all;
    const byId = this.#nodes.get(selector);
    if (byId?.name === name) return [byId];
    const [first = '', second] = selector.split('-');
    if (all[0] && isNode(all[0])) {
      const slot = this.#slots.get(`${name}_${selector.split('g')[0]}`) ?? [];
      return slot.filter((node) => matches(node, selector));
    }
    return all.filter((link) => {
      if (isNode(link)) return false;
      const [source, target] = this.#ends(link.source, link.target);
      return matches(source, first) && (second === undefined || matches(target, second));
    });
  }

  #ends(source: string, target: string): [NodeInstance, NodeInstance] {
    return [required(this.#nodes, source), required(this.#nodes, target)];
  }
}

function matches({ index, generation }: NodeInstance, selector: string): boolean {
  return selector === String(index) || selector === `${index}g${generation}`;
}
