/** The settings that put a split on chosen boundary instances. The target model follows from them. */
import {
  type Model,
  type NodeInstance,
  releaseOf,
  required,
  type Settings,
  slotOf,
  stackOf,
} from '../../model/model.js';
import { mostInstances, type Split } from '../../model/splits.js';
import { groupBy } from '../../tosca/collections.js';
import type { Diagnostics } from '../../tosca/diagnostics.js';
import type { NodeTemplate } from '../../tosca/topology.js';
import { own } from '../../tosca/value.js';

/** The index of an instance, by the name of its boundary node. */
export type Choices = ReadonlyMap<string, number>;

interface Root {
  node: NodeTemplate;
  host?: string;
}

/** The nodes that a copy of the split begins with. A provider only supplies machines, and is never copied. */
export function rootsOf({ nodes, relationships }: Split): Root[] {
  const copied = nodes.filter(({ kind }) => kind !== 'provider');
  const inside = new Set(copied.map(({ name }) => name));
  const hosting = relationships.filter(({ kind }) => kind === 'hosting');
  const hosts = new Map(hosting.map(({ source, target }) => [source, target]));
  return copied
    .map((node) => ({ node, host: hosts.get(node.name) }))
    .filter(({ host }) => host === undefined || !inside.has(host));
}

/** The boundary nodes that the split stands on or points at, so that their instance can be chosen. */
export function choosableIn({ relationships, boundary }: Split): string[] {
  const targets = new Set(relationships.map(({ target }) => target));
  return boundary.filter((name) => targets.has(name));
}

/** One more instance of each root, on the chosen instance of its host, else on the first. */
export function withCopy(base: Model, split: Split, choices: Choices, diagnostics?: Diagnostics): Settings {
  const instances = groupBy(base.nodes.values(), ({ name }) => name);
  const extras = { ...base.settings.extras };
  for (const { node, host = '' } of rootsOf(split)) {
    const hosts = (instances.get(host) ?? []).toSorted((a, b) => a.index - b.index);
    const chosen = hosts.find(({ index }) => index === choices.get(host)) ?? hosts[0];
    const count = (instances.get(node.name) ?? []).filter((one) => one.host === chosen?.id).length;
    const most = mostInstances(releaseOf(base).topology, node);
    if (count >= most) {
      const where = chosen ? ` on ${host}[${chosen.index}]` : '';
      const remedy = hosts.length > 1 ? 'Choose another instance of its host, or widen' : 'Widen';
      const message = `"${split.name}" runs already, and cannot be copied: the CSAR allows ${most} of "${node.name}"${where}. ${remedy} its max instances.`;
      diagnostics?.error('out-of-bounds', message);
    }
    const [earlier, index] = [own(extras, node.name), chosen?.index ?? 0];
    extras[node.name] = { ...earlier, [index]: (earlier?.[index] ?? 0) + 1 };
  }
  return { ...base.settings, extras };
}

/** Takes a split that `whole` has on every instance of its hosts off those that were not chosen. */
export function onChosenHosts(whole: Model, split: Split, choices: Choices): Settings {
  const instances = groupBy(whole.nodes.values(), ({ name }) => name);
  const extras = { ...whole.settings.extras };
  for (const { node, host = '' } of rootsOf(split)) {
    if (!choices.has(host)) continue;
    const byHost = groupBy(instances.get(node.name) ?? [], (one) => one.host);
    const counts = [...byHost].map(([id, guests]): [number, number] => [
      required(whole.nodes, id).index,
      -guests.length,
    ]);
    extras[node.name] = Object.fromEntries(counts.filter(([index]) => index !== choices.get(host)));
  }
  return { ...whole.settings, extras };
}

/**
 * Ties what `next` adds to `base` to the chosen boundary instances. With `orFirst`, what has several to choose
 * from and no choice is tied to the first.
 */
export function withPins(base: Model, next: Model, split: Split, choices: Choices, orFirst: boolean): Settings {
  const choosable = new Set(choosableIn(split));
  const ends = [...next.relationships.values()]
    .map(({ name, source, target }) => ({ name, from: required(next.nodes, source), to: required(next.nodes, target) }))
    .filter(({ from, to }) => !base.nodes.has(from.id) && choosable.has(to.name) && from.host !== to.id);
  const rootOf = (node: NodeInstance): NodeInstance => stackOf(next, node).findLast(({ id }) => !base.nodes.has(id))!;
  const pins = { ...next.settings.pins };
  for (const candidates of groupBy(ends, ({ name, from }) => `${name} ${from.id}`).values()) {
    const { from, to } = candidates.reduce((a, b) => (b.to.index < a.to.index ? b : a));
    const index = choices.get(to.name) ?? (orFirst && candidates.length > 1 ? to.index : undefined);
    const slot = slotOf(rootOf(from));
    if (index !== undefined) pins[slot] = { ...pins[slot], [to.name]: index };
  }
  return { ...next.settings, pins };
}
