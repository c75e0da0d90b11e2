import type { Secrets } from '../src/model/secrets.js';

/** An invocation's log keeps this many characters from its beginning and from its end. */
const HEAD = 1_000_000;
const TAIL = 64_000;
/** A longer line is passed on in parts. */
const LONGEST_LINE = 16_000;
const LAST_LINES = 15;

/** Masks and bounds what one invocation prints. Only whole lines are passed on, so no secret is cut in two. */
export class OperationLog {
  readonly #secrets: Secrets;
  readonly #emit: (text: string) => void;
  #partial = '';
  #tail = '';
  #emitted = 0;
  #withheld = 0;

  constructor(secrets: Secrets, emit: (text: string) => void) {
    this.#secrets = secrets;
    this.#emit = emit;
  }

  write(text: string): void {
    const pending = this.#partial + text;
    const end = pending.lastIndexOf('\n') + 1;
    this.#partial = pending.slice(end);
    this.#pass(this.#secrets.maskText(pending.slice(0, end)));
    if (this.#partial.length <= 2 * LONGEST_LINE) return;
    const masked = this.#secrets.maskText(this.#partial);
    this.#partial = masked.slice(-LONGEST_LINE);
    this.#pass(masked.slice(0, -LONGEST_LINE));
  }

  /** Passes on what was held back, and returns the last lines. */
  end(): string[] {
    if (this.#partial !== '') this.write('\n');
    if (this.#withheld > TAIL) this.#emit(`\n[${this.#withheld - TAIL} characters left out]\n`);
    if (this.#withheld > 0) this.#emit(this.#tail.slice(-Math.min(this.#withheld, TAIL)));
    const lines = this.#tail.slice(-TAIL).trimEnd().split(/\r?\n/).slice(-LAST_LINES);
    return lines.filter((line) => line !== '').map((line) => this.#secrets.maskText(line).slice(-500));
  }

  #pass(text: string): void {
    const room = HEAD - this.#emitted;
    if (room > 0 && text !== '') this.#emit(text.slice(0, room));
    this.#emitted += Math.min(room, text.length);
    this.#withheld += Math.max(0, text.length - room);
    this.#tail += text;
    if (this.#tail.length > 2 * TAIL) this.#tail = this.#tail.slice(-TAIL);
  }
}
