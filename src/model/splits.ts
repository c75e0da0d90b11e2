/** The parts of a topology that are deployed by themselves: one for each target label, and scale-out regions. */
import { groupBy } from '../tosca/collections.js';
import { Diagnostics, refusal, suggestion } from '../tosca/diagnostics.js';
import type { Expression } from '../tosca/expression.js';
import { subexpressions } from '../tosca/references.js';
import type { NodeTemplate, Parameter, RelationshipTemplate, Template, Topology } from '../tosca/topology.js';
import { Hosting } from './placement.js';

/** The split of the nodes that no label reaches, or that carry guests of several splits. */
const COMMON = 'common';

export interface Split {
  name: string;
  /** Each node is in one `label` split. A `region` only says what is copied together. */
  kind: 'label' | 'region';
  /** A host comes before its guests. */
  nodes: NodeTemplate[];
  /** Those that start at its nodes. A region also has those that end there. */
  relationships: RelationshipTemplate[];
  /** The nodes outside it that it is related to, or whose values it reads. They have to run already. */
  boundary: string[];
  /** The boundary nodes whose instance the user has to choose. */
  userProvided: string[];
  /** The topology's inputs that it uses. */
  inputs: Parameter[];
}

/** The splits that target labels make. Refuses labels that contradict hosting. */
export function labelledSplits(topology: Topology): Split[] {
  const hosting = new Hosting(topology);
  const labels = spreadLabels(hosting);
  const keyOf = (node: string): string => (labels.get(node) ?? COMMON).toLowerCase();
  const relationships = groupBy(topology.relationships, ({ source }) => keyOf(source));
  return [...groupBy(hosting.order, ({ name }) => keyOf(name))].map(([key, nodes]) => ({
    name: labels.get(nodes[0]!.name) ?? COMMON,
    kind: 'label',
    userProvided: [],
    ...contentOf(topology, nodes, relationships.get(key) ?? []),
  }));
}

/** Empty if the topology has neither labels nor regions. */
export function allSplits(topology: Topology): Split[] {
  const isSplit = topology.regions !== undefined || topology.nodes.some(({ label }) => label);
  return isSplit ? [...labelledSplits(topology), ...regionSplits(topology)] : [];
}

/** A region includes all that its nodes host, since guests are copied with their host. */
function regionSplits(topology: Topology): Split[] {
  const hosting = new Hosting(topology);
  return (topology.regions ?? []).map(({ name, nodes, userProvided }) => {
    const inside = new Set(nodes);
    for (const node of inside) for (const guest of hosting.guestsOf(node)) inside.add(guest.name);
    const members = hosting.order.filter((node) => inside.has(node.name));
    const touching = topology.relationships.filter(({ source, target }) => inside.has(source) || inside.has(target));
    return { name, kind: 'region', userProvided, ...contentOf(topology, members, touching) };
  });
}

/** Winery changes the case of labels, so case tells no two apart. */
export function sameLabel(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** A label holds for all that its node hosts, and for the hosts that carry no other label. */
function spreadLabels(hosting: Hosting): Map<string, string> {
  const diagnostics = new Diagnostics();
  const labelledBelow = new Map<string, NodeTemplate | undefined>();
  for (const node of hosting.order) {
    const host = hosting.hostOf(node.name);
    const below = host && labelledBelow.get(host.name);
    labelledBelow.set(node.name, node.label ? node : below);
    if (!node.label || !below?.label || sameLabel(node.label.name, below.label.name)) continue;
    const message =
      `"${node.name}" has the label "${node.label.name}", but is hosted on "${below.name}", which has "${below.label.name}". ` +
      `Give both the same label, or take the label off "${below.name}".`;
    diagnostics.error('label-contradicts-hosting', message, node.label.at);
  }
  diagnostics.throwIfErrors();

  const labels = new Map<string, string>();
  for (const { name, label } of hosting.order.toReversed()) {
    const [first, ...others] = hosting.guestsOf(name).flatMap((guest) => labels.get(guest.name) ?? []);
    const carried = first !== undefined && others.some((other) => !sameLabel(other, first)) ? COMMON : first;
    const found = label?.name ?? carried;
    if (found !== undefined) labels.set(name, found);
  }
  for (const { name } of hosting.order) {
    const host = hosting.hostOf(name);
    const inherited = host && labels.get(host.name);
    if (inherited !== undefined && !labels.has(name)) labels.set(name, inherited);
  }
  return labels;
}

function contentOf(topology: Topology, nodes: NodeTemplate[], relationships: RelationshipTemplate[]) {
  const parts = [...nodes, ...relationships].flatMap(expressionsOf).flatMap((whole) => [...subexpressions(whole)]);
  const inputs = new Set(parts.flatMap((part) => (part.kind === 'input' ? part.name : [])));
  const boundary = new Set([
    ...relationships.flatMap(({ source, target }) => [source, target]),
    ...parts.flatMap((part) => ('of' in part ? (part.of.node ?? []) : [])),
  ]);
  for (const { name } of nodes) boundary.delete(name);
  return {
    nodes,
    relationships,
    boundary: [...boundary],
    inputs: topology.inputs.filter(({ name }) => inputs.has(name)),
  };
}

function expressionsOf(template: Template): Expression[] {
  const node = 'capabilities' in template ? template : undefined;
  const implementations = template.operations.flatMap((operation) => operation.implementations);
  const artifacts = [
    ...(node?.artifacts ?? []),
    ...implementations.flatMap(({ artifact, dependencies }) => [artifact, ...dependencies]),
  ];
  const holders = [
    ...[template, ...(node?.capabilities ?? [])].flatMap(({ properties, attributes }) => [
      ...Object.values(properties),
      ...Object.values(attributes),
    ]),
    ...template.operations.flatMap(({ inputs }) => inputs),
  ];
  return [
    ...holders.flatMap(({ value }) => value ?? []),
    ...artifacts.flatMap(({ properties }) => Object.values(properties)),
    ...Object.values(node?.login ?? {}).flatMap((value) => value ?? []),
  ];
}

/** Refuses a name that is no split's. */
export function splitsNamed(topology: Topology, names: string[]): Split[] {
  const all = labelledSplits(topology);
  const unknown = names.find((name) => !all.some((split) => sameLabel(split.name, name)));
  if (unknown === undefined) return all.filter((split) => names.some((name) => sameLabel(split.name, name)));
  const known = all.map(({ name }) => name);
  const remedy = ` Give its nodes that target label.${suggestion(unknown, known)}`;
  throw refusal('unknown-split', `The CSAR has no split "${unknown}".${remedy}`);
}

/** The topology with only the nodes of some splits. Refuses if they need a node of another. */
export function deployedPart(topology: Topology, names: string[] | undefined): Topology {
  if (!names) return topology;
  const splits = splitsNamed(topology, names);
  const inside = new Set(splits.flatMap(({ nodes }) => nodes.map(({ name }) => name)));
  const diagnostics = new Diagnostics();
  for (const split of splits) {
    const absent = new Set(split.boundary.filter((name) => !inside.has(name)));
    for (const other of absent.size > 0 ? labelledSplits(topology) : []) {
      const needed = other.nodes.filter(({ name }) => absent.has(name)).map(({ name }) => `"${name}"`);
      if (needed.length === 0) continue;
      const message = `The split "${split.name}" needs ${needed.join(', ')} to run already. Deploy the split "${other.name}" first, or both together.`;
      diagnostics.error('boundary-not-running', message);
    }
  }
  diagnostics.throwIfErrors();
  return {
    ...topology,
    nodes: topology.nodes.filter(({ name }) => inside.has(name)),
    relationships: topology.relationships.filter(({ source }) => inside.has(source)),
  };
}

/** The topology's inputs, of which only those that the deployed splits use are required. */
export function inputsFor(topology: Topology, splits: string[] | undefined): Parameter[] {
  if (!splits) return topology.inputs;
  const used = new Set(splitsNamed(topology, splits).flatMap(({ inputs }) => inputs));
  return topology.inputs.map((input) => (used.has(input) ? input : { ...input, required: false }));
}

/** Per instance of its host. Winery writes "exactly one" on every node, so in a region that is no bound. */
export function mostInstances({ regions = [] }: Topology, { name, scaling }: NodeTemplate): number {
  if (!scaling && !regions.some(({ nodes }) => nodes.includes(name))) return 1;
  return scaling?.max ?? Number.POSITIVE_INFINITY;
}
