/** An imperative workflow with its names resolved. Plain JSON, and part of the store's format. */
import type { Position } from './diagnostics.js';
import type { Expression } from './expression.js';

export interface Workflow {
  /** Why it cannot run here, if so. */
  obstacles: { message: string; at: Position }[];
  /** The run fails unless this holds at its start. */
  precondition?: Expression;
  steps: WorkflowStep[];
  outputs: { name: string; value: Expression }[];
}

export interface WorkflowStep {
  name: string;
  /** Side by side. A step on a group has one for each member. */
  tracks: Track[];
  onSuccess: string[];
  onFailure: string[];
}

export interface Track {
  /** The activities are skipped unless it holds. */
  filter?: Expression;
  activities: Activity[];
}

/** Expressions name their nodes, so they have no SELF. An input is the workflow's, else the topology's. */
export type Activity = { inputs: [string, Expression][] } & (
  | { kind: 'operation'; target: string; interface: string; operation: string }
  | { kind: 'workflow'; name: string }
);
