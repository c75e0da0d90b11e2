/** Groups, and the policies that topoplan enforces: placement, order, retry and split. */
import type { NodeTemplate, OrderingRule, Role, Template } from '../topology.js';
import { asText, type Value } from '../value.js';
import { type Draft, draft, type Reading, requiredType } from './drafts.js';
import { propertyValues, readFields } from './fields.js';
import { LIFECYCLE_ROLES } from './interfaces.js';
import { checkKeys, child, entriesOf, itemsOf, namedItemsOf, textOf, unknown, unsupported } from './shape.js';
import { error, positionOf, warning, type YamlNode } from './tree.js';
import { ValueReader } from './values.js';

export interface Governed {
  node: NodeTemplate;
  /** The machine that it is or stands on. */
  machine?: NodeTemplate;
  /** The node and its outgoing relationships. */
  templates: Template[];
}

type Settings = (name: string) => Value | undefined;

export class PolicyReader {
  readonly orderingRules: OrderingRule[] = [];
  readonly #reading: Reading;
  readonly #nodes: ReadonlyMap<string, Governed>;
  readonly #groups = new Map<string, Governed[]>();

  constructor(reading: Reading, nodes: ReadonlyMap<string, Governed>) {
    this.#reading = reading;
    this.#nodes = nodes;
  }

  read(topology: YamlNode | undefined): void {
    for (const [name, body] of entriesOf(child(topology, 'groups'))) this.#group(name, body);
    const untargeted: (() => void)[] = [];
    for (const [name, body] of namedItemsOf(child(topology, 'policies'))) {
      if (child(body, 'targets')) this.#policy(name, body, this.#named(child(body, 'targets')));
      else untargeted.push(() => this.#policy(name, body, undefined));
    }
    // A policy without targets is the fallback for the nodes that no other one names.
    for (const apply of untargeted) apply();
  }

  /** The nodes that a name stands for: itself, or a group's members. */
  membersOf(name: string): NodeTemplate[] | undefined {
    const node = this.#nodes.get(name);
    return (node ? [node] : this.#groups.get(name))?.map((member) => member.node);
  }

  #named(list: YamlNode | undefined): Governed[] {
    return itemsOf(list).flatMap((item) => {
      const name = textOf(item) ?? '';
      const found = this.#nodes.has(name) ? this.#withInner(name) : this.#groups.get(name);
      if (found || this.#reading.nodes.has(name)) return found ?? [];
      return unknown(item, 'node', name, [...this.#nodes.keys(), ...this.#groups.keys()]) ?? [];
    });
  }

  /** A substituted node stands for the nodes within, too. */
  #withInner(name: string): Governed[] {
    const isFacade = this.#reading.nodes.get(name)?.substitution !== undefined;
    const names = isFacade ? [...this.#nodes.keys()].filter((other) => other.startsWith(`${name}.`)) : [];
    return [name, ...names].flatMap((one) => this.#nodes.get(one) ?? []);
  }

  #group(name: string, body: YamlNode): void {
    checkKeys(body, 'group');
    const members = [...new Set(this.#named(child(body, 'members')))];
    this.#groups.set(name, members);
    const type = this.#reading.types.resolve('group', child(body, 'type'));
    if (!child(body, 'type') && body.file.grammar.strict) requiredType([body], name, body);
    if (type) readFields(draft(this.#reading, name, type, [body], body), new ValueReader(this.#reading));
    for (const layer of [...(type?.layers ?? []), body]) {
      const interfaces = child(layer, 'interfaces');
      if (interfaces) unsupported(interfaces, 'An interface on a group', 'Move its operations to the members.');
    }
    for (const policy of itemsOf(child(body, 'policies'))) {
      const location = child(policy, 'brooklyn.location');
      if (!location)
        warning(policy, 'not-enforced', 'Of a group\'s own policies, only "brooklyn.location" is enforced.');
      else if (location.kind === 'scalar') place(members, location.text, location);
      else unsupported(location, 'Describing a location here', 'Define it in locations.yaml and give its name.');
    }
  }

  #policy(name: string, body: YamlNode, targets: Governed[] | undefined): void {
    checkKeys(body, 'policy');
    const type = this.#reading.types.resolve('policy', requiredType([body], name, body));
    if (!type) return;
    const policy = draft(this.#reading, name, type, [body], body);
    const values = new ValueReader(this.#reading);
    // The normative policy types leave their properties to each orchestrator. Any other type has to declare them.
    if (!type.name.startsWith('tosca.policies.') || body.file.grammar.strict) readFields(policy, values);
    const properties = new Map(propertyValues(policy, values));
    const settings: Settings = (key) => {
      const value = properties.get(key);
      if (!value || value.kind === 'value') return value?.value ?? undefined;
      return unsupported(propertyNode(policy, key), `A function in "${key}"`, 'Write the value itself.');
    };
    const all = (): Governed[] => [...this.#nodes.values()];
    const triggers = child(body, 'triggers');
    if (type.names.includes('topoplan.policies.Order')) this.#order(policy, settings, targets);
    else if (type.names.includes('topoplan.policies.Retry')) retry(policy, settings, targets ?? all(), !targets);
    else if (type.names.includes('topoplan.policies.Split')) label(targets, name, body);
    else if (type.names.includes('tosca.policies.Placement') && properties.has('location')) {
      const unplaced = (): Governed[] => all().filter(({ node }) => node.kind === 'machine' && !node.location);
      const location = settings('location');
      if (location !== undefined) place(targets ?? unplaced(), asText(location), propertyNode(policy, 'location'));
    } else return warning(body, 'not-enforced', `The policy "${name}" is not enforced.`);
    if (triggers) warning(triggers, 'not-enforced', 'Triggers are not enforced.');
  }

  #order(policy: Draft, settings: Settings, targets: Governed[] | undefined): void {
    const [first, next] = ['first', 'next'].map((key): Role | undefined => {
      const name = settings(key);
      if (name === undefined) return undefined;
      const role = LIFECYCLE_ROLES.find((known) => known === asText(name).replace(/^(Standard|Configure)\./, ''));
      return role ?? unknown(propertyNode(policy, key), 'lifecycle operation', asText(name), LIFECYCLE_ROLES);
    });
    if (!first || !next) return;
    if (first === next) return error(policy.at, 'bad-value', '"first" and "next" have to be different operations.');
    this.orderingRules.push({ nodes: targets?.map(({ node }) => node.name), first, next, at: positionOf(policy.at) });
  }
}

function propertyNode({ at }: Draft, name: string): YamlNode {
  return child(child(at, 'properties'), name) ?? at;
}

/** Placing a component places its machine. */
function place(targets: Governed[], name: string, at: YamlNode): void {
  for (const { node, machine = node } of targets) {
    machine.location ??= { name, at: positionOf(at) };
    if (machine.location.name === name) continue;
    error(
      at,
      'conflicting-placement',
      `"${machine.name}" is placed at both "${machine.location.name}" and "${name}". Keep one.`,
    );
  }
}

/** The policy's name is the target label. */
function label(targets: Governed[] | undefined, name: string, at: YamlNode): void {
  if (!targets) return error(at, 'missing-key', `The split "${name}" needs "targets": its nodes or groups.`);
  for (const { node } of targets) {
    node.label ??= { name, at: positionOf(at) };
    if (node.label.name === name) continue;
    error(at, 'conflicting-labels', `"${node.name}" is in both splits "${node.label.name}" and "${name}". Keep one.`);
  }
}

function retry(policy: Draft, settings: Settings, targets: Governed[], isFallback: boolean): void {
  const [retries = 0, delaySeconds = 1, backoff = 2] = ['retries', 'delay', 'backoff'].map((key) =>
    Number(settings(key)),
  );
  const listed = settings('operations');
  const wanted = Array.isArray(listed) ? listed.map(asText) : undefined;
  const known = new Set<string>();
  for (const operation of targets.flatMap(({ templates }) => templates).flatMap(({ operations }) => operations)) {
    const names = [operation.name, `${operation.interface}.${operation.name}`];
    for (const name of names) known.add(name);
    if (wanted && !names.some((name) => wanted.includes(name))) continue;
    if (!isFallback || !operation.retry) operation.retry = { retries, delaySeconds, backoff };
  }
  for (const name of wanted ?? []) {
    if (!known.has(name)) unknown(propertyNode(policy, 'operations'), 'operation', name, known);
  }
}
