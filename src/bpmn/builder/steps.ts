import { refusal } from '../../tosca/diagnostics.js';
import { stripFeel } from '../feel.js';
import { attributeFeel, extensionElements, writeToModel } from '../write/data.js';
import { expression } from '../write/document.js';
import { connect, type FlowNode } from '../write/flow.js';
import type { XmlElement } from '../write/xml.js';
import { Path, type Tail } from './draft.js';
import {
  Feel,
  mappingsOf,
  type NewNode,
  type NodeTaskOptions,
  type OperationOptions,
  serviceTask,
  type TaskOptions,
} from './task-options.js';

/** Adds the steps of a branch, a loop or a handler. */
export type Body = (steps: Steps) => Steps | void;

export interface RepeatOptions {
  label?: string;
  /** All rounds at once, rather than one after the other. */
  parallel?: boolean;
}

const compensation = { tag: 'compensateEventDefinition' };

/** A sequence of steps. Each method adds to its end. Conditions are FEEL. */
export class Steps {
  /** What `onError` and `undoWith` refer to. */
  #latest?: FlowNode;
  #undoable?: FlowNode;

  constructor(private readonly path: Path) {}

  /** An operation of a node, of a relationship, or of `Topology`. */
  operation(target: string, operation: string, options: OperationOptions = {}): this {
    return this.#activity(serviceTask(target, operation, options), options.writes);
  }

  /** A script that runs on the node's host, in `sh` unless told otherwise. */
  script(node: string, source: string, options: NodeTaskOptions & { language?: 'sh' | 'python' } = {}): this {
    const { label = `script on ${node}`, language = 'sh', instance, writes } = options;
    const attributes = { scriptFormat: language, 'tosca:node': node };
    const children = [...mappingsOf(options, instance), { tag: 'script', text: source }];
    return this.#activity({ tag: 'scriptTask', name: label, attributes, children }, writes);
  }

  /** Sets a variable to the value of a FEEL expression. */
  set(variable: string, value: string): this {
    const attributes = { scriptFormat: 'feel', 'tosca:resultVariable': variable };
    const children = [{ tag: 'script', text: stripFeel(value) }];
    return this.#activity({ tag: 'scriptTask', name: `set ${variable}`, attributes, children });
  }

  /** Runs another plan of the CSAR. */
  call(plan: string, options: TaskOptions = {}): this {
    const name = options.label ?? plan;
    return this.#activity({
      tag: 'callActivity',
      name,
      attributes: { calledElement: plan },
      children: mappingsOf(options),
    });
  }

  /** Waits until someone approves. */
  approval(label: string): this {
    return this.#activity({ tag: 'userTask', name: label });
  }

  /** Runs the branches side by side, and continues when all have ended. */
  parallel(...branches: Body[]): this {
    const fork = this.#symbol({ tag: 'parallelGateway' });
    const tails = branches.map((body) => this.#branch({ from: fork }, body).merge());
    if (!tails.every((tail) => tail !== undefined)) {
      const message = 'A parallel branch always fails, so its join would never be passed. Call fail() after the join.';
      throw refusal('unreachable-step', message);
    }
    if (tails.length > 0) this.path.gather(tails, { tag: 'parallelGateway' });
    return this;
  }

  /** Runs the first case whose condition holds, else `otherwise`. */
  choose(cases: { when: string; run: Body }[], otherwise: Body = () => {}): this {
    const from = this.#symbol({ tag: 'exclusiveGateway' });
    const paths = cases.map(({ when, run }) => this.#branch(conditional(from, when), run));
    paths.push(this.#branch({ from, isDefault: true }, otherwise));
    this.path.tails = paths.flatMap(({ tails }) => tails);
    return this;
  }

  repeat(count: number | Feel, body: Body, options: RepeatOptions = {}): this {
    if (typeof count === 'number' && !(Number.isInteger(count) && count >= 0)) {
      throw refusal('bad-loop', `A plan cannot repeat ${count} times. Give a whole number from 0.`);
    }
    const times = count instanceof Feel ? count.expression : String(count);
    const children = [expression('loopCardinality', times)];
    return this.#rounds({ label: `${times} times`, ...options }, body, children);
  }

  /** Tests the condition before each round. */
  repeatWhile(condition: string, body: Body): this {
    const entry = this.#symbol({ tag: 'exclusiveGateway' });
    const from = this.#symbol({ tag: 'exclusiveGateway' });
    const back = this.#branch(conditional(from, condition), body).merge();
    if (back) this.path.lead(back, entry);
    this.path.tails = [{ from, isDefault: true }];
    return this;
  }

  /** Runs the body for each instance of a node. Pass its second argument as a task's `instance`. */
  forEachInstance(
    node: string,
    body: (steps: Steps, instance: Feel) => Steps | void,
    options: RepeatOptions = {},
  ): this {
    const variable = this.path.draft.ids.from(`${node} instance`);
    // The standard's form needs a data object and an association. This one is a field in Camunda Modeler.
    const attributes = {
      'xmlns:zeebe': 'http://camunda.org/schema/zeebe/1.0',
      inputCollection: `=${attributeFeel(node, 'instances')}`,
      inputElement: variable,
    };
    const children = extensionElements([{ tag: 'zeebe:loopCharacteristics', attributes }]);
    return this.#rounds({ label: `each ${node}`, ...options }, (steps) => body(steps, new Feel(variable)), children);
  }

  /** A sub-process, so that one handler can cover several steps. */
  group(label: string, body: Body): this {
    return this.#activity(this.#subProcess(label, body));
  }

  /** If the step before fails, runs the handler and then carries on, unless the handler ends in `fail`. */
  onError(handler: Body, options: { code?: string } = {}): this {
    const from = this.#boundary('onError', this.path.draft.errorDefinition(options.code));
    this.path.tails.push(...this.#branch({ from }, handler).tails);
    return this;
  }

  /** If any step of this plan, group or round fails, stops the others and runs the handler in place of the rest. */
  onAnyError(handler: Body, options: { code?: string } = {}): this {
    const start = { children: [this.path.draft.errorDefinition(options.code)] };
    const attributes = { triggeredByEvent: true };
    this.path.place({
      ...this.#subProcess(`on ${options.code ?? 'any error'}`, handler, start),
      attributes,
      row: 'handlers',
    });
    return this;
  }

  /** Names the operation with which `compensate` undoes the step before. */
  undoWith(target: string, operation: string, options: Omit<OperationOptions, 'writes'> = {}): this {
    if (this.#latest && this.#latest === this.#undoable) {
      throw refusal('several-undos', 'A step can have only one undoWith(). Remove the others.');
    }
    this.#undoable = this.#latest;
    const event = this.#boundary('undoWith', compensation);
    const task = serviceTask(target, operation, options);
    const handler = this.path.place({ ...task, attributes: { ...task.attributes, isForCompensation: true } });
    connect(this.path.flow, this.path.draft.ids, event, handler, { tag: 'association' });
    return this;
  }

  /** Undoes the finished steps of this plan, group or round, the latest first. */
  compensate(): this {
    this.#symbol({ tag: 'intermediateThrowEvent', name: 'undo', children: [compensation] });
    return this;
  }

  /** Ends with an error, which an `onError` of an enclosing group can catch. */
  fail(code: string): this {
    this.#symbol({ tag: 'endEvent', name: code, children: [this.path.draft.errorDefinition(code)] });
    this.path.tails = [];
    return this;
  }

  #activity(node: NewNode, writes: string[] = []): this {
    this.#latest = this.path.append(node);
    for (const name of writes) writeToModel(this.path.flow, this.path.draft.ids, this.#latest, name);
    return this;
  }

  #symbol(node: NewNode): FlowNode {
    this.#latest = undefined;
    return this.path.append(node);
  }

  #boundary(method: string, definition: XmlElement): FlowNode {
    if (!this.#latest) {
      throw refusal('no-step', `${method}() has to follow a task or a group. Put the steps that it covers in group().`);
    }
    return this.path.place({ tag: 'boundaryEvent', attachedTo: this.#latest, children: [definition] });
  }

  #branch(tail: Tail, body: Body): Path {
    const path = this.path.branch(tail);
    extend(path, body);
    return path;
  }

  #subProcess(name: string | undefined, body: Body, start?: Partial<NewNode>): NewNode {
    const path = Path.begin(this.path.draft, start);
    extend(path, body);
    return { tag: 'subProcess', name, body: path.end() };
  }

  #rounds({ label, parallel }: RepeatOptions, body: Body, source: XmlElement[]): this {
    const children = [
      { tag: 'multiInstanceLoopCharacteristics', attributes: { isSequential: !parallel }, children: source },
    ];
    return this.#activity({ ...this.#subProcess(label, body), children });
  }
}

export function extend(path: Path, body: Body): void {
  const result: unknown = body(new Steps(path));
  if (result instanceof Promise) {
    throw refusal('async-steps', 'Steps that an async function adds would be missed. Await what you need beforehand.');
  }
}

function conditional(from: FlowNode, text: string): Tail {
  const condition = stripFeel(text);
  return { from, name: condition, condition };
}
