import type { Diagnostic } from '../../tosca/diagnostics.js';

export interface WorkerSettings {
  home: string;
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
