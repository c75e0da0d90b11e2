import * as elements from 'bpmn-elements';
import { Engine } from 'bpmn-engine';
import type { Flow, FlowNode } from './graph.js';
import type { Step } from './job.js';

/** One token's way through one flow node. */
export interface Passage {
  node: FlowNode;
  /** What the node does, unless it only routes the token. It calls `finish` from a later step. */
  work?(finish: Step): void;
  /** The test that guards an outgoing flow, if there is one. */
  condition(flow: Flow): (() => boolean) | undefined;
  /** Gets the flows that the engine took. */
  left(flows: Flow[]): void;
}

// The published types leave out the constructors and the parts of the context that elements are given.
interface Context {
  readonly owner: Traversal;
  clone(environment: undefined, owner: Traversal): Context;
}

interface Activity {
  readonly context: Context;
  run(): void;
  on(event: 'error', listener: () => void): void;
}

interface Traversal {
  passage: Passage;
  taken: Flow[];
  /** Thrown by the work or by a condition. The engine would wrap it, or carry on. */
  error?: unknown;
  depart(advance: Step): void;
}

type Element = new (definition: object, context: Context) => Activity;
type Callback = (error?: unknown, result?: boolean) => void;

const stock = elements as unknown as Record<'Process' | 'ServiceTask' | 'Task', Element> &
  Record<string, Element> & {
    SequenceFlow: new (definition: object, context: Context) => object;
  };
const routers = new Set(['StartEvent', 'EndEvent', 'ExclusiveGateway', 'InclusiveGateway', 'ParallelGateway']);
const parent = { id: 'run', type: 'bpmn:Process' };
const silent = { debug() {}, warn() {}, error() {} };

/** Carries real tokens only. The stock flow also sends a "discard" down every branch not taken, and joins count it. */
class TokenFlow extends stock.SequenceFlow {
  readonly #flow: Flow;
  readonly #traversal: Traversal;

  constructor(definition: { flow: Flow }, context: Context) {
    super(definition, context);
    this.#flow = definition.flow;
    this.#traversal = context.owner;
  }

  take(): void {
    this.#traversal.taken.push(this.#flow);
  }

  discard(): void {}

  getCondition(): { execute(message: unknown, callback: Callback): void } | undefined {
    const test = this.#traversal.passage.condition(this.#flow);
    return (
      test && {
        execute: (_message, callback) => {
          let result = false;
          guarded(this.#traversal, () => (result = test()));
          callback(this.#traversal.error, result);
        },
      }
    );
  }
}

class WorkService {
  readonly #traversal: Traversal;

  constructor(activity: Activity) {
    this.#traversal = activity.context.owner;
  }

  execute(_message: unknown, callback: Callback): void {
    const traversal = this.#traversal;
    guarded(traversal, () => traversal.passage.work?.(() => traversal.depart(callback)));
  }
}

function guarded(traversal: Traversal, step: Step): void {
  try {
    step();
  } catch (error) {
    traversal.error = error;
  }
}

/**
 * A run on bpmn-engine. The engine executes each flow node as one of its activities, and chooses the flows that leave
 * it. An activity is built when a token arrives, for that token: a stock process builds all of its own beforehand
 * (130 kB each), lets one token into each at a time, and stalls at 1,000 active ones.
 */
export class Embedded {
  readonly #root: Activity;
  readonly #flows: Map<string, object[]>;
  readonly #ids = new Map<FlowNode, string>();
  /** Ends the engine's process. */
  readonly finish: Step;

  private constructor(root: Activity, flows: Map<string, object[]>, finish: Step) {
    this.#root = root;
    this.#flows = flows;
    this.finish = finish;
  }

  static start(): Promise<Embedded> {
    return new Promise((resolve, reject) => {
      const flows = new Map<string, object[]>();
      function Service(root: Activity) {
        return { execute: (_message: unknown, finish: Step) => resolve(new Embedded(root, flows, finish)) };
      }
      const plan = {
        id: 'plan',
        type: 'bpmn:ServiceTask',
        parent,
        Behaviour: stock.ServiceTask,
        behaviour: { Service },
      };
      const process = { ...parent, Behaviour: stock.Process, behaviour: { isExecutable: true } };
      const none = () => [];
      const sourceContext = {
        id: 'definitions',
        type: 'bpmn:Definitions',
        getProcesses: () => [process],
        getExecutableProcesses: () => [process],
        getProcessById: () => process,
        getActivities: () => [plan],
        getOutboundSequenceFlows: (id: string) => flows.get(id),
        getInboundSequenceFlows: none,
        getSequenceFlows: none,
        getInboundAssociations: none,
        getAssociations: none,
        getMessageFlows: none,
      };
      const scripts = { register() {}, getScript() {} };
      new Engine({ sourceContext, scripts, Logger: () => silent } as never).execute().catch(reject);
    });
  }

  pass(passage: Passage): void {
    const { node } = passage;
    const traversal: Traversal = {
      passage,
      taken: [],
      depart(advance) {
        advance();
        if (traversal.error) throw traversal.error;
        passage.left(traversal.taken);
      },
    };
    const Behaviour = passage.work ? stock.ServiceTask : (routers.has(node.type) && stock[node.type]) || stock.Task;
    const definition = {
      id: this.#register(node),
      type: `bpmn:${node.type}`,
      parent,
      behaviour: { Service: WorkService },
    };
    const activity = new Behaviour(definition, this.#root.context.clone(undefined, traversal));
    // Without a listener the engine throws when it finds no flow to take. `left` sees that from the empty list.
    if (node.outgoing.some((flow) => passage.condition(flow))) activity.on('error', () => {});
    if (!passage.work) return traversal.depart(() => activity.run());
    activity.run();
    if (traversal.error) throw traversal.error;
  }

  /** Ids are the engine's routing keys, and the files of one run may share some. So it gets ids of our making. */
  #register(node: FlowNode): string {
    let id = this.#ids.get(node);
    if (id) return id;
    this.#ids.set(node, (id = `n${this.#ids.size}`));
    // Each flow names a target of its own, because the engine takes only one of several flows to the same target.
    const flows = node.outgoing.map((flow, index) => {
      const flowId = `${id}f${index}`;
      return {
        id: flowId,
        sourceId: id,
        targetId: flowId,
        isDefault: flow.isDefault,
        parent,
        flow,
        Behaviour: TokenFlow,
      };
    });
    this.#flows.set(id, flows);
    return id;
  }
}
