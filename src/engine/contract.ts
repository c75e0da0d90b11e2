import type { BoundPlan, ModelLink } from '../bpmn/plan.js';
import type { OperationRef } from '../planning/step-graph.js';
import type { Value, Values } from '../tosca/value.js';

/** One execution of a service or script task. */
export interface OperationCall {
  /** Unique in the run, and the same on every replay. Short, of letters, digits and dots. */
  key: string;
  /** The task's id. */
  element: string;
  ref: OperationRef;
  /** For a script task; `ref` then names its node, and the task's id as the operation. */
  script?: { language: 'sh' | 'python'; source: string };
  inputs: Values;
  writes: ModelLink[];
  /** Aborts when the call has to end at once: a cancelled run, an interrupting event, a terminate event. */
  signal: AbortSignal;
  /** Aborts when the call should not begin, if it still waits for its turn. */
  halted: AbortSignal;
}

export interface Failure {
  /** What an error event's `errorCode` is matched against. */
  code: string;
  message: string;
  element?: string;
  /** False if it is not known how the operation ended: no error event may then take over. */
  catchable: boolean;
  /** The number of the attempt that failed, if an operation did. */
  invocation?: number;
  /** `pending`: it is out of reach, and can be picked up. `unknown`: the user has to choose what follows. */
  outcome?: 'pending' | 'unknown';
}

export type CallResult =
  | { status: 'done'; outputs: Values }
  | { status: 'failed'; failure: Failure }
  /** It gave way to `signal` or `halted`. A resumed run calls again with the same key. */
  | { status: 'stopped' };

/** An outside event or reading. Plain JSON, and part of the store's format. */
export interface JournalEntry {
  kind: string;
  [detail: string]: Value;
}

export interface Journal {
  readonly recorded: readonly JournalEntry[];
  /** Entries are stored in order, and before any later call has a side effect. */
  append(entry: JournalEntry): void;
}

/** An answer for a waiting run. */
export type Answer =
  | { kind: 'approval'; task?: string; approved: boolean; variables: Values }
  /** A message or a signal, by name. */
  | { kind: 'message'; name: string; variables: Values };

export interface Wait {
  kind: 'approval' | 'message' | 'signal' | 'timer';
  element: string;
  name: string;
  /** ISO time, for a timer. */
  due?: string;
}

export interface ElementEvent {
  /** The id of a flow node or a sequence flow. */
  element: string;
  /** The name of the called plan that it belongs to. */
  plan?: string;
  state: 'active' | 'done' | 'failed' | 'inactive';
}

export interface RunRequest {
  plan: BoundPlan;
  inputs: Values;
  journal: Journal;
  /** Never rejects for an operation's failure. A rejection (a lost store, say) halts the run and is rethrown. */
  invokeOperation(call: OperationCall): Promise<CallResult>;
  /** `nodes.NAME` in FEEL: attributes by name, and `instances`. Undefined for an unknown node. */
  readNode(name: string): Values | undefined;
  /** Cancels the run. */
  signal: AbortSignal;
  /** Not called for what is replayed. */
  onElement?(event: ElementEvent): void;
  /** Called whenever the set of waits changes. */
  onWaits?(waits: Wait[]): void;
}

export type RunOutcome =
  | { status: 'done'; outputs: Values }
  | { status: 'failed'; failures: Failure[] }
  | { status: 'cancelled' }
  /** Nothing is in flight, and the run needs an answer or a far timer. */
  | { status: 'waiting'; waits: Wait[] };

export interface Execution {
  readonly outcome: Promise<RunOutcome>;
  /** Takes effect once the journal is replayed. Rejects with a `Refusal` if nothing waits for it. */
  answer(answer: Answer): Promise<void>;
}
