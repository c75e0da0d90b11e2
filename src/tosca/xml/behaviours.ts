import { append } from '../collections.js';
import { suggestion } from '../diagnostics.js';
import type { Artifact, Implementation, Operation, Parameter, Role } from '../topology.js';
import { primaryScript, readArtifact, readDeploymentArtifact } from './artifacts.js';
import { demand, described, isYes, setting, WINERY } from './names.js';
import { withNativeImplementation } from './native.js';
import { TEXT } from './properties.js';
import type { Reading } from './reading.js';
import { type End, endOf, nodeRole, relationshipRole } from './roles.js';
import type { Lineage } from './types.js';
import { childrenAt, type XmlElement } from './xml-tree.js';

type Kind = 'NodeType' | 'RelationshipType';

/** What a type and its implementations give each of its templates. Inputs and outputs are not yet bound. */
interface Behaviour {
  operations: Operation[];
  /** One list for each DeploymentArtifact, by its name. */
  artifacts: Map<string, Artifact[]>;
}

interface Declaration {
  interfaceName: string;
  name: string;
  end: End;
  element: XmlElement;
}

interface Candidate {
  interfaceName: string | undefined;
  operation: string | undefined;
  artifact: Artifact;
  element: XmlElement;
}

export class Behaviours {
  readonly #kind: Kind;
  readonly #reading: Reading;
  /** For each type, its implementations, each followed by those that it derives from. */
  readonly #implementations = new Map<string, XmlElement[]>();
  readonly #known = new Map<Lineage, Behaviour>();

  constructor(kind: Kind, reading: Reading) {
    this.#kind = kind;
    this.#reading = reading;
    const implementationKind = `${kind}Implementation`;
    for (const [name, element] of reading.definitions.all(implementationKind)) {
      if (isYes(setting(element, 'abstract'))) continue;
      const type = reading.types.nameOf(kind, element, kind === 'NodeType' ? 'nodeType' : 'relationshipType');
      for (const inherited of reading.types.lineageOf(implementationKind, name).elements) {
        append(this.#implementations, type, inherited);
      }
    }
  }

  of(lineage: Lineage): Behaviour {
    const behaviour = this.#known.get(lineage) ?? this.#read(lineage);
    this.#known.set(lineage, behaviour);
    return behaviour;
  }

  #read(lineage: Lineage): Behaviour {
    const byType = lineage.names.map((name) => this.#implementations.get(name) ?? []);
    const candidatesByType = byType.map((implementations) => this.#candidates(implementations));
    const declarations = this.#declarations(lineage);
    this.#checkDeclared(candidatesByType[0] ?? [], declarations);

    const candidates = candidatesByType.flat();
    const taken = new Set<Role | undefined>();
    const operations = declarations.map((declaration) => {
      const { role, ...operation } = withNativeImplementation(this.#operation(declaration, candidates));
      const isFirst = role !== undefined && !taken.has(role);
      taken.add(role);
      return isFirst ? { ...operation, role } : operation;
    });

    const artifacts = new Map<string, Artifact[]>();
    for (const implementation of byType.flat()) addDeploymentArtifacts(artifacts, implementation, this.#reading);
    return { operations, artifacts };
  }

  /** Those that name an operation come before those for a whole interface, and those before the rest. */
  #candidates(implementations: XmlElement[]): Candidate[] {
    const precision = ({ interfaceName, operation }: Candidate) => (operation ? 2 : 0) + (interfaceName ? 1 : 0);
    return [...new Set(implementations)]
      .flatMap((implementation) => childrenAt(implementation, 'ImplementationArtifacts', 'ImplementationArtifact'))
      .map((element) => ({
        interfaceName: setting(element, 'interfaceName'),
        operation: setting(element, 'operationName'),
        artifact: readArtifact(element, this.#reading),
        element,
      }))
      .sort((a, b) => precision(b) - precision(a));
  }

  /** The standard merges an interface with the one that it inherits. OpenTOSCA replaces it, so Winery's types do. */
  #declarations({ elements }: Lineage): Declaration[] {
    const { diagnostics } = this.#reading;
    const declarations = new Map<string, Declaration>();
    const replaced = new Set<string>();
    for (const type of elements) {
      const isFromWinery =
        setting(type, 'targetNamespace') !== undefined && [...type.prefixes.values()].includes(WINERY);
      for (const section of type.children.filter(({ name }) => name.endsWith('Interfaces'))) {
        const end = section.name === 'TargetInterfaces' ? 'target' : 'source';
        for (const declared of childrenAt(section, 'Interface')) {
          const interfaceName = demand(declared, 'name', diagnostics);
          if (replaced.has(end + interfaceName)) continue;
          if (isFromWinery) replaced.add(end + interfaceName);
          for (const element of childrenAt(declared, 'Operation')) {
            const name = demand(element, 'name', diagnostics);
            const key = [end, interfaceName, name].join('\0');
            if (!declarations.has(key)) declarations.set(key, { interfaceName, name, end, element });
          }
        }
      }
    }
    return [...declarations.values()];
  }

  #checkDeclared(candidates: Candidate[], declarations: Declaration[]): void {
    for (const candidate of candidates) {
      const { interfaceName, operation, element } = candidate;
      if (interfaceName === undefined && operation === undefined) continue;
      if (declarations.some((declaration) => implementsOperation(candidate, declaration))) continue;
      const interfaces = declarations.map((declaration) => declaration.interfaceName);
      const problem =
        interfaceName !== undefined && !interfaces.includes(interfaceName)
          ? `interface "${interfaceName}".${suggestion(interfaceName, interfaces)}`
          : `operation "${operation ?? ''}".${suggestion(
              operation ?? '',
              declarations.map(({ name }) => name),
            )}`;
      const message = `This artifact never runs, since its type declares no ${problem}`;
      this.#reading.diagnostics.warning('unknown-operation', message, element.at);
    }
  }

  #operation(declaration: Declaration, candidates: Candidate[]): Operation {
    const { interfaceName, name, end, element } = declaration;
    const isNode = this.#kind === 'NodeType';
    const role = isNode ? nodeRole(interfaceName, name) : relationshipRole(name, end);
    const runsOn = isNode ? 'self' : role ? endOf(role) : end;
    return {
      interface: interfaceName,
      name,
      ...(role && { role }),
      ...described(element),
      inputs: readParameters(element, 'Input', this.#reading),
      outputs: readParameters(element, 'Output', this.#reading).map((output) => ({ name: output.name })),
      implementations: candidates
        .filter((candidate) => implementsOperation(candidate, declaration))
        .map(({ artifact }): Implementation => {
          const convention = primaryScript(artifact) === undefined ? 'opentosca' : 'interop';
          return { artifact, dependencies: [], runsOn, convention };
        }),
      at: element.at,
    };
  }
}

function implementsOperation({ interfaceName, operation }: Candidate, declaration: Declaration): boolean {
  return (
    (interfaceName ?? declaration.interfaceName) === declaration.interfaceName &&
    (operation ?? declaration.name) === declaration.name
  );
}

/** Adds the owner's deployment artifacts, except those whose name a more specific owner has taken. */
export function addDeploymentArtifacts(artifacts: Map<string, Artifact[]>, owner: XmlElement, reading: Reading): void {
  const taken = new Set(artifacts.keys());
  for (const element of childrenAt(owner, 'DeploymentArtifacts', 'DeploymentArtifact')) {
    const parts = readDeploymentArtifact(element, reading);
    const name = parts[0]?.name ?? '';
    if (!taken.has(name)) for (const part of parts) append(artifacts, name, part);
  }
}

export function readParameters(owner: XmlElement, direction: 'Input' | 'Output', reading: Reading): Parameter[] {
  return childrenAt(owner, `${direction}Parameters`, `${direction}Parameter`).map((element) => ({
    name: demand(element, 'name', reading.diagnostics),
    type: TEXT,
    required: isYes(setting(element, 'required') ?? 'yes'),
  }));
}
