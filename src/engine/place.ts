import type { BoundPlan } from '../bpmn/plan.js';
import type { Values } from '../tosca/value.js';
import type { Step } from './agenda.js';
import type { Calls } from './calls.js';
import type { ElementEvent } from './contract.js';
import type { Embedded } from './embedded.js';
import type { Container, FlowNode } from './graph.js';
import type { History } from './history.js';
import type { Job } from './job.js';
import type { LoopGuard } from './loop-guard.js';
import type { Variables } from './variables.js';
import type { Waits } from './waits.js';

/** What all the elements of a run share. */
export interface RunServices {
  engine: Embedded;
  calls: Calls;
  waits: Waits;
  history: History;
  loopGuard: LoopGuard;
  /** The joins that hold a token. */
  waitingJoins: Set<{ node: FlowNode; missing(): FlowNode[] }>;
  readNode(name: string): Values | undefined;
  report(event: ElementEvent): void;
  /** A new key for a call or a wait at this node. */
  keyFor(node: FlowNode): string;
}

/** One execution of a process: the run's own, or a called one. */
export interface ProcessInstance {
  run: RunServices;
  plan: BoundPlan;
  /** Set for a plan of another file. */
  planName?: string;
  /** How many call activities enclose it. */
  depth: number;
}

/** A completed activity, and how to compensate it under a given job. */
export interface Undo {
  activity: FlowNode;
  run(job: Job, done: Step): void;
}

/** What an element may ask of the process or sub-process around it. */
export interface Surroundings {
  /** In the order of completion. */
  readonly undos: Undo[];
  /** For an event sub-process, the scope that it listens to. */
  readonly host?: Surroundings;
  terminate(): void;
  cancelTransaction(): void;
  /** Runs a compensation handler, which no token reaches. */
  runHandler(handler: FlowNode, job: Job, variables: Variables, done: Step): void;
  /** Runs the content of a sub-process or of a called process. */
  runInside(place: Place, container: Container, done: Step): void;
}

/** Where an element executes. */
export interface Place {
  process: ProcessInstance;
  scope: Surroundings;
  node: FlowNode;
  job: Job;
  variables: Variables;
  /** Leaves the activity through one of its boundary events. */
  escape?: (boundary: FlowNode) => void;
  /** What is reported of the element when its job ends. */
  ending?: { state: ElementEvent['state'] };
}

/** What an element does between a token's arrival and its departure. */
export type Work = (place: Place, done: Step) => void;
