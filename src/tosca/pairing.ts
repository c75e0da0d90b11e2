/** What counts and pairings come to for given inputs. */
import { type Position, refusal } from './diagnostics.js';
import { evaluate } from './evaluate.js';
import type { Expression } from './expression.js';
import { amountOf } from './scales.js';
import type { NodeTemplate, NodeView, Pairing, RelationshipTemplate, Scope, Topology } from './topology.js';
import { own, type Value, type Values } from './value.js';

/** Counts and pairings need only the inputs, and the index of the instance that they are about. */
function valueFor(expression: Expression | undefined, inputs: Values, index = 0): Value {
  const self = { index, host: () => undefined } as NodeView;
  const scope: Scope = { inputs, self, instancesOf: () => [] };
  return expression ? evaluate(expression, scope) : null;
}

function wholeNumber(value: Value, what: string, at: Position | undefined): number | undefined {
  if (value === null) return undefined;
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= 0) return value;
  throw refusal('bad-count', `${what} has to be a whole number, from 0. Correct the inputs.`, at);
}

/** The count that the CSAR asks for. */
export function declaredCount({ name, scaling, at }: NodeTemplate, inputs: Values): number {
  if (!scaling?.count) return scaling?.initial ?? 1;
  const { min, max = Number.POSITIVE_INFINITY } = scaling;
  const count = wholeNumber(valueFor(scaling.count, inputs), `The count of "${name}"`, at) ?? scaling.initial;
  if (count >= min && count <= max) return count;
  const bound = count < min ? `at least ${min}` : `at most ${max}`;
  throw refusal('scaling-bounds', `The inputs ask for ${count} of "${name}", which must have ${bound}.`, at);
}

/** Chooses the targets of paired relationships, and keeps track of what they allocate. One serves one model. */
export class Pairer {
  readonly #inputs: Values;
  readonly #used = new Map<string, number>();
  readonly #nodes: Map<string, NodeTemplate>;
  readonly #hosting: Map<string, RelationshipTemplate>;

  constructor({ nodes, relationships }: Topology, inputs: Values) {
    this.#inputs = inputs;
    this.#nodes = new Map(nodes.map((node) => [node.name, node]));
    this.#hosting = new Map(relationships.filter(({ kind }) => kind === 'hosting').map((link) => [link.source, link]));
  }

  hostOf<Target extends { index: number }>(node: NodeTemplate, index: number, hosts: Target[]): Target | undefined {
    const link = this.#hosting.get(node.name);
    return link && this.choose(link, index, hosts)[0];
  }

  /** Without an index, sources take turns at the targets. `targets` are in the order of their indexes. */
  choose<Target extends { index: number }>(link: RelationshipTemplate, source: number, targets: Target[]): Target[] {
    const { pairing = {}, at } = link;
    const whose = `"${link.requirement}" of "${link.source}"`;
    const index = wholeNumber(valueFor(pairing.index, this.#inputs, source), `The index in ${whose}`, at);
    const count = wholeNumber(valueFor(pairing.count, this.#inputs, source), `The count in ${whose}`, at) ?? 1;
    const chosen: Target[] = [];
    const [first, tries] =
      index === undefined ? [source * count, targets.length] : [index, index < targets.length ? count : 0];
    for (let turn = 0; turn < Math.min(tries, targets.length) && chosen.length < count; turn++) {
      const target = targets[(first + turn) % targets.length] as Target;
      if (this.#allocate(pairing, link, source, target.index)) chosen.push(target);
    }
    if (chosen.length === count) return chosen;
    const wanted = index === undefined ? `${count} of "${link.target}"` : `instance ${index} of "${link.target}"`;
    const room = pairing.allocation ? ' with enough capacity left' : '';
    const message = `Instance ${source} of "${link.source}" needs ${wanted}${room}, which has ${targets.length} in all. Raise its count first, or lower the other.`;
    throw refusal('too-few-targets', message, at);
  }

  #allocate({ allocation = [] }: Pairing, link: RelationshipTemplate, source: number, target: number): boolean {
    if (allocation.length === 0) return true;
    const offered = this.#nodes.get(link.target)?.capabilities.find(({ name }) => name === link.capability)?.properties;
    const totals = allocation.map(({ property, amount, scale }) => {
      const key = JSON.stringify([link.target, target, link.capability, property]);
      const total = (this.#used.get(key) ?? 0) + amountOf(valueFor(amount, this.#inputs, source) ?? 0, scale);
      const capacity = valueFor(own(offered, property)?.value, this.#inputs, target);
      return { key, total, fits: capacity === null || !(total > amountOf(capacity, scale)) };
    });
    if (!totals.every(({ fits }) => fits)) return false;
    for (const { key, total } of totals) this.#used.set(key, total);
    return true;
  }
}
