/** Turns requirement assignments into relationships. */
import { append, cached } from '../collections.js';
import { flagOf } from './definitions.js';
import {
  directivesOf,
  draft,
  type LinkDraft,
  type NodeDraft,
  type Reading,
  requiredType,
  withOriginal,
} from './drafts.js';
import { checkFilter } from './filters.js';
import { isMachine } from './machines.js';
import { filtersOf, Matcher, type Need } from './matching.js';
import { HOSTED_ON, isHosting, type Requirement, requirementsOf, UNDECLARED } from './requirement-definitions.js';
import { checkKeys, child, entriesOf, type Layers, namedItemsOf, pick, textOf, unknown, unsupported } from './shape.js';
import { blocker, keyOf, looseness, warning, type YamlNode } from './tree.js';
import type { Type } from './types.js';

/** The name of an assignment's target and, in 2.0's `[name, index]`, which instance of it. */
export function targetOf(assignment: YamlNode | undefined): [name?: YamlNode, index?: YamlNode] {
  const node = assignment?.kind === 'list' ? assignment : assignment && pick([assignment], 'node', 'node');
  return node?.kind === 'list' && node.items.length === 2 && node.file.grammar.v2
    ? [node.items[0], node.items[1]]
    : [node];
}

export function adopt(link: LinkDraft): void {
  const { source, target } = link;
  // Saying twice where a node is hosted makes no second host.
  link.isHosting &&= source.host !== target;
  if (link.isHosting) source.host ??= target;
  source.links.push(link);
  target.incoming.push(link);
}

export class Linker {
  readonly #reading: Reading;
  readonly #matcher: Matcher;
  readonly #templates = new Map<string, { layers: Layers; type?: Type }>();
  readonly #requirements = new Map<Type, Map<string, Requirement>>();

  constructor(reading: Reading, relationshipTemplates: YamlNode | undefined) {
    this.#reading = reading;
    this.#matcher = new Matcher(reading);
    const templates = entriesOf(relationshipTemplates);
    for (const [name, body] of templates) {
      checkKeys(body, 'relationship template');
      const layers = withOriginal(body, templates);
      const type = reading.types.resolve('relationship', requiredType(layers, name, body));
      this.#templates.set(name, { layers, type });
    }
  }

  /** Named targets come first, then the mandatory matches, then the optional and the implied ones. */
  linkAll(): void {
    const { nodes, links, statics } = this.#reading;
    const sources = [...nodes.values()].filter((node) => node !== undefined);
    const assigned = sources.map((source) => this.#needsOf(source));
    const open = assigned.flat().filter((need) => !this.#linkByName(need));
    for (const need of open.filter((one) => !isOptional(one))) this.#match(need);
    for (const need of open.filter(isOptional)) this.#match(need);
    for (const [index, source] of sources.entries()) this.#checkCounts(source, assigned[index] ?? []);
    for (const [name, { layers, type }] of this.#templates) {
      if (!type || links.has(name) || nodes.has(name)) continue;
      statics.set(name, draft(this.#reading, name, type, layers, layers.at(-1) as YamlNode));
    }
  }

  #declared({ type }: NodeDraft): Map<string, Requirement> {
    return cached(this.#requirements, type, () => requirementsOf(this.#reading, type));
  }

  #needsOf(source: NodeDraft): Need[] {
    const declared = this.#declared(source);
    // A copy's assignments replace the original's of the same name.
    const assignments = source.layers
      .map((layer) => namedItemsOf(child(layer, 'requirements')))
      .reduce((earlier, later) => [...earlier.filter(([name]) => !later.some(([other]) => other === name)), ...later]);
    return assignments.flatMap(([name, assignment]) => {
      if (assignment.kind === 'map') checkKeys(assignment, 'requirement assignment');
      const scopes = directivesOf(assignment);
      if (scopes.includes('external') && !scopes.includes('internal')) {
        unsupported(assignment, 'A target outside this service', 'Describe the target as a node.');
      }
      const requirement = declared.get(name);
      if (requirement) return { source, name, requirement, assignment };
      if (!child(assignment, 'relationship')) {
        return unknown(keyOf(assignment), 'requirement', name, declared.keys(), source.type.name) ?? [];
      }
      looseness(keyOf(assignment), 'unknown-requirement', `"${source.type.name}" does not declare "${name}". Add it.`);
      return { source, name, requirement: UNDECLARED, assignment };
    });
  }

  /** False if the target is still to be found. */
  #linkByName(need: Need): boolean {
    const { nodes, types, substituting } = this.#reading;
    for (const filter of filtersOf(need)) checkFilter(filter);
    const [reference] = targetOf(need.assignment);
    const name = textOf(reference);
    if (!reference || name === undefined) return substituting?.fills(need.source, need.name) ?? false;
    if (!nodes.has(name)) {
      need.nodeType = types.find('node', name, reference.file);
      return need.nodeType ? false : (unknown(reference, 'node', name, nodes.keys()) ?? true);
    }
    const target = nodes.get(name);
    const link = target && this.#draftLink(need, target);
    if (link) this.#checkOffer(need, link);
    if (link) this.#add(need, link);
    else need.source.unmet.add(need.name);
    return true;
  }

  #checkOffer({ name, requirement, assignment }: Need, { target, capability, at }: LinkDraft): void {
    const wanted = child(assignment, 'capability');
    if (wanted && !capability)
      unknown(wanted, 'capability', textOf(wanted) ?? '', target.capabilities.keys(), target.name);
    const missing =
      requirement.node && !target.type.names.includes(requirement.node.name) ? requirement.node : undefined;
    const lacks = missing ?? (capability ? undefined : requirement.capability);
    if (lacks)
      looseness(at, 'requirement-mismatch', `"${name}" asks for ${lacks.name}, which "${target.name}" does not offer.`);
  }

  /** It takes one template, or exactly as many as are wanted. Among more, none is guessed at. */
  #match(need: Need, wanted = countOf(need)): void {
    const { source, name, assignment } = need;
    const found = this.#matcher.candidates(need, wanted, (target) => this.#draftLink(need, target));
    if (found.length === 1 || (found.length > 1 && found.length === wanted)) {
      for (const link of found) this.#add(need, { ...link, isOneOfSeveral: found.length > 1 });
      const targets = found.map(({ target }) => `"${target.name}"`).join(' and ');
      if (!assignment)
        warning(
          source.at,
          'implied-requirement',
          `"${source.name}" leaves "${name}" open, so ${targets} is taken. Name it under "requirements".`,
        );
      return;
    }
    if (found.length === 0 && isOptional(need)) return;
    source.unmet.add(name);
    const which =
      found.length === 0 ? 'No node fits' : `Several nodes (${found.map(({ target }) => target.name).join(', ')}) fit`;
    const message = `${which} the requirement "${name}" of "${source.name}". Name its target.`;
    if (assignment || source.at.file.grammar.strict)
      return blocker(assignment ?? source.at, 'unmatched-requirement', message);
    source.unmet.delete(name);
    const effect = isHosting(need.requirement.relationship)
      ? ' Without a host, its operations run on the orchestrator.'
      : '';
    warning(source.at, 'requirement-count', message + effect);
  }

  #checkCounts(source: NodeDraft, needs: Need[]): void {
    for (const [name, requirement] of this.#declared(source)) {
      const { min, max, relationship, isNormative } = requirement;
      const own = needs.filter((need) => need.name === name);
      if (this.#reading.substituting?.fills(source, name) || own.some(hasComputedCount)) continue;
      if (own.length === 0) {
        const isSettled = isHosting(relationship) && (source.host ?? isMachine(source));
        // The 2.0 profile makes all of its requirements optional.
        const isWaived = source.at.file.grammar.v2 && isNormative;
        if (min > 0 && !isSettled && !isWaived && !source.isAbstract) this.#match({ source, name, requirement }, min);
        continue;
      }
      const sum = (some: Need[]): number => some.reduce((total, need) => total + countOf(need), 0);
      const [least, most] = [sum(own.filter((need) => !isOptional(need))), sum(own)];
      if (least >= min && most <= max) continue;
      const [count, bound] = least < min ? [least, `at least ${min}`] : [most, `at most ${max}`];
      looseness(
        source.at,
        'requirement-count',
        `"${source.name}" has ${count} of the requirement "${name}", and its type asks for ${bound}.`,
      );
    }
  }

  #add(need: Need, link: LinkDraft): void {
    const verdict = this.#matcher.admit(need, link);
    const filter = filtersOf(need).at(-1) ?? link.at;
    if (verdict === 'model')
      unsupported(filter, 'A filter on values that are set at run time', 'Filter on properties.');
    else if (!verdict)
      blocker(
        filter,
        'unmatched-requirement',
        `"${link.target.name}" does not pass the filter on "${need.name}". Name another target.`,
      );
    adopt(link);
    const template = textOf(relationshipOf(need)) ?? '';
    if (this.#templates.has(template)) append(this.#reading.links, template, link);
  }

  #draftLink(need: Need, target: NodeDraft): LinkDraft | undefined {
    const { source, name, requirement, assignment } = need;
    const given = child(assignment, 'relationship');
    if (given && given.kind !== 'scalar') checkKeys(given, 'relationship template');
    const reference = relationshipOf(need);
    const template = this.#templates.get(textOf(reference) ?? '');
    const type = template ? template.type : this.#relationshipType(reference, need);
    if (!type) return undefined;
    const layers = [...(template?.layers ?? []), ...(given?.kind === 'map' ? [given] : [])];
    return {
      ...draft(this.#reading, `${source.name}_to_${target.name}`, type, layers, assignment ?? source.at),
      kind: 'relationship',
      source,
      target,
      requirement: name,
      assignment,
      capability: this.#matcher.capabilityOf(target, need),
      refinements: requirement.refinements,
      isHosting: isHosting(type),
    };
  }

  #relationshipType(reference: YamlNode | undefined, { name, requirement, source }: Need): Type | undefined {
    const { types } = this.#reading;
    if (reference) return types.resolve('relationship', reference);
    const hosts =
      requirement.capability?.names.includes('tosca.capabilities.Container') ||
      (name === 'host' && source.at.file.grammar.strict);
    return requirement.relationship ?? types.find('relationship', hosts ? HOSTED_ON : 'tosca.relationships.DependsOn');
  }
}

function relationshipOf({ assignment }: Need): YamlNode | undefined {
  const given = child(assignment, 'relationship');
  return given && pick([given], 'type', 'type');
}

function isOptional({ assignment }: Need): boolean {
  return flagOf(child(assignment, 'optional')) === true;
}

function hasComputedCount({ assignment }: Need): boolean {
  const count = child(assignment, 'count');
  return count !== undefined && count.file.grammar.callIn(count) !== undefined;
}

function countOf(need: Need): number {
  return hasComputedCount(need) ? 1 : Number(textOf(child(need.assignment, 'count')) ?? 1);
}

/** Gives each link a name that no node or other link has: its template's, if it is the only use of that. */
export function nameLinks(links: LinkDraft[], nodes: NodeDraft[], byTemplate: Reading['links']): void {
  const taken = new Set(nodes.map(({ name }) => name));
  const named = new Set<LinkDraft>();
  for (const [name, [link, other]] of byTemplate) {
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
}
