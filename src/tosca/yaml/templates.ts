/** Fills drafts with their values and operations. */
import { holdsData } from '../stateful.js';
import type { NodeTemplate, Operation, RelationshipTemplate, Template } from '../topology.js';
import { own } from '../value.js';
import type { ArtifactReader } from './artifacts.js';
import { pairingOf, scalingOf } from './counts.js';
import { flagOf } from './definitions.js';
import type { LinkDraft, NodeDraft, Owner, Reading } from './drafts.js';
import { readFields, readOutputs } from './fields.js';
import { addLifecycle, loginOf, machinesUnder, markProvisioning } from './machines.js';
import { OperationReader } from './operations.js';
import { child, descriptionOf, pick, unknown } from './shape.js';
import type { Substitution } from './substitution.js';
import { positionOf, warning } from './tree.js';
import { ValueReader } from './values.js';

export class TemplateReader {
  readonly machines: Map<NodeDraft, NodeDraft | undefined>;
  readonly #reading: Reading;
  readonly #artifacts: ArtifactReader;
  readonly #templates = new Map<Owner, Template>();
  readonly #implementing = new Map<NodeDraft, Set<string>>();

  constructor(reading: Reading, nodes: NodeDraft[], artifacts: ArtifactReader) {
    this.#reading = reading;
    this.#artifacts = artifacts;
    this.machines = machinesUnder(nodes);
  }

  node(draft: NodeDraft): NodeTemplate {
    const values = new ValueReader(draft.reading, draft);
    const operations = new OperationReader(draft.reading, draft, this.#artifacts);
    const node: NodeTemplate = {
      name: draft.name,
      description: descriptionOf(draft.layers),
      types: draft.type.names,
      kind: this.machines.get(draft) === draft ? 'machine' : 'component',
      ...readFields(draft, values),
      capabilities: [...draft.capabilities.values()].map((capability) => ({
        name: capability.name,
        types: capability.type.names,
        ...readFields(capability, values),
      })),
      operations: draft.substitution ? [] : this.#placed(operations.read(), { self: draft }),
      artifacts: [...draft.artifacts].map(([name, layers]) => this.#artifacts.read(layers, values, name)),
      stateful: false,
      at: positionOf(draft.at),
    };
    node.scaling = scalingOf(draft);
    node.stateful = markedStateful(draft) ?? holdsData(node);
    if (draft.substitution) exposeOutputs(draft.substitution, node);
    if (node.kind === 'machine') {
      addLifecycle(node.operations);
      node.login = loginOf(node);
      markProvisioning(node.operations);
    }
    this.#templates.set(draft, node);
    this.#implementing.set(draft, operations.implementing);
    return node;
  }

  relationship(draft: LinkDraft): RelationshipTemplate {
    const { name, type, source, target, requirement, capability, reading } = draft;
    const operations = draft.isShadow ? [] : new OperationReader(reading, draft, this.#artifacts).read();
    const relationship: RelationshipTemplate = {
      name,
      types: type.names,
      source: source.name,
      target: target.name,
      requirement,
      capability,
      kind: kindOf(draft, operations),
      pairing: pairingOf(draft),
      ...readFields(draft, new ValueReader(reading, draft)),
      operations: this.#placed(operations, { source, target }),
      at: positionOf(draft.at),
    };
    this.#templates.set(draft, relationship);
    return relationship;
  }

  /** Settles what depends on functions elsewhere, so call it after the last value has been read. */
  finish(): void {
    for (const { owner, operation: wanted, at } of this.#reading.wantedOutputs) {
      const operations = this.#templates.get(owner)?.operations ?? [];
      const type = this.#reading.types.find('interface', wanted.interface, at.file);
      const names = [wanted.interface, type?.name.split('.').at(-1)];
      const found = operations.find(
        (operation) => operation.name === wanted.operation && names.includes(operation.interface),
      );
      if (!found) {
        const known = operations.map((operation) => `${operation.interface}.${operation.name}`);
        unknown(at, 'operation', `${wanted.interface}.${wanted.operation}`, known, owner.name);
        continue;
      }
      wanted.interface = found.interface;
      if (!found.outputs.some(({ name }) => name === wanted.name)) found.outputs.push({ name: wanted.name });
    }
    for (const [draft, implementing] of this.#implementing) {
      const node = this.#templates.get(draft) as NodeTemplate;
      node.artifacts = node.artifacts.filter(
        ({ name, deployPath }) =>
          !implementing.has(name) ||
          deployPath !== undefined ||
          this.#reading.wantedArtifacts.has(draft.artifacts.get(name) ?? []),
      );
    }
  }

  /** Where there is no machine, the orchestrator runs the operation. */
  #placed(operations: Operation[], ends: Record<string, NodeDraft>): Operation[] {
    for (const implementation of operations.flatMap(({ implementations }) => implementations)) {
      const end = own(ends, implementation.runsOn);
      if (end && !this.machines.get(end)) implementation.runsOn = 'orchestrator';
    }
    return operations;
  }
}

/** Only a template can take the mark off. */
function markedStateful({ type, layers }: NodeDraft): boolean | undefined {
  const mark = (of: typeof layers): boolean | undefined =>
    flagOf(
      pick(
        of.flatMap((layer) => child(layer, 'metadata') ?? []),
        'stateful',
      ),
    );
  return mark(layers) ?? (mark(type.layers) || undefined);
}

/** The facade shows the outputs, and the mapped capabilities, of the template within. */
function exposeOutputs({ offer, reading }: Substitution, facade: NodeTemplate): void {
  const outputs = readOutputs(child(offer.body, 'outputs'), new ValueReader(reading));
  const attributes = Object.entries(facade.attributes).map(([name, field]) => {
    const output = outputs.find((one) => one.name === (offer.mappings.outputs.get(name) ?? name));
    return [name, output ? { type: field.type, value: output.value } : field] as const;
  });
  facade.attributes = Object.fromEntries(attributes);
  for (const capability of facade.capabilities) {
    const [inner = '', offered] = offer.mappings.capabilities.get(capability.name) ?? [];
    const of = { node: reading.nodes.get(inner)?.name, steps: [] };
    if (of.node === undefined) continue;
    for (const [name, field] of Object.entries({ ...capability.attributes, ...capability.properties })) {
      field.value = { kind: 'field', of, capability: offered, names: [name], path: [], live: true };
    }
  }
}

/** Peers may name each other, or a node itself, where that is all that the relationship does. */
function kindOf(link: LinkDraft, operations: Operation[]): RelationshipTemplate['kind'] {
  const { source, target, type } = link;
  if (link.isHosting) return 'hosting';
  const isIdle = operations.every(({ implementations }) => implementations.length === 0);
  const isMeantToOrder = source === target ? link.requirement === 'dependency' : /(^|\.)DependsOn$/.test(type.name);
  if (!isIdle || isMeantToOrder) return 'dependency';
  const shorter = target.links.length < source.incoming.length ? target.links : source.incoming;
  if (!shorter.some((other) => other.source === target && other.target === source && other.type === type))
    return 'dependency';
  warning(
    link.at,
    'unordered',
    `"${source.name}" and "${target.name}" refer to each other, so this does not order them.`,
  );
  return 'none';
}
