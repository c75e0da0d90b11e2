/** Turns requirement assignments into relationships. */
import { draft, type LinkDraft, type NodeDraft, type Reading, requiredType, withOriginal } from './drafts.js';
import {
  append,
  checkKeys,
  child,
  entriesOf,
  isNull,
  type Layers,
  namedItemsOf,
  pick,
  textOf,
  unknown,
  unsupported,
} from './shape.js';
import { error, keyOf, warning, type YamlNode } from './tree.js';
import { cached, type Type } from './types.js';

export const HOSTED_ON = 'tosca.relationships.HostedOn';

interface Requirement {
  capability?: Type;
  node?: Type;
  relationship?: Type;
  refinements: Layers;
  min: number;
  max: number;
}

const UNDECLARED: Requirement = { refinements: [], min: 0, max: Number.POSITIVE_INFINITY };

export function requirementsOf({ types }: Reading, nodeType: Type): Map<string, Requirement> {
  const requirements = new Map<string, Requirement>();
  for (const [name, layers] of types.members(nodeType, 'requirements')) {
    for (const layer of layers) if (layer.kind !== 'scalar') checkKeys(layer, 'requirement definition');
    const refinements = layers.flatMap((layer) => child(layer, 'relationship') ?? []);
    const capability = pick(layers, 'capability', 'capability');
    const node = types.resolve('node', pick(layers, 'node'));
    // Some files give the name of the node's capability where its type belongs.
    const isName = node && types.members(node, 'capabilities').has(textOf(capability) ?? '');
    requirements.set(name, {
      capability: isName ? undefined : types.resolve('capability', capability),
      node,
      relationship: types.resolve('relationship', pick(refinements, 'type', 'type')),
      refinements,
      ...occurrencesOf(pick(layers, 'occurrences')),
    });
  }
  return requirements;
}

function occurrencesOf(node: YamlNode | undefined): { min: number; max: number } {
  if (!node) return { min: 1, max: 1 };
  const bounds = node.kind === 'list' ? node.items.map(textOf) : [];
  const [min = Number.NaN, max = Number.NaN] = bounds.map((text) =>
    text === 'UNBOUNDED' ? UNDECLARED.max : Number(text),
  );
  if (bounds.length === 2 && min <= max) return { min, max };
  error(node, 'bad-value', '"occurrences" takes [lowest, highest], such as [0, UNBOUNDED].');
  return UNDECLARED;
}

export class Linker {
  readonly #reading: Reading;
  readonly #nodes: NodeDraft[];
  readonly #templates = new Map<string, { layers: Layers; type?: Type }>();
  readonly #requirements = new Map<Type, Map<string, Requirement>>();
  readonly #candidates = new Map<string, NodeDraft[]>();

  constructor(reading: Reading, relationshipTemplates: YamlNode | undefined) {
    this.#reading = reading;
    this.#nodes = [...reading.nodes.values()].filter((node) => node !== undefined);
    const templates = entriesOf(relationshipTemplates);
    for (const [name, body] of templates) {
      checkKeys(body, 'relationship template');
      const layers = withOriginal(body, templates);
      this.#templates.set(name, {
        layers,
        type: reading.types.resolve('relationship', requiredType(layers, name, body)),
      });
    }
  }

  linkAll(): LinkDraft[] {
    for (const node of this.#nodes) this.#linkNode(node);
    const links = this.#nodes.flatMap((node) => node.links);
    const taken = new Set(this.#reading.nodes.keys());
    const named = new Set<LinkDraft>();
    for (const [name, [link, other]] of this.#reading.links) {
      if (!link || other || taken.has(name)) continue;
      link.name = name;
      taken.add(name);
      named.add(link);
    }
    const repeats = new Map<string, number>();
    for (const link of links.filter((candidate) => !named.has(candidate))) {
      const base = link.name;
      let count = repeats.get(base) ?? 1;
      while (taken.has(link.name)) link.name = `${base}_${++count}`;
      repeats.set(base, count);
      taken.add(link.name);
    }
    return links;
  }

  #linkNode(node: NodeDraft): void {
    const declared = cached(this.#requirements, node.type, () => requirementsOf(this.#reading, node.type));
    // A copy's assignments replace the original's of the same name.
    const assignments = node.layers
      .map((layer) => namedItemsOf(child(layer, 'requirements')))
      .reduce((earlier, later) => [...earlier.filter(([name]) => !later.some(([other]) => other === name)), ...later]);
    const counts = new Map<string, number>();
    for (const [name, assignment] of assignments) {
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const requirement = declared.get(name);
      if (requirement) {
        this.#link(node, name, requirement, assignment);
      } else if (child(assignment, 'relationship')) {
        warning(keyOf(assignment), 'unknown-requirement', `"${node.type.name}" does not declare "${name}". Add it.`);
        this.#link(node, name, UNDECLARED, assignment);
      } else {
        unknown(keyOf(assignment), 'requirement', name, declared.keys(), node.type.name);
      }
    }
    for (const [name, { min, max, relationship }] of declared) {
      const count = counts.get(name) ?? 0;
      if (count >= min && count <= max) continue;
      const isHostless = count === 0 && relationship?.names.includes(HOSTED_ON);
      if (isHostless && node.host) continue;
      const effect = isHostless ? ' Without a host, its operations run on the orchestrator.' : '';
      const bound = count < min ? `at least ${min}` : `at most ${max}`;
      const message = `"${node.name}" has ${count} of the requirement "${name}", and its type asks for ${bound}.`;
      warning(node.at, 'requirement-count', message + effect);
    }
  }

  #link(source: NodeDraft, name: string, requirement: Requirement, assignment: YamlNode): void {
    if (assignment.kind !== 'scalar') checkKeys(assignment, 'requirement assignment');
    const wanted = child(assignment, 'capability');
    const target = this.#target(source, requirement, assignment);
    if (!target) return;
    const capability = this.#capability(target, wanted, requirement);
    if (wanted && !capability)
      unknown(wanted, 'capability', textOf(wanted) ?? '', target.capabilities.keys(), target.name);
    const missing =
      requirement.node && !target.type.names.includes(requirement.node.name) ? requirement.node : undefined;
    const lacks = missing ?? (capability ? undefined : requirement.capability);
    if (lacks) {
      warning(
        assignment,
        'requirement-mismatch',
        `"${name}" asks for ${lacks.name}, which "${target.name}" does not offer.`,
      );
    }

    const given = child(assignment, 'relationship');
    if (given && given.kind !== 'scalar') checkKeys(given, 'relationship template');
    const reference = given && pick([given], 'type', 'type');
    const templateName = textOf(reference) ?? '';
    const template = this.#templates.get(templateName);
    const type = template ? template.type : this.#relationshipType(reference, requirement);
    if (!type) return;
    const layers = [...(template?.layers ?? []), ...(given?.kind === 'map' ? [given] : [])];
    const link: LinkDraft = {
      ...draft(this.#reading, `${source.name}_to_${target.name}`, type, layers, assignment),
      kind: 'relationship',
      source,
      target,
      requirement: name,
      capability,
      refinements: requirement.refinements,
    };
    source.links.push(link);
    if (template) append(this.#reading.links, templateName, link);
    if (type.names.includes(HOSTED_ON)) source.host ??= target;
  }

  #relationshipType(reference: YamlNode | undefined, { relationship, capability }: Requirement): Type | undefined {
    const { types } = this.#reading;
    if (reference) return types.resolve('relationship', reference);
    const isHosting = capability?.names.includes('tosca.capabilities.Container');
    return relationship ?? types.find('relationship', isHosting ? HOSTED_ON : 'tosca.relationships.DependsOn');
  }

  #capability(target: NodeDraft, wanted: YamlNode | undefined, requirement: Requirement): string | undefined {
    const name = textOf(wanted);
    if (name !== undefined && target.capabilities.has(name)) return name;
    const type = wanted ? this.#reading.types.find('capability', name ?? '', wanted.file) : requirement.capability;
    return type && [...target.capabilities.values()].find((offer) => offer.type.names.includes(type.name))?.name;
  }

  #target(source: NodeDraft, requirement: Requirement, assignment: YamlNode): NodeDraft | undefined {
    const { nodes, types } = this.#reading;
    const reference = pick([assignment], 'node', 'node');
    const name = textOf(reference);
    if (name !== undefined && nodes.has(name)) return nodes.get(name);
    const type = reference ? types.find('node', name ?? '', reference.file) : requirement.node;
    if (reference && !type) return unknown(reference, 'node', name ?? '', nodes.keys());
    const filter = child(assignment, 'node_filter');
    if (filter) return unsupported(filter, 'Choosing a target by "node_filter"', 'Name the target under "node".');
    if (isNull(assignment)) return error(assignment, 'unmatched-requirement', 'Name the target of this requirement.');

    const wanted = child(assignment, 'capability');
    const key = [type?.name, textOf(wanted), requirement.capability?.name].join('\0');
    const fits = (node: NodeDraft): boolean =>
      (!type || node.type.names.includes(type.name)) &&
      (!(wanted ?? requirement.capability) || this.#capability(node, wanted, requirement) !== undefined);
    const all = cached(this.#candidates, key, () => this.#nodes.filter(fits));
    const candidates = all.slice(0, 6).filter((node) => node !== source);
    if (candidates.length === 1) return candidates[0];
    const found =
      candidates.length === 0
        ? 'No node fits'
        : `Several nodes (${candidates.map((node) => node.name).join(', ')}) fit`;
    return error(assignment, 'unmatched-requirement', `${found} this requirement. Name its target under "node".`);
  }
}
