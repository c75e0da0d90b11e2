import type { Secrets } from '../src/model/secrets.js';
import { assignments } from './plugins/scripts/script-outputs.js';

/** An invocation's log keeps this many characters from its beginning and from its end. */
const HEAD = 1_000_000;
const TAIL = 64_000;
/** A longer line is passed on in parts. */
const LONGEST_LINE = 16_000;
const LAST_LINES = 15;
/** More than is ever fetched of a script's output. */
const MOST_HELD = 8_000_000;
const HELD_NOTE = '[This may print a secret that it makes, so its log follows when it has ended.]\n';

/** Masks and bounds what one invocation prints. Only whole lines are passed on, so no secret is cut in two. */
export class OperationLog {
  readonly #secrets: Secrets;
  readonly #emit: (text: string) => void;
  #held = '';
  #soon: NodeJS.Immediate | undefined;
  #awaited: string[] = [];
  #noted = false;
  #partial = '';
  #tail = '';
  #emitted = 0;
  #withheld = 0;

  constructor(secrets: Secrets, emit: (text: string) => void) {
    this.#secrets = secrets;
    this.#emit = emit;
  }

  /** Passes nothing on before the end, when these outputs are known and can be masked. */
  awaitSecrets(outputs: string[]): void {
    this.#awaited = outputs;
  }

  get holdsText(): boolean {
    return this.#awaited.length > 0 && this.#held !== '';
  }

  write(text: string): void {
    if (this.#held.length < MOST_HELD) this.#held += text;
    // A script's last words arrive with its outputs, which are taken in first.
    this.#soon ??= setImmediate(() => {
      this.#soon = undefined;
      if (this.#awaited.length === 0) return this.#release();
      if (!this.#noted && this.holdsText) this.#emit(HELD_NOTE);
      this.#noted ||= this.holdsText;
    });
  }

  /** For when the awaited outputs cannot be had. */
  dropHeldText(): void {
    if (this.holdsText) this.#held = '';
  }

  /** Passes on what was held back, and returns the last lines. */
  end(): string[] {
    clearImmediate(this.#soon);
    this.#release();
    if (this.#partial !== '') this.#mask('\n');
    if (this.#withheld > TAIL) this.#emit(`\n[${this.#withheld - TAIL} characters left out]\n`);
    if (this.#withheld > 0) this.#emit(this.#tail.slice(-Math.min(this.#withheld, TAIL)));
    const lines = this.#tail.slice(-TAIL).trimEnd().split(/\r?\n/).slice(-LAST_LINES);
    return lines.filter((line) => line !== '').map((line) => this.#secrets.maskText(line).slice(-500));
  }

  #release(): void {
    const text = this.#held;
    this.#held = '';
    const printed = this.#awaited.length > 0 ? assignments(text.split('\n')) : [];
    this.#secrets.learn({ secret: printed.flatMap(([name, value]) => (this.#awaited.includes(name) ? value : [])) });
    this.#mask(text);
  }

  #mask(text: string): void {
    const pending = this.#partial + text;
    const end = pending.lastIndexOf('\n') + 1;
    this.#partial = pending.slice(end);
    this.#pass(this.#secrets.maskText(pending.slice(0, end)));
    if (this.#partial.length <= 2 * LONGEST_LINE) return;
    const masked = this.#secrets.maskText(this.#partial);
    this.#partial = masked.slice(-LONGEST_LINE);
    this.#pass(masked.slice(0, -LONGEST_LINE));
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
