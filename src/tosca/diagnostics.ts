import { distance } from 'fastest-levenshtein';

/** A place in a user's file. `file` is a path inside the CSAR, or the path that the user typed. */
export interface Position {
  file: string;
  /** From 1. */
  line?: number;
  /** From 1. */
  column?: number;
}

/** One problem in a user's input. The message says what is wrong, then what to do about it. */
export interface Diagnostic extends Partial<Position> {
  severity: 'error' | 'warning';
  /** Stable and kebab-case, such as `unknown-type`. */
  code: string;
  message: string;
  /** The id of the BPMN element concerned. */
  element?: string;
  /** The text of `line`. Left out if it may hold a secret. */
  sourceLine?: string;
  /** The definitions are valid TOSCA, and this only keeps them from being deployed. */
  blocksDeployment?: boolean;
}

/** Collects problems, so that a user learns of all of them at once. Repeats are dropped. */
export class Diagnostics {
  readonly #items = new Map<string, Diagnostic>();

  error(code: string, message: string, at?: Position): void {
    this.add({ severity: 'error', code, message, ...at });
  }

  warning(code: string, message: string, at?: Position): void {
    this.add({ severity: 'warning', code, message, ...at });
  }

  /** Valid TOSCA that cannot be deployed as it stands. */
  blocker(code: string, message: string, at?: Position): void {
    this.add({ severity: 'error', code, message, ...at, blocksDeployment: true });
  }

  add(diagnostic: Diagnostic): void {
    const { file, line, element, message } = diagnostic;
    this.#items.set([file, line, element, message].join('\0'), diagnostic);
  }

  /** Takes over the problems of a Refusal. Any other error is thrown on. */
  addRefusal(error: unknown): void {
    if (!(error instanceof Refusal)) throw error;
    for (const diagnostic of error.diagnostics) this.add(diagnostic);
  }

  get list(): Diagnostic[] {
    return [...this.#items.values()];
  }

  get hasErrors(): boolean {
    return hasErrors(this.list);
  }

  throwIfErrors(): void {
    if (this.hasErrors) throw new Refusal(this.list);
  }
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === 'error');
}

/** The user's input or request cannot be accepted. Shown without a stack trace. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly diagnostics: Diagnostic[];

  constructor(diagnostics: Diagnostic[], options?: ErrorOptions) {
    const errors = diagnostics.filter(({ severity }) => severity === 'error');
    super(errors.map(({ message }) => message).join('\n'), options);
    this.diagnostics = diagnostics;
  }
}

export function refusal(code: string, message: string, at?: Position, options?: ErrorOptions): Refusal {
  return new Refusal([{ severity: 'error', code, message, ...at }], options);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A sentence to append to a message about an unknown name: the nearest known name, or the few there are. */
export function suggestion(name: string, known: Iterable<string>): string {
  const names = [...new Set(known)];
  let nearest: string | undefined;
  // Dotted names share long prefixes, which say nothing of how near two of them are.
  const telling = name.replace(/^\w+\.\w+\.(?=.)/, '');
  let least = Math.max(2, Math.floor(telling.length / 3)) + 1;
  for (const candidate of names) {
    // "int" is nearer to "integer" than to "list", though a single slip is nearer still.
    const isShortened = name.length >= 3 && candidate.startsWith(name);
    const edits = Math.min(distance(name.toLowerCase(), candidate.toLowerCase()), isShortened ? 1.5 : Infinity);
    if (edits < least) [nearest, least] = [candidate, edits];
  }
  if (nearest !== undefined) return ` Did you mean "${nearest}"?`;
  return names.length > 0 && names.length <= 10 ? ` Choose from: ${names.join(', ')}.` : '';
}
