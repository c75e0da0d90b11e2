import { required } from '../../model/model.js';
import type { Split } from '../../model/splits.js';
import { groupBy } from '../../tosca/collections.js';
import { type Position, refusal } from '../../tosca/diagnostics.js';
import type { Plan } from '../plan.js';
import { CycleError, Precedence } from '../precedence.js';

const MOST_NAMED = 20;

/** The splits in an order that works, each with the names of only those that directly precede it. */
export function orchestrate(plans: Map<Split, Plan>): { split: Split; after: string[] }[] {
  const splits = [...plans.keys()];
  const owners = new Map(splits.flatMap((split) => split.nodes.map(({ name }) => [name, split] as const)));
  const order = new Precedence<Split>();
  const chain = (...some: Split[]): void => order.chain(some.map((split) => order.point(split.name, 0, split)));
  for (const split of splits) chain(split);
  for (const split of splits) for (const { target } of split.relationships) chain(required(owners, target), split);

  let sorted: Split[];
  try {
    sorted = order.reduce().map(({ item }) => item);
  } catch (error) {
    if (!(error instanceof CycleError)) throw error;
    throw circular(error.keys, splits, owners);
  }
  // A plan that stops a boundary node to connect it cannot run beside another that uses that node.
  const uses = sorted.flatMap((split) => split.boundary.map((node) => ({ split, node })));
  for (const [node, users] of groupBy(uses, (use) => use.node)) {
    const stops = ({ split }: { split: Split }): boolean =>
      plans.get(split)!.steps.some(({ ref, role }) => ref.target === node && role === 'stop');
    if (users.some(stops)) chain(...users.map(({ split }) => split));
  }
  return order.reduce().map(({ item, after }) => ({ split: item, after }));
}

/** Names one relationship for each pair of the splits that are knotted together. */
function circular(knot: string[], splits: Split[], owners: Map<string, Split>): Error {
  const byPair = new Map<string, { text: string; at?: Position }>();
  for (const { name, relationships } of splits.filter((split) => knot.includes(split.name))) {
    for (const { source, target, at } of relationships) {
      const other = required(owners, target).name;
      if (other === name || !knot.includes(other)) continue;
      byPair.set(`${name}\0${other}`, { text: `"${source}" (${name}) needs "${target}" (${other})`, at });
    }
  }
  const links = [...byPair.values()].slice(0, MOST_NAMED);
  const message = `The splits wait for each other: ${links.map(({ text }) => text).join(', and ')}. Give these nodes one label, or move one to a split of its own.`;
  return refusal('circular-splits', message, links[0]?.at);
}
