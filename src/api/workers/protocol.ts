import type { Diagnostic } from '../../tosca/diagnostics.js';

export interface WorkerSettings {
  home: string;
  /** A run waits for the database to come back. A request is refused instead. */
  waitsOutOutages: boolean;
  allowLocal: boolean;
}

export interface TaskMessage {
  id: number;
  task: string;
  /** The name of the caller's token. */
  user: string;
  args: unknown[];
}

export type ReplyMessage = { id: number } & ({ value?: unknown } | { refused: Diagnostic[] } | { fault: string });
