import { refusal } from '../tosca/diagnostics.js';
import { BRINGING_UP } from '../tosca/roles.js';
import type { OrderingRule, Role } from '../tosca/topology.js';

const UP: Role[] = [...BRINGING_UP, 'modify'];
const DOWN: Role[] = ['remove_target', 'stop', 'delete'];

/** No rule can undo these. */
const FIXED: OrderingRule[] = [
  ...UP.slice(1).map((next): OrderingRule => ({ first: 'create', next })),
  { first: 'pre_configure_source', next: 'post_configure_source' },
  { first: 'pre_configure_target', next: 'post_configure_target' },
  { first: 'stop', next: 'delete' },
  { first: 'remove_target', next: 'delete' },
];

export interface Sequences {
  up: Role[];
  down: Role[];
}

/** The order of a node's operations: the standard's, changed as little as the rules require. */
export function sequencesFor(node: string, allRules: OrderingRule[]): Sequences {
  const rules = allRules.filter(({ nodes }) => !nodes || nodes.includes(node));
  if (rules.length === 0) return { up: UP, down: DOWN };
  const up: Role[] = rules.some(({ first }) => first === 'add_target') ? [...UP, 'add_target'] : UP;
  for (const { first, next, at } of rules) {
    const holdsAnyway = up.includes(first) && (next === 'add_target' || next === 'add_source');
    if (holdsAnyway || [up, DOWN].some((roles) => roles.includes(first) && roles.includes(next))) continue;
    const message =
      `"${first}" cannot be ordered before "${next}". ` +
      `Name two of ${[...UP, 'add_target'].join(', ')}, or two of ${DOWN.join(', ')}.`;
    throw refusal('bad-ordering-rule', message, at);
  }
  return { up: sorted(node, up, rules), down: sorted(node, DOWN, rules) };
}

function sorted(node: string, roles: Role[], rules: OrderingRule[]): Role[] {
  const all = [...FIXED, ...rules, { first: 'create', next: 'add_target' }];
  const waiting = new Set<string>(roles);
  const order: Role[] = [];
  while (waiting.size > 0) {
    const isFree = (role: Role): boolean => !all.some(({ first, next }) => next === role && waiting.has(first));
    const role = roles.find((candidate) => waiting.has(candidate) && isFree(candidate));
    if (!role) {
      const message = `The ordering rules for "${node}" contradict each other or its lifecycle. Remove one.`;
      throw refusal('bad-ordering-rule', message, rules.find(({ first }) => waiting.has(first))?.at);
    }
    waiting.delete(role);
    order.push(role);
  }
  return order;
}
