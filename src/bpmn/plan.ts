import type { OperationRef } from '../planning/step-graph.js';
import type { Parameter } from '../tosca/topology.js';
import type { Value } from '../tosca/value.js';

/** A plan's bytes. They and the journal are all that a stored run keeps of it. */
export interface PlanSource {
  /** The path to show in diagnostics. */
  file: string;
  xml: string;
}

/** A fixed value, or FEEL without its `=` or `${}`. */
export type PlanValue = { value: Value } | { feel: string };

export interface Mapping {
  name: string;
  from: PlanValue;
}

/** What a task does. */
export type TaskBinding =
  | { kind: 'operation'; ref: OperationRef; instance?: PlanValue }
  | { kind: 'script'; node: string; instance?: PlanValue; language: 'sh' | 'python'; source: string }
  | { kind: 'feel'; expression: string; variable: string }
  /** `plan` is a key of `BoundPlan.called`, or the id of another process in the same file. */
  | { kind: 'call'; plan: string };

/** A data object named `Node` or `Node.attribute`. */
export interface ModelLink {
  node: string;
  attribute?: string;
}

export interface BoundTask {
  binding: TaskBinding;
  /** Evaluated over the plan's variables. */
  inputs: Mapping[];
  /** Evaluated over the variables and the task's outputs; each sets a variable. */
  outputs: Mapping[];
  /** Attributes that become inputs of the same name. */
  reads: ModelLink[];
  /** Attributes that receive the output of the same name. */
  writes: ModelLink[];
}

/** A multi-instance activity. It has either a `collection` or a `cardinality`. All expressions are bare FEEL. */
export interface MultiInstance {
  kind: 'multi-instance';
  sequential: boolean;
  collection?: string;
  cardinality?: string;
  /** Holds the collection's item, inside the activity. */
  elementVariable?: string;
  completionCondition?: string;
  /** The variable `collection` receives the list of what `element` gave after each instance. */
  output?: { collection: string; element: string };
}

/** Repeats while `condition` holds, `maximum` times at most. It has at least one of the two. */
export interface StandardLoop {
  kind: 'standard';
  testBefore: boolean;
  condition?: string;
  maximum?: number;
}

/** ISO 8601 text, or FEEL that gives it. A cycle is `R3/PT10S`, or `R/PT10S` for no end. */
export interface Timer {
  kind: 'duration' | 'date' | 'cycle';
  value: PlanValue;
}

/** A plan that was read, and whose every task is bound. */
export interface BoundPlan {
  source: PlanSource;
  /** What bpmn-moddle's `fromXML` returned, so that the engine need not parse again. */
  moddleContext: unknown;
  /** The process to start. */
  processId: string;
  inputs: Parameter[];
  /** Evaluated over the variables when the plan ends. */
  outputs: Mapping[];
  /** By element id. */
  tasks: Map<string, BoundTask>;
  /** Bare FEEL, by the id of the sequence flow. A default flow has none. */
  conditions: Map<string, string>;
  /** By the id of the activity. */
  loops: Map<string, MultiInstance | StandardLoop>;
  /** By the id of the event. */
  timers: Map<string, Timer>;
  /**
   * The mappings of elements that are not in `tasks`, by id. A sub-process's inputs are variables inside it.
   * Outputs are evaluated when a sub-process, user task, receive task or catch event ends, over the variables and
   * the answer's.
   */
  mappings: Map<string, { inputs: Mapping[]; outputs: Mapping[] }>;
  /** The inputs and outputs of every process in the file, by id. */
  processes: Map<string, { inputs: Parameter[]; outputs: Mapping[] }>;
  /** For each FEEL expression that uses `nodes`, the names of the nodes that it reads. */
  nodesRead: Map<string, string[]>;
  /** The plans of other files that this one calls, by name. May be cyclic. */
  called: Map<string, BoundPlan>;
}
