import * as elements from 'bpmn-elements';
import type { Step } from './agenda.js';
import type { Flow, FlowNode } from './graph.js';
import type { Job } from './job.js';

/** One token's way through one flow node. */
export interface Passage {
  node: FlowNode;
  /** Ends when the token leaves, or is taken away. */
  job: Job;
  /** What the node does, unless it only routes the token. It calls `finish` from a later step. */
  work?: (finish: Step) => void;
  /** The test that guards an outgoing flow, if there is one. */
  condition(flow: Flow): (() => boolean) | undefined;
  /** Gets the flows that the engine took. */
  left(flows: Flow[]): void;
}

// The published types leave out the constructors and the parts of the context that elements are given.
interface Context {
  readonly owner: Carrier;
  clone(environment: undefined, owner: Carrier): Context;
}

export interface Activity {
  readonly context: Context;
  run(): void;
  on(event: 'error', listener: () => void): void;
}

type Element = new (definition: object, context: Context) => Activity;
type Callback = (error?: unknown, result?: boolean) => void;

export const stock = elements as unknown as Record<'Process' | 'ServiceTask' | 'Task', Element> &
  Record<string, Element> & {
    SequenceFlow: new (definition: object, context: Context) => object;
  };
const routers = new Set(['StartEvent', 'EndEvent', 'ExclusiveGateway', 'InclusiveGateway', 'ParallelGateway']);
export const parent = { id: 'run', type: 'bpmn:Process' };

/** The stock formatter asks extensions, over the broker, to amend each message. A run has no extensions. */
const unformatted = { format: (_message: unknown, proceed: Step) => proceed() };

/** Carries real tokens only. The stock flow also sends a "discard" down every branch not taken, and joins count it. */
class TokenFlow extends stock.SequenceFlow {
  readonly #index: number;
  readonly #carrier: Carrier;

  constructor(definition: { index: number }, context: Context) {
    super(definition, context);
    this.#index = definition.index;
    this.#carrier = context.owner;
  }

  take(): void {
    this.#carrier.take(this.#index);
  }

  discard(): void {}

  getCondition(): { execute(message: unknown, callback: Callback): void } | undefined {
    return this.#carrier.conditionOf(this.#index);
  }
}

function WorkService(activity: Activity) {
  return { execute: (_message: unknown, callback: Callback) => activity.context.owner.work(callback) };
}

/** One of the engine's activities. It carries one token at a time, through any flow node of its shape. */
export class Carrier {
  readonly #activity: Activity;
  readonly #onIdle: Step;
  #passage!: Passage;
  #taken: Flow[] = [];
  /** Thrown by the work or by a condition. The engine would wrap it, or carry on. */
  #error: unknown;

  constructor({ id, type, isConditional }: Shape, context: Context, onIdle: Step) {
    const definition = { id, type: `bpmn:${type}`, parent, behaviour: { Service: WorkService } };
    this.#activity = new stock[type]!(definition, context.clone(undefined, this));
    this.#onIdle = onIdle;
    Object.defineProperty(this.#activity, 'formatter', { value: unformatted });
    // Without a listener the engine throws when it finds no flow to take. `left` sees that from the empty list.
    // With one, it publishes all of its events.
    if (isConditional) this.#activity.on('error', () => {});
  }

  carry(passage: Passage): void {
    this.#passage = passage;
    this.#taken = [];
    if (!passage.work) return this.#depart(() => this.#activity.run());
    this.#activity.run();
    if (this.#error) throw this.#error;
  }

  work(callback: Callback): void {
    this.#guard(() => this.#passage.work?.(() => this.#depart(callback)));
  }

  take(index: number): void {
    this.#taken.push(this.#passage.node.outgoing[index]!);
  }

  conditionOf(index: number): ReturnType<TokenFlow['getCondition']> {
    const test = this.#passage.condition(this.#passage.node.outgoing[index]!);
    const execute = (_message: unknown, callback: Callback): void => {
      const result = test && this.#guard(test);
      callback(this.#error, result);
    };
    return test && { execute };
  }

  #depart(advance: Step): void {
    advance();
    if (this.#error) throw this.#error;
    this.#passage.left(this.#taken);
    this.#onIdle();
  }

  #guard<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (error) {
      this.#error = error;
      return undefined;
    }
  }
}

/** All that the engine needs to know of a flow node. */
interface Shape {
  /** A routing key of the engine, the same for equal shapes. */
  id: string;
  type: string;
  isConditional: boolean;
}

export function shapeOf(passage: Passage): Shape {
  const { node, work } = passage;
  const type = work ? 'ServiceTask' : routers.has(node.type) ? node.type : 'Task';
  const isConditional = node.outgoing.some((flow) => passage.condition(flow));
  const id = [type, node.outgoing.length, node.outgoing.findIndex((flow) => flow.isDefault), isConditional].join('_');
  return { id, type, isConditional };
}

/** Each flow names a target of its own, because the engine takes only one of several flows to the same target. */
export function flowDefinitions(sourceId: string, flows: Flow[]): object[] {
  return flows.map(({ isDefault }, index) => {
    const id = `${sourceId}_${index}`;
    return { id, sourceId, targetId: id, isDefault, parent, index, Behaviour: TokenFlow };
  });
}
