import { Engine } from 'bpmn-engine';
import { cached } from '../tosca/collections.js';
import type { Step } from './agenda.js';
import { type Activity, Carrier, flowDefinitions, type Passage, parent, shapeOf, stock } from './carrier.js';

/** Of activities that wait for their work to end. Each takes about 100 kB. */
const MOST_WAITING = 500;

const silent = { debug() {}, warn() {}, error() {} };

/**
 * A run on bpmn-engine. The engine executes each flow node as one of its activities, and chooses the flows that leave
 * it. An activity is built when a token arrives and none of its shape is idle: a stock process builds all of its own
 * beforehand, lets one token into each at a time, and stalls at 1,000 active ones.
 */
export class Embedded {
  readonly #root: Activity;
  /** By the id of the shape. */
  readonly #flows: Map<string, object[]>;
  readonly #idle = new Map<string, Carrier[]>();
  #waiting = 0;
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
    const { work, job } = passage;
    if (!work) return this.#carry(passage);
    // The work is not held back, which would change the order of a replay and could starve a host. Its activity is.
    if (this.#waiting >= MOST_WAITING) return work(() => this.#carry({ ...passage, work: undefined }));
    this.#waiting++;
    job.onEnd(() => this.#waiting--);
    this.#carry(passage);
  }

  #carry(passage: Passage): void {
    const shape = shapeOf(passage);
    cached(this.#flows, shape.id, () => flowDefinitions(shape.id, passage.node.outgoing));
    const idle = cached(this.#idle, shape.id, () => []);
    const carrier: Carrier = idle.pop() ?? new Carrier(shape, this.#root.context, () => idle.push(carrier));
    carrier.carry(passage);
  }
}
