import { type Diagnostics, type Position, suggestion } from '../diagnostics.js';
import type { NodeTemplate, OrderingRule, RetryPolicy, Role, Template } from '../topology.js';
import { plainName } from './names.js';
import { readContent, textOf } from './properties.js';
import type { Reading } from './reading.js';
import { ROLE_NAMES, roleNamed } from './roles.js';
import type { Stacks } from './stacks.js';
import type { Templates } from './templates.js';
import { childrenAt, type XmlElement } from './xml-tree.js';

interface Policy {
  is(typeName: RegExp): boolean;
  /** A property's text, whatever the case of its name. */
  get(name: string): string | undefined;
  at: Position;
}

/** Applies placement, retry and stateful policies, and gives the ordering rules. A boundary policy covers all nodes. */
export function applyPolicies(
  boundary: XmlElement | undefined,
  { nodes, links }: Templates,
  stacks: Stacks,
  reading: Reading,
): OrderingRule[] {
  const { diagnostics } = reading;
  const rules: OrderingRule[] = [];
  const policiesOf = (owner: XmlElement | undefined) =>
    childrenAt(owner, 'Policies', 'Policy').map((element) => readPolicy(element, reading));
  const apply = (policy: Policy, covered: Template[], names?: string[]) => {
    if (policy.is(/^Retry$/)) applyRetry(policy, covered, diagnostics);
    if (!policy.is(/^Order$/)) return;
    const [first, next] = ['first', 'next'].map((name) => readRole(policy, name, diagnostics));
    if (first && next) rules.push({ ...(names && { nodes: names }), first, next, at: policy.at });
  };

  const general = policiesOf(boundary);
  for (const policy of general) apply(policy, [...nodes.keys(), ...links.map((link) => link.relationship)]);
  for (const [node, element] of nodes) {
    for (const policy of policiesOf(element)) {
      apply(policy, [node], [node.name]);
      place(node, policy, stacks, diagnostics);
      if (policy.is(/^(Stateful|Freezable)(Component)?$/)) node.stateful = true;
    }
  }
  for (const { relationship, element } of links) {
    for (const policy of policiesOf(element)) apply(policy, [relationship], [relationship.source]);
  }
  const unplaced = stacks.bottomUp.filter(({ kind, location }) => kind === 'machine' && !location);
  for (const policy of general) for (const machine of unplaced) place(machine, policy, stacks, diagnostics);
  return rules;
}

function readPolicy(element: XmlElement, reading: Reading): Policy {
  const types = reading.types.lineage('PolicyType', element, 'policyType').names.map(plainName);
  const template = reading.types.referenced('PolicyTemplate', element, 'policyRef');
  // Nothing evaluates a policy, so a `get_input:` in one must not become an input.
  const aside = { ...reading, inputs: new Map() };
  const entries = [template, element].flatMap((owner) => Object.entries(readContent(owner, aside)));
  const properties = new Map(entries.map(([name, value]) => [name.toLowerCase(), value]));
  return {
    is: (typeName) => types.some((type) => typeName.test(type)),
    get(name) {
      const text = textOf(properties.get(name));
      if (text === undefined && properties.has(name)) {
        reading.diagnostics.error('bad-policy', `"${name}" of a policy must be plain text.`, element.at);
      }
      return text;
    },
    at: element.at,
  };
}

function place(node: NodeTemplate, policy: Policy, stacks: Stacks, diagnostics: Diagnostics): void {
  const name = policy.get('location');
  if (name === undefined) return;
  const below = stacks.machineOf(node);
  const machines = below ? [below] : stacks.guestsOf(node).filter(({ kind }) => kind === 'machine');
  for (const placed of machines.length > 0 ? machines : [node]) {
    if (placed.location && placed.location.name !== name) {
      const message = `"${placed.name}" is placed in both "${placed.location.name}" and "${name}". Keep one policy.`;
      diagnostics.error('placement-clash', message, policy.at);
    }
    placed.location ??= { name, at: policy.at };
  }
}

function readRole(policy: Policy, property: string, diagnostics: Diagnostics): Role | undefined {
  const name = policy.get(property) ?? '';
  const role = roleNamed(name);
  if (!role) {
    const message = `"${property}" of an Order policy must name a lifecycle operation, such as configure or connectTo.`;
    diagnostics.error('bad-policy', message + suggestion(name, ROLE_NAMES), policy.at);
  }
  return role;
}

function applyRetry(policy: Policy, covered: Template[], diagnostics: Diagnostics): void {
  const number = (name: string, form: RegExp, expected: string, fallback: number) => {
    const text = policy.get(name);
    if (text === undefined) return fallback;
    if (form.test(text)) return Number.parseFloat(text);
    diagnostics.error('bad-policy', `"${name}" of a Retry policy must be ${expected}, not "${text}".`, policy.at);
    return fallback;
  };
  const retry: RetryPolicy = {
    retries: number('retries', /^\d{1,9}$/, 'a whole number', 3),
    delaySeconds: number('delay', /^\d{1,9}(\.\d+)? ?s?$/, 'a number of seconds', 1),
    backoff: number('backoff', /^[1-9]\d{0,8}(\.\d+)?$/, 'a number from 1', 2),
  };

  const operations = covered.flatMap((template) => template.operations);
  const names = policy.get('operations')?.match(/[^\s,]+/g);
  if (!names) for (const operation of operations) operation.retry = retry;
  for (const name of names ?? []) {
    const role = roleNamed(name);
    const named = operations.filter((operation) => operation.name === name || (role && operation.role === role));
    for (const operation of named) operation.retry = retry;
    if (named.length === 0) {
      const hint = suggestion(
        name,
        operations.map((operation) => operation.name),
      );
      diagnostics.error('bad-policy', `The Retry policy covers no operation "${name}".${hint}`, policy.at);
    }
  }
}
