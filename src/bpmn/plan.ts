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
  /** The plans of other files that this one calls, by name. May be cyclic. */
  called: Map<string, BoundPlan>;
}
