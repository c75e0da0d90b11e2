/**
 * - `failed`: it is over and did not succeed, or it never began. Another attempt is a new invocation.
 * - `cancelled`: it was ended on request.
 * - `pending`: contact was lost, and it may still run. The same invocation can be picked up later.
 * - `unknown`: it began, and how it ended cannot be found out. Only the user can decide what follows.
 */
export type FailureOutcome = 'failed' | 'cancelled' | 'pending' | 'unknown';

export interface OperationErrorOptions extends ErrorOptions {
  /** Default: `failed`. */
  outcome?: FailureOutcome;
  exitStatus?: number;
  /** It is certain that nothing of it has run. */
  neverBegan?: boolean;
}

/** The work failed, as opposed to a `Refusal` of the request or a fault in this program. */
export class OperationError extends Error {
  override readonly name = 'OperationError';
  /** Kebab-case, such as `script-failed`, `timeout` or `unreachable`. */
  readonly code: string;
  readonly outcome: FailureOutcome;
  readonly exitStatus: number | undefined;
  readonly neverBegan: boolean;

  constructor(code: string, message: string, options: OperationErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.outcome = options.outcome ?? 'failed';
    this.exitStatus = options.exitStatus;
    this.neverBegan = options.neverBegan ?? false;
  }
}
