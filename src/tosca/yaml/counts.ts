/** How many instances a node has, and which of them a relationship joins. */
import { evaluate, scopeOfInputs } from '../evaluate.js';
import type { Expression } from '../expression.js';
import { needsOf, subexpressions } from '../references.js';
import type { Pairing, Scaling } from '../topology.js';
import type { Value } from '../value.js';
import type { Draft, LinkDraft, NodeDraft, Reading } from './drafts.js';
import { inlined } from './field-references.js';
import { rangeOf } from './requirement-definitions.js';
import { targetOf } from './requirements.js';
import { child, entriesOf, membersOf, pick, textOf, unknown, unsupported } from './shape.js';
import { error, type YamlNode } from './tree.js';
import { scaleOf, ValueReader } from './values.js';

function countNode({ layers }: NodeDraft): YamlNode | undefined {
  return pick(layers, 'count') ?? pick(layers, 'instance_count') ?? pick(layers, 'occurrences');
}

export function scalingOf(node: NodeDraft): Scaling | undefined {
  const count = countNode(node);
  if (count && node.substitution)
    return unsupported(count, 'A count on a substituted node', 'Put it on the nodes within.');
  if (!count) {
    const hosting = node.links.find(({ isHosting }) => isHosting);
    const scaling = scalableOf(node);
    return hosting && pairingOf(hosting) ? { min: 1, max: 1, initial: 1, ...scaling, total: true } : scaling;
  }
  const range = pick(node.layers, 'occurrences');
  const { min, max } = rangeOf(range);
  const given =
    count === range ? undefined : new ValueReader(node.reading, node, { isSettling: true }).expression(count);
  return {
    min,
    ...(Number.isFinite(max) && { max }),
    ...initially(given, Math.max(min, 1), node.reading, count),
    total: true,
  };
}

function initially(count: Expression | undefined, fallback: number, reading: Reading, at: YamlNode) {
  if (count && needsOf(count) === 'model') {
    return (
      unsupported(at, 'A count that is known only at run time', 'Use a number or an input.') ?? { initial: fallback }
    );
  }
  const initial = (count && byDefault(count, reading)) ?? fallback;
  if (typeof initial !== 'number' || !Number.isSafeInteger(initial) || initial < 0) {
    return error(at, 'bad-value', 'A count has to be a whole number, from 0.') ?? { initial: fallback };
  }
  return { initial, ...(count && needsOf(count) === 'inputs' && { count }) };
}

/** What an expression gives if no input is supplied. */
function byDefault(expression: Expression, reading: Reading): Value {
  let top = reading;
  while (top.substituting) top = top.substituting.facade.reading;
  const defaults = [...subexpressions(expression)].flatMap((part): [string, Value][] => {
    const definition = part.kind === 'input' ? top.inputs.get(part.name) : undefined;
    return definition?.default
      ? [[definition.name, new ValueReader(top).constant(definition.default, definition) ?? null]]
      : [];
  });
  return evaluate(expression, scopeOfInputs(Object.fromEntries(defaults)));
}

function scalableOf(node: NodeDraft): Scaling | undefined {
  const scalable = [...node.capabilities.values()].find(({ type }) =>
    type.names.includes('tosca.capabilities.Scalable'),
  );
  if (!scalable) return undefined;
  const [min = 1, declaredMax = 1] = ['min_instances', 'max_instances'].map((name) => boundOf(scalable, name));
  const counts = initially(inlined(scalable, 'default_instances', []), min, node.reading, scalable.at);
  // The default maximum of 1 gives way to a count that the template asks for.
  const isDefault = declaredMax === 1 && !membersOf(scalable.layers, 'properties').has('max_instances');
  const max = !isDefault ? declaredMax : 'count' in counts ? Number.POSITIVE_INFINITY : Math.max(1, counts.initial);
  if (!(min >= 0 && min <= counts.initial && counts.initial <= max)) {
    const message = 'The counts have to be numbers with 0 <= min_instances <= default_instances <= max_instances.';
    return error(scalable.at, 'bad-value', message);
  }
  return min === 1 && max === 1 ? undefined : { min, ...counts, ...(Number.isFinite(max) && { max }) };
}

function boundOf(scalable: Draft, name: string): number | undefined {
  const bound = inlined(scalable, name, []);
  if (bound?.kind === 'value') return bound.value === 'UNBOUNDED' ? Number.POSITIVE_INFINITY : Number(bound.value ?? 1);
  unsupported(scalable.at, `A function in "${name}"`, 'Write a number; "default_instances" may be an input.');
  return name === 'min_instances' ? 0 : Number.POSITIVE_INFINITY;
}

/** In 2.0 a requirement takes one instance of a counted node, unless it says otherwise. */
export function pairingOf(link: LinkDraft): Pairing | undefined {
  const { source, target, assignment, isOneOfSeveral, isShadow } = link;
  if (!link.at.file.grammar.v2 || isShadow) return undefined;
  const values = new ValueReader(link.reading, source, { isSettling: true });
  const [, index] = targetOf(assignment);
  const count = isOneOfSeveral ? undefined : child(assignment, 'count');
  const capability = target.capabilities.get(link.capability ?? '');
  const allocation = [...entriesOf(child(assignment, 'allocation'))].flatMap(([property, node]) => {
    const definition = capability?.properties.get(property);
    if (!definition)
      return unknown(node, 'property', property, capability?.properties.keys() ?? [], capability?.name) ?? [];
    return { property, amount: values.expression(node, definition), scale: scaleOf(definition) };
  });
  if (count && link.isHosting && textOf(count) !== '1')
    unsupported(count, 'Several hosts for one instance', 'Give the node a "count" instead.');
  if (!index && !count && allocation.length === 0 && !countNode(target)) return undefined;
  const pairing: Pairing = {
    index: index && values.expression(index),
    count: count && values.expression(count),
    ...(allocation.length > 0 && { allocation }),
  };
  const parts = [pairing.index, pairing.count, ...allocation.map(({ amount }) => amount)];
  if (parts.some((whole) => whole && [...subexpressions(whole)].some((part) => 'of' in part))) {
    unsupported(link.at, 'Choosing instances by values that are set at run time', 'Use inputs and $node_index.');
  }
  return pairing;
}
