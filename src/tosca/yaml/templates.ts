/** Fills drafts with their values and operations. */
import { holdsData } from '../stateful.js';
import type { NodeTemplate, Operation, RelationshipTemplate, Template } from '../topology.js';
import { own } from '../value.js';
import type { ArtifactReader } from './artifacts.js';
import { flagOf } from './definitions.js';
import type { LinkDraft, NodeDraft, Owner, Reading } from './drafts.js';
import { loginOf, machinesUnder, markProvisioning } from './machines.js';
import { OperationReader } from './operations.js';
import { HOSTED_ON } from './requirements.js';
import { child, descriptionOf, membersOf, pick, unknown, unsupported } from './shape.js';
import { error, positionOf } from './tree.js';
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
    const values = new ValueReader(this.#reading, draft);
    const operations = new OperationReader(this.#reading, draft, this.#artifacts);
    const node: NodeTemplate = {
      name: draft.name,
      description: descriptionOf(draft.layers),
      types: draft.type.names,
      kind: this.machines.get(draft) === draft ? 'machine' : 'component',
      ...values.fields(draft),
      capabilities: [...draft.capabilities.values()].map((capability) => ({
        name: capability.name,
        types: capability.type.names,
        ...values.fields(capability),
      })),
      operations: this.#placed(operations.read(), { self: draft }),
      artifacts: [...draft.artifacts].map(([name, layers]) => this.#artifacts.read(layers, values, name)),
      stateful: false,
      at: positionOf(draft.at),
    };
    node.scaling = scalingOf(draft, node);
    node.stateful = markedStateful(draft) ?? holdsData(node);
    if (node.kind === 'machine') {
      node.login = loginOf(node);
      markProvisioning(node.operations);
    }
    this.#templates.set(draft, node);
    this.#implementing.set(draft, operations.implementing);
    return node;
  }

  relationship(draft: LinkDraft): RelationshipTemplate {
    const { name, type, source, target, requirement, capability } = draft;
    const relationship: RelationshipTemplate = {
      name,
      types: type.names,
      source: source.name,
      target: target.name,
      requirement,
      capability,
      kind: type.names.includes(HOSTED_ON) ? 'hosting' : 'dependency',
      ...new ValueReader(this.#reading, draft).fields(draft),
      operations: this.#placed(new OperationReader(this.#reading, draft, this.#artifacts).read(), { source, target }),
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

function scalingOf(draft: NodeDraft, node: NodeTemplate): NodeTemplate['scaling'] {
  const capability = node.capabilities.find(({ types }) => types.includes('tosca.capabilities.Scalable'));
  const scalable = capability && draft.capabilities.get(capability.name);
  if (!scalable) return undefined;
  const [min = 1, declaredMax = 1, initial = min] = ['min_instances', 'max_instances', 'default_instances'].map(
    (name) => {
      const value = own(capability.properties, name)?.value;
      if (value?.kind === 'value') return value.value === 'UNBOUNDED' ? Number.POSITIVE_INFINITY : Number(value.value);
      return (
        value &&
        unsupported(scalable.at, `A function in "${name}"`, 'Write a number, and change it later with "scale".')
      );
    },
  );
  // The default maximum of 1 gives way to a count that the template asks for.
  const isDefault = declaredMax === 1 && !membersOf(scalable.layers, 'properties').has('max_instances');
  const max = isDefault ? Math.max(1, initial) : declaredMax;
  if (!(min >= 0 && min <= initial && initial <= max)) {
    return error(
      scalable.at,
      'bad-value',
      'The counts have to be numbers with 0 <= min_instances <= default_instances <= max_instances.',
    );
  }
  if (min === 1 && max === 1) return undefined;
  return { min, initial, ...(Number.isFinite(max) && { max }) };
}
