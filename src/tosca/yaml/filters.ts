/** Node filters and the conditions of 1.x, as expressions. */
import { constraintOperators } from '../constraints.js';
import { evaluate, scopeOfInputs } from '../evaluate.js';
import { type Expression, literal } from '../expression.js';
import { needsOf } from '../references.js';
import { hasUnits } from '../scales.js';
import { asText } from '../value.js';
import type { Definition } from './definitions.js';
import type { Draft, NodeDraft, Owner } from './drafts.js';
import { inlined } from './field-references.js';
import { checkKeys, child, itemsOf, namedItemsOf, unknown } from './shape.js';
import { error, keyOf, positionOf, type YamlNode } from './tree.js';
import { scaleOf, ValueReader } from './values.js';

export function combined(name: 'and' | 'or', args: Expression[]): Expression {
  return args.length === 1 && args[0] ? args[0] : { kind: 'call', name, args };
}

const LENGTH_TESTS = new Map([
  ['length', 'equal'],
  ['min_length', 'greater_or_equal'],
  ['max_length', 'less_or_equal'],
]);

/** Whether `subject` meets a constraint, a list of them, or equals a bare value. */
export function meets(
  subject: Expression,
  definition: Definition | undefined,
  demand: YamlNode,
  values: ValueReader,
): Expression {
  const call = (name: string, ...args: Expression[]): Expression => ({
    kind: 'call',
    name,
    args,
    scale: scaleOf(definition),
    at: positionOf(demand),
  });
  if (demand.kind === 'list')
    return combined(
      'and',
      demand.items.map((item) => meets(subject, definition, item, values)),
    );
  const operandIn = (node: YamlNode): Expression => {
    const operand = values.expression(node);
    const isBare = operand.kind === 'value' && [operand.value].flat().some((one) => typeof one === 'number');
    if (!isBare || !hasUnits(scaleOf(definition))) return operand;
    return literal(error(node, 'bad-value', `"${definition?.name}" has a unit. Give this number one too.`) ?? null);
  };
  if (demand.kind === 'scalar' || demand.file.grammar.callIn(demand)) return call('equal', subject, operandIn(demand));
  const tests = [...demand.entries].map(([name, node]): Expression => {
    const operand = operandIn(node);
    const onLength = LENGTH_TESTS.get(name);
    if (onLength) return { kind: 'call', name: onLength, args: [call('length', subject), operand] };
    if (name === 'pattern' && operand.kind === 'value')
      return call('matches', subject, literal(`^(?:${asText(operand.value)})$`));
    if (constraintOperators.some((known) => known === name))
      return call(name === 'pattern' ? 'matches' : name, subject, operand);
    return literal(unknown(keyOf(node), 'constraint', name, constraintOperators) ?? null);
  });
  return combined('and', tests);
}

/** Whether `candidate` passes a filter. In 2.0, `self` is what SELF means. In 1.x, SELF is the node that asks. */
export function filterOn(filter: YamlNode, candidate: NodeDraft, self: Owner): Expression {
  const manner = { isSettling: true };
  if (filter.file.grammar.strict || filter.file.grammar.callIn(filter)) {
    return new ValueReader(self.reading, self, manner).condition(filter);
  }
  const values = new ValueReader(self.reading, self.kind === 'relationship' ? self.source : self, manner);
  const onProperties = (holder: Draft, section: YamlNode): Expression[] =>
    namedItemsOf(child(section, 'properties')).map(([name, demand]) =>
      meets(inlined(holder, name, []) ?? literal(null), holder.properties.get(name), demand, values),
    );
  const onCapabilities = namedItemsOf(child(filter, 'capabilities')).map(([name, section]) => {
    const type = self.reading.types.find('capability', name, section.file);
    const offers = [...candidate.capabilities.values()].filter(
      (offer) => offer.name === name || (type && offer.type.names.includes(type.name)),
    );
    return combined(
      'or',
      offers.map((offer) => combined('and', onProperties(offer, section))),
    );
  });
  return combined('and', [...onProperties(candidate, filter), ...onCapabilities]);
}

export function checkFilter(filter: YamlNode): void {
  if (filter.file.grammar.strict || filter.file.grammar.callIn(filter)) return;
  checkKeys(filter, 'node filter');
  for (const key of ['properties', 'capabilities']) itemsOf(child(filter, key));
}

/** What can be told of a condition on reading: true, false, or what it waits for. */
export function verdictOn(condition: Expression): boolean | 'inputs' | 'model' {
  const needs = needsOf(condition);
  if (needs === 'model') return needs;
  // Without inputs, the parts that need them are unknown, and the others may still decide.
  const verdict = evaluate(condition, scopeOfInputs({}));
  return typeof verdict === 'boolean' ? verdict : needs === 'inputs' && needs;
}
