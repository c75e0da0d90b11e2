import type { Step } from '../../planning/step-graph.js';
import { refusal, suggestion } from '../../tosca/diagnostics.js';
import { fold } from '../catalog.js';
import { Ids } from '../write/flow.js';
import { writePlan } from '../write/write-plan.js';
import { type EditablePlan, readSteps } from './read-steps.js';
import type { Neighbours, StepData } from './step-order.js';
import { refOf } from './task-options.js';

/** Steps are named by id, by label or as `Node.operation`. */
export interface Place {
  after?: string | string[];
  before?: string | string[];
}

/** Opens a generated plan for changes to its order. */
export async function editPlan(xml: string): Promise<PlanEditor> {
  return new PlanEditor(await readSteps(xml));
}

/** A change that is refused leaves the plan as it was. */
export class PlanEditor {
  constructor(private readonly plan: EditablePlan) {}

  /** Each comes later than those in its `after`. */
  get steps(): Step[] {
    return this.plan.order.sorted();
  }

  /** The other steps keep their order. */
  remove(step: string): this {
    this.plan.order.remove(this.#find(step));
    return this;
  }

  /** The step keeps as much of its old order as the new place allows; the other steps keep all of theirs. */
  move(step: string, place: Place): this {
    this.plan.order.move(this.#find(step), this.#neighbours(place));
    return this;
  }

  /** Given only `after`, what followed those steps now follows the new one; likewise for `before`. */
  insert(
    target: string,
    operation: string,
    options: Place & { interface?: string; instance?: number | string; label?: string },
  ): this {
    const { order } = this.plan;
    const neighbours = this.#neighbours(options);
    const { label = `${operation} ${target}` } = options;
    const { members } = order;
    const beside = [...neighbours.after, ...neighbours.before, ...members].find(({ ref }) => ref.target === target);
    const id = new Ids(members.map((step) => step.id)).from(label);
    order.insert({ id, label, ref: refOf(target, operation, options), row: beside?.row ?? target }, neighbours);
    return this;
  }

  /** The diagram is laid out afresh. */
  toXml(): Promise<string> {
    return writePlan({ name: this.plan.name, steps: this.steps }, this.plan);
  }

  #neighbours({ after = [], before = [] }: Place): Neighbours {
    const find = (names: string | string[]): StepData[] => [names].flat().map((name) => this.#find(name));
    return { after: find(after), before: find(before) };
  }

  #find(name: string): StepData {
    const { members } = this.plan.order;
    const wanted = fold(name);
    const matches = members.filter(({ label, ref }) =>
      [label, `${ref.target}.${ref.operation}`].map(fold).includes(wanted),
    );
    const step = members.find(({ id }) => id === name) ?? (matches.length === 1 ? matches[0] : undefined);
    if (step) return step;
    if (matches.length > 1) {
      const ids = matches.map(({ id }) => id).join(', ');
      throw refusal('ambiguous-step', `Several steps match "${name}". Name one by its id: ${ids}.`);
    }
    const labels = members.map(({ label }) => label);
    throw refusal('unknown-step', `The plan has no step "${name}".${suggestion(name, labels)}`);
  }
}
