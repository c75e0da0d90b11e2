import { looksBack, sideOf, workFor } from '../model/lifecycle.js';
import { bottomOf, type Instance, isNode, type Model, required } from '../model/model.js';
import { Selectors } from '../model/selectors.js';
import type { Operation, Role } from '../tosca/topology.js';
import { type Point, Precedence } from './precedence.js';
import type { Step, StepGraph } from './step-graph.js';

export interface PlannedStep extends Step {
  /** The id of the node or relationship instance. */
  instance: string;
  role: Role;
}

export interface PlannedGraph extends StepGraph {
  steps: PlannedStep[];
}

type Draft = Omit<PlannedStep, 'id' | 'after'>;
export type StepPoint = Point<Draft>;

/** Collects the steps of one plan and the order between them. */
export class Steps {
  readonly #order = new Precedence<Draft>();
  readonly #current: Model;
  readonly #target: Model;
  readonly #selectors: Selectors;

  constructor(current: Model, target: Model) {
    this.#current = current;
    this.#target = target;
    this.#selectors = new Selectors(current, target);
  }

  /** The operation that an instance would run for a role, if that does anything. */
  operation({ id }: { id: string }, role: Role): Operation | undefined {
    const { model, instance } = this.#find(id, role);
    return instance && workFor(model, instance, role);
  }

  /** The step in which an instance runs a role's operation; `occasion` tells repeats apart. */
  step({ id }: { id: string }, role: Role, phase = 0, occasion = ''): StepPoint | undefined {
    const { model, instance } = this.#find(id, role);
    const operation = instance && workFor(model, instance, role);
    if (!instance || !operation) return undefined;
    const runsOn = isNode(instance) ? instance : required(model.nodes, instance[sideOf(operation)]);
    const selector = this.#selectors.needed(instance);
    return this.#order.point(`${id} ${role}${occasion}`, phase, {
      instance: id,
      role,
      ref: {
        target: instance.name,
        ...(selector !== undefined && { instance: selector }),
        interface: operation.interface,
        operation: operation.name,
      },
      label: `${operation.name} ${this.#selectors.label(instance)}`,
      row: this.#selectors.label(bottomOf(model, runsOn)),
    });
  }

  milestone({ id }: { id: string }, name: string, phase = 0): StepPoint {
    return this.#order.point(`${id} (${name})`, phase);
  }

  chain(...points: (StepPoint | undefined | false)[]): void {
    this.chainAll(points);
  }

  chainAll(points: (StepPoint | undefined | false)[]): void {
    this.#order.chain(points.filter((point) => !!point));
  }

  graph(name: string): PlannedGraph {
    return { name, steps: this.#order.reduce().map(({ key, item, after }) => ({ id: key, ...item, after })) };
  }

  #find(id: string, role: Role): { model: Model; instance: Instance | undefined } {
    const existing = this.#current.nodes.has(id) || this.#current.relationships.has(id);
    const model = looksBack(role) && existing ? this.#current : this.#target;
    const instance = model.nodes.get(id) ?? model.relationships.get(id);
    // Nothing can run on a lost host, but its location still has to take it back.
    const unreachable = instance && isNode(instance) && instance.lost && !(role === 'delete' && !instance.host);
    return { model, instance: unreachable ? undefined : instance };
  }
}
