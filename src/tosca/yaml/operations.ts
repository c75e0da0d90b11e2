import { cached } from '../collections.js';
import type { Expression } from '../expression.js';
import type { Artifact, Implementation, Operation, OperationInput, OperationOutput } from '../topology.js';
import { own } from '../value.js';
import type { ArtifactReader } from './artifacts.js';
import type { Draft, Owner, Reading } from './drafts.js';
import { gatherOperations, type OperationLayers, RELATIONSHIP_SIDES } from './interfaces.js';
import {
  checkKeys,
  child,
  descriptionOf,
  isNull,
  itemsOf,
  type Layers,
  membersOf,
  pick,
  textOf,
  unknown,
} from './shape.js';
import { error, positionOf, type YamlNode } from './tree.js';
import { ValueReader } from './values.js';

const HOSTS: Record<Owner['kind'], Record<string, Implementation['runsOn']>> = {
  node: { SELF: 'self', HOST: 'self', ORCHESTRATOR: 'orchestrator' },
  relationship: { SOURCE: 'source', TARGET: 'target', ORCHESTRATOR: 'orchestrator' },
};

/** Reads the operations of one template. */
export class OperationReader {
  /** The node's artifacts that implement an operation, by name. */
  readonly implementing = new Set<string>();
  /** Most operations have only the inputs of their interface. */
  readonly #interfaceInputs = new Map<string, OperationInput[]>();
  readonly #owner: Owner;
  readonly #values: ValueReader;
  readonly #artifacts: ArtifactReader;

  constructor(reading: Reading, owner: Owner, artifacts: ArtifactReader) {
    this.#owner = owner;
    this.#values = new ValueReader(reading, owner);
    this.#artifacts = artifacts;
  }

  read(): Operation[] {
    const owner = this.#owner;
    const typeLayers = [...owner.type.layers, ...(owner.kind === 'relationship' ? owner.refinements : [])];
    const gathered = gatherOperations(this.#values.reading.types, owner.kind, typeLayers, owner.layers);
    const operations = gathered.map((operation) => this.#operation(operation));
    const byRole = new Map<string, Operation>();
    for (const operation of operations.toSorted((a, b) => b.implementations.length - a.implementations.length)) {
      if (!operation.role) continue;
      const first = byRole.get(operation.role);
      if (!first) byRole.set(operation.role, operation);
      else operation.role = undefined;
      if (first && operation.implementations.length > 0) {
        const message = `"${owner.name}" implements "${operation.name}" in both "${first.interface}" and "${operation.interface}". Rename one.`;
        error(owner.at, 'ambiguous-operation', message);
      }
    }
    return operations;
  }

  #operation(gathered: OperationLayers): Operation {
    const { name, role, layers } = gathered;
    const node = pick(layers, 'implementation', 'implementation');
    const implementation = node && this.#implementation(node, gathered);
    return {
      interface: gathered.interface,
      name,
      role,
      description: descriptionOf(layers),
      inputs: layers.some((layer) => child(layer, 'inputs'))
        ? this.#inputs(gathered)
        : cached(this.#interfaceInputs, gathered.interface, () => this.#inputs(gathered)),
      outputs: [...membersOf(layers, 'outputs')].map(([output, nodes]) => ({ name: output, to: this.#mapping(nodes) })),
      implementations: implementation ? [implementation] : [],
      at: positionOf(node ?? this.#owner.at),
    };
  }

  #inputs({ declared, assigned }: OperationLayers): OperationInput[] {
    const { definitions } = this.#values.reading;
    const [inTypes, inTemplate] = [membersOf(declared, 'inputs'), membersOf(assigned, 'inputs')];
    // In a template, a map is a value unless it clearly defines one, as Winery writes them.
    const defines = (node: YamlNode): boolean =>
      definitions.namesType(node) &&
      node.kind === 'map' &&
      node.entries.size > 1 &&
      [...node.entries.keys()].every((key) => node.file.grammar.keys.definition.has(key));
    return [...new Set([...inTypes.keys(), ...inTemplate.keys()])].map((name) => {
      const given = inTemplate.get(name)?.findLast((node) => !isNull(node));
      const isDefinition = given !== undefined && defines(given);
      const definition = definitions.define(name, [...(inTypes.get(name) ?? []), ...(isDefinition ? [given] : [])]);
      const node = given && !isDefinition ? given : definition.default;
      const value = node ? this.#values.expression(node, definition) : this.#namesake(name);
      return { name, type: definition.type, required: definition.required && definition.layers.length > 0, value };
    });
  }

  /** An input that nothing assigns takes the template's property or attribute of its name. */
  #namesake(name: string): Expression | undefined {
    if (!hasField(this.#owner, name)) return undefined;
    return { kind: 'field', of: { steps: [] }, names: [name], path: [], live: true };
  }

  #mapping(layers: Layers): OperationOutput['to'] {
    const node = layers.findLast(({ kind }) => kind === 'list') ?? pick(layers, 'mapping') ?? pick(layers, 'value');
    if (!node) return undefined;
    const words = itemsOf(node).map(textOf);
    // 2.0 spells out the way: [SELF, TARGET, CAPABILITY, name, attribute].
    const isSpeltOut = words[0] === 'SELF' && /^(SOURCE|TARGET)$/.test(words[1] ?? '');
    const [end, ...path] = words.slice(isSpeltOut ? 1 : 0).filter((word) => word !== 'CAPABILITY');
    const self = this.#owner;
    const of = end === 'SOURCE' ? 'source' : end === 'TARGET' ? 'target' : 'self';
    const owner =
      of === 'self' ? (end === 'SELF' ? self : undefined) : self.kind === 'relationship' ? self[of] : undefined;
    const attribute = path.pop();
    const capability = owner?.kind === 'node' && path.length === 1 ? owner.capabilities.get(path[0] ?? '') : undefined;
    if (!owner || attribute === undefined || (path.length > 0 && !capability)) {
      const ends = self.kind === 'node' ? 'SELF' : 'SELF, SOURCE or TARGET';
      return error(node, 'bad-output-mapping', `An output maps to [${ends}, optional capability, attribute].`);
    }
    const holder = capability ?? owner;
    if (hasField(holder, attribute)) return { of, capability: capability?.name, attribute };
    return unknown(node, 'attribute', attribute, holder.attributes.keys(), holder.name);
  }

  #implementation(node: YamlNode, { name }: OperationLayers): Implementation | undefined {
    // Some files put the artifact itself where "primary" belongs.
    const isArtifact =
      node.kind === 'scalar' || (!child(node, 'primary') && (child(node, 'file') ?? child(node, 'type')));
    if (!isArtifact) checkKeys(node, 'implementation');
    const primary = isArtifact ? node : child(node, 'primary');
    if (!primary) return error(node, 'missing-key', 'An implementation needs a "primary" artifact.');
    if (primary.kind === 'scalar' && primary.text === '') return undefined;
    if (primary.kind === 'scalar') this.implementing.add(primary.text);
    const side =
      this.#owner.kind === 'node' ? 'self' : (own(RELATIONSHIP_SIDES, name.replaceAll('-', '_')) ?? 'source');
    return {
      artifact: this.#artifact(primary),
      dependencies: itemsOf(child(node, 'dependencies')).map((item) => this.#artifact(item)),
      runsOn: this.#host(child(node, 'operation_host')) ?? side,
      convention: 'tosca',
      timeoutSeconds: timeoutOf(child(node, 'timeout')),
    };
  }

  #artifact(node: YamlNode): Artifact {
    const owner = this.#owner;
    const name = node.kind === 'scalar' ? node.text : undefined;
    const named = name !== undefined && owner.kind === 'node' ? owner.artifacts.get(name) : undefined;
    return named ? this.#artifacts.read(named, this.#values, name) : this.#artifacts.read([node], this.#values);
  }

  #host(node: YamlNode | undefined): Implementation['runsOn'] | undefined {
    const [name, hosts] = [textOf(node), HOSTS[this.#owner.kind]];
    if (!node || name === undefined) return undefined;
    const message = `On a ${this.#owner.kind}, "operation_host" is one of ${Object.keys(hosts).join(', ')}.`;
    return own(hosts, name) ?? error(node, 'bad-value', message);
  }
}

function hasField(owner: Draft, name: string): boolean {
  return owner.attributes.has(name) || owner.properties.has(name);
}

/** Winery writes 0 for no limit. */
function timeoutOf(node: YamlNode | undefined): number | undefined {
  if (!node) return undefined;
  const seconds = Number(textOf(node));
  if (Number.isFinite(seconds) && seconds >= 0) return seconds || undefined;
  return error(node, 'bad-value', '"timeout" takes a number of seconds.');
}
