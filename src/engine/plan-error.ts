/** The plan cannot go on. Thrown inside a step, it halts the run, and no error event can catch it. */
export class PlanError extends Error {
  override readonly name: string = 'PlanError';
  readonly code: string;
  readonly element: string | undefined;

  constructor(code: string, message: string, element?: string) {
    super(message);
    this.code = code;
    this.element = element;
  }
}

/** A condition, mapping or timer has no usable value. Other data may get past it. */
export class DataError extends PlanError {
  override readonly name = 'DataError';
}
