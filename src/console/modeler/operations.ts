/** The operations that a plan may call, and which of them a task names. */
import { bindOperation } from '../../bpmn/bind/operations.js';
import { TOPOLOGY } from '../../bpmn/bind/topology-operations.js';
import { Catalog } from '../../bpmn/catalog.js';
import type { BpmnElement } from '../../bpmn/moddle.js';
import { formatRef } from '../../bpmn/operation-ref.js';
import type { OperationRef } from '../../planning/step-graph.js';
import type { Operation, Topology } from '../api/types.js';

export interface Target {
  name: string;
  operations: Operation[];
}

export class Operations {
  static $inject = ['config.topology'];

  readonly topology: Topology;
  /** Nodes, relationships that do something, and the whole application. */
  readonly targets: Target[];
  readonly #catalog: Catalog;

  constructor(topology: Topology) {
    this.topology = topology;
    const links = topology.relationships.filter(({ operations }) => operations.some((one) => one.implemented));
    this.targets = [...topology.nodes, ...links, { name: TOPOLOGY, operations: topology.operations }];
    // Binding looks only at names, which the API's view of a topology has.
    this.#catalog = new Catalog([topology as never]);
  }

  of(target: string | undefined): Operation[] {
    return this.targets.find(({ name }) => name === target)?.operations ?? [];
  }

  /** By the validator's own rules, so a task that binds by its label shows its operation too. */
  boundTo(task: BpmnElement): OperationRef | undefined {
    return bindOperation(task, { catalog: this.#catalog, file: { error: () => undefined } as never })?.ref;
  }
}

export function taskFor(ref: OperationRef): { name: string; implementation: string } {
  const instance = ref.instance === undefined ? '' : `[${ref.instance}]`;
  return { name: `${ref.operation} ${ref.target}${instance}`, implementation: formatRef(ref) };
}

export const operationsModule = { operations: ['type', Operations] };
