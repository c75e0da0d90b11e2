import { type Diagnostics, suggestion } from '../diagnostics.js';
import type { Definitions } from './definitions.js';
import { BASE, demand, localName, qualified, resolveName, setting } from './names.js';
import { childAt, type XmlElement } from './xml-tree.js';

const MAX_ANCESTORS = 100;

/** The types that definitions may use without importing them. */
const BASE_TYPES: Record<string, string[]> = {
  NodeType: [
    'RootNodeType',
    'Tier',
    'SingleNodeTier',
    'ScalableTier',
    'Server',
    'OperatingSystem',
    'WebServer',
    'WebApplication',
    'DBMS',
    'Database',
  ].map((name) => qualified(BASE, name)),
  RelationshipType: ['RootRelationshipType', 'HostedOn', 'DeployedOn', 'DependsOn', 'ConnectsTo'].map((name) =>
    qualified(BASE, name),
  ),
};

/** These kinds only classify, so their name is enough. */
const NEEDS_NO_DEFINITION = new Set(['ArtifactType', 'CapabilityType', 'PolicyType']);

/** A definition and its ancestors, most specific first. */
export interface Lineage {
  names: string[];
  /** Those of them that a file defines. */
  elements: XmlElement[];
}

/** Resolves references to definitions, and reports those that lead nowhere. */
export class Types {
  readonly #definitions: Definitions;
  readonly #diagnostics: Diagnostics;
  readonly #lineages = new Map<string, Lineage>();
  readonly #unambiguous = new Map<string, Map<string, string | undefined>>();
  readonly #hints = new Map<string, string>();

  constructor(definitions: Definitions, diagnostics: Diagnostics) {
    this.#definitions = definitions;
    this.#diagnostics = diagnostics;
  }

  /** The definition of that kind which an attribute of `user` names, if it has the attribute. */
  referenced(kind: string, user: XmlElement, attributeName: string): XmlElement | undefined {
    const text = setting(user, attributeName);
    return text === undefined ? undefined : this.#definitions.all(kind).get(this.nameOf(kind, user, attributeName));
  }

  /** The same object for every user of one type. */
  lineage(kind: string, user: XmlElement, attributeName: string): Lineage {
    return this.lineageOf(kind, this.nameOf(kind, user, attributeName));
  }

  lineageOf(kind: string, name: string): Lineage {
    const lineage = this.#lineages.get(kind + name) ?? this.#climb(kind, name);
    this.#lineages.set(kind + name, lineage);
    return lineage;
  }

  nameOf(kind: string, user: XmlElement, attributeName: string): string {
    const text = demand(user, attributeName, this.#diagnostics);
    if (text === '') return '';
    const name = resolveName(user, text);
    if (this.#definitions.all(kind).has(name) || BASE_TYPES[kind]?.includes(name)) return name;
    // Hand-written files leave the prefix out, which strictly would mean the default namespace.
    const unprefixed = text.includes(':') ? undefined : this.#onlyNamed(kind, text);
    if (unprefixed !== undefined) return unprefixed;
    if (localName(name).includes(':')) {
      const prefix = text.slice(0, text.indexOf(':'));
      const message = `The prefix of "${text}" is not declared. Add xmlns:${prefix}="..." to <Definitions>.`;
      this.#diagnostics.error('unknown-prefix', message, user.at);
    } else if (!NEEDS_NO_DEFINITION.has(kind)) {
      const code = kind.endsWith('Type') ? 'unknown-type' : 'unknown-reference';
      this.#diagnostics.error(code, `The ${kind} "${text}" is not defined.${this.#hint(kind, name)}`, user.at);
    }
    return name;
  }

  #known(kind: string): string[] {
    return [...new Set([...this.#definitions.all(kind).keys(), ...(BASE_TYPES[kind] ?? [])])];
  }

  #onlyNamed(kind: string, local: string): string | undefined {
    let byLocalName = this.#unambiguous.get(kind);
    if (!byLocalName) {
      byLocalName = new Map();
      for (const name of this.#known(kind)) {
        byLocalName.set(localName(name), byLocalName.has(localName(name)) ? undefined : name);
      }
      this.#unambiguous.set(kind, byLocalName);
    }
    return byLocalName.get(local);
  }

  #hint(kind: string, name: string): string {
    let hint = this.#hints.get(kind + name);
    if (hint === undefined) {
      const known = this.#known(kind);
      const namesake = known.find((candidate) => localName(candidate) === localName(name));
      hint = namesake
        ? ` It stands for ${name}; for ${namesake}, use a prefix of that namespace.`
        : ` Define it, or import its file from inside the CSAR.${suggestion(localName(name), known.map(localName))}`;
      this.#hints.set(kind + name, hint);
    }
    return hint;
  }

  #climb(kind: string, start: string): Lineage {
    const parentAttribute = kind.endsWith('Type') ? 'typeRef' : `${kind[0]?.toLowerCase()}${kind.slice(1)}Ref`;
    const lineage: Lineage = { names: [], elements: [] };
    for (let name = start; ; ) {
      lineage.names.push(name);
      const element = this.#definitions.all(kind).get(name);
      if (element) lineage.elements.push(element);
      const derivedFrom = childAt(element, 'DerivedFrom');
      if (!derivedFrom) return lineage;
      name = this.nameOf(kind, derivedFrom, parentAttribute);
      if (lineage.names.includes(name)) {
        const circle = [...lineage.names, name].map(localName).join(' -> ');
        this.#diagnostics.error('inheritance-cycle', `A ${kind} derives from itself: ${circle}.`, derivedFrom.at);
        return lineage;
      }
      if (lineage.names.length > MAX_ANCESTORS) {
        const message = `"${localName(start)}" has more than ${MAX_ANCESTORS} ancestors. Flatten the hierarchy.`;
        this.#diagnostics.error('too-deep', message, derivedFrom.at);
        return lineage;
      }
    }
  }
}
