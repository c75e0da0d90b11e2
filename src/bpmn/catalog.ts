import type { OperationRef } from '../planning/step-graph.js';
import { append } from '../tosca/collections.js';
import { suggestion } from '../tosca/diagnostics.js';
import type { NodeTemplate, Operation, RelationshipTemplate, Template, Topology } from '../tosca/topology.js';

export type Resolution = { template: Template; operation: Operation } | { problem: string };

/** A name as labels compare it: without regard to case, line breaks or how its letters are composed. */
export function fold(name: string): string {
  return name.normalize('NFC').replace(/\s+/g, ' ').trim().toLowerCase();
}

/** Each suggestion compares every name, so a plan full of unknown names gets only this many. */
export const MAX_SUGGESTIONS = 100;

/** The nodes and relationships that a plan may name. */
export class Catalog {
  readonly #templates = new Map<string, Template>();
  readonly #folded = new Map<string, Template[]>();
  readonly #outgoing = new Map<string, RelationshipTemplate[]>();
  readonly #suggestions = new Map<string, string>();

  /** Where topologies share a name, the later one wins. */
  constructor(topologies: readonly Topology[]) {
    for (const { nodes, relationships } of topologies) {
      for (const template of [...nodes, ...relationships]) this.#templates.set(template.name, template);
    }
    for (const template of this.#templates.values()) {
      append(this.#folded, fold(template.name), template);
      if (!isNode(template)) append(this.#outgoing, template.source, template);
    }
  }

  get nodes(): NodeTemplate[] {
    return [...this.#templates.values()].filter(isNode);
  }

  template(name: string): Template | undefined {
    return this.#templates.get(name);
  }

  node(name: string): NodeTemplate | undefined {
    const template = this.template(name);
    return template && isNode(template) ? template : undefined;
  }

  /** The template of exactly that name, else the only one that differs in case or white space alone. */
  lookUp(name: string): Template | undefined {
    const exact = this.template(name);
    if (exact) return exact;
    const alike = this.#folded.get(fold(name));
    return alike?.length === 1 ? alike[0] : undefined;
  }

  /** The relationships whose source is the node. */
  outgoing(node: string): readonly RelationshipTemplate[] {
    return this.#outgoing.get(node) ?? [];
  }

  resolve(ref: OperationRef): Resolution {
    const template = this.template(ref.target);
    if (!template) return { problem: this.unknownNode(ref.target) };
    const found = findOperation(template, ref.interface, ref.operation);
    return 'problem' in found ? found : { template, operation: found.operation };
  }

  unknownNode(name: string): string {
    if (!this.#suggestions.has(name) && this.#suggestions.size < MAX_SUGGESTIONS) {
      this.#suggestions.set(name, suggestion(name, this.#templates.keys()));
    }
    return `There is no node "${name}".${this.#suggestions.get(name) ?? ''}`;
  }
}

export function isNode(template: Template): template is NodeTemplate {
  return !('source' in template);
}

/**
 * An interface matches exactly, else by its last URI segment or dotted part, ignoring case.
 * An operation matches by its name, else ignoring case, else by its role.
 */
export function findOperation(
  template: Pick<Template, 'name' | 'operations'>,
  interfaceName: string | undefined,
  name: string,
): { operation: Operation } | { problem: string } {
  const offered = interfaceName === undefined ? template.operations : operationsOf(template, interfaceName);
  if (interfaceName !== undefined && offered.length === 0) {
    const known = template.operations.map((operation) => lastPart(operation.interface));
    return { problem: `"${template.name}" has no interface "${interfaceName}".${suggestion(interfaceName, known)}` };
  }
  const matches = firstMatches(offered, [
    (operation) => operation.name === name,
    (operation) => fold(operation.name) === fold(name),
    (operation) => operation.role === fold(name),
  ]);
  const [operation] = matches;
  if (!operation) {
    const where = interfaceName === undefined ? '' : ` in interface "${interfaceName}"`;
    const known = offered.map((candidate) => candidate.name);
    return { problem: `"${template.name}" has no operation "${name}"${where}.${suggestion(name, known)}` };
  }
  if (matches.length === 1) return { operation };
  const interfaces = matches.map((match) => match.interface).join(', ');
  return {
    problem: `"${template.name}" has an operation "${name}" in several interfaces. Name one of: ${interfaces}.`,
  };
}

function operationsOf(template: Pick<Template, 'operations'>, interfaceName: string): Operation[] {
  return firstMatches(template.operations, [
    (operation) => operation.interface === interfaceName,
    (operation) => fold(operation.interface) === fold(interfaceName),
    (operation) => fold(lastPart(operation.interface)) === fold(lastPart(interfaceName)),
  ]);
}

function firstMatches(operations: Operation[], tests: ((operation: Operation) => boolean)[]): Operation[] {
  for (const test of tests) {
    const matches = operations.filter(test);
    if (matches.length > 0) return matches;
  }
  return [];
}

function lastPart(interfaceName: string): string {
  return interfaceName.split(/[/.:#}]/).findLast((part) => part !== '') ?? interfaceName;
}
