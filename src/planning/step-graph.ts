/** Names an operation to call. It is all that a plan says about one. */
export interface OperationRef {
  /** A node or relationship, or `Topology` for the built-in operations of the whole application. */
  target: string;
  /** Selects one instance, such as `2`. Without it, all instances are meant. */
  instance?: string;
  /** May be left out where the operation's name is unique. */
  interface?: string;
  operation: string;
}

export interface Step {
  /** Unique in its graph, and the same for the same input. Any text. */
  id: string;
  ref: OperationRef;
  /** Such as `start forum`. */
  label: string;
  /** The name of the host that it runs on: its row in the diagram. */
  row: string;
  /** The ids of the steps that must end first. None of them is implied by another. */
  after: string[];
}

export interface StepGraph {
  name: string;
  /** Every step comes later than those in its `after`. */
  steps: Step[];
}
