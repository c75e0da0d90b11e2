import { StringDecoder } from 'node:string_decoder';
import { BLOCK_BYTES, SLICE_BYTES } from './protocol.js';

/** After this much of a stream, only its last slice is fetched. */
const HEAD_BYTES = 2 * 1024 * 1024;
const KEPT_CHARACTERS = 1024 * 1024;

/** Joins the slices of a job's stdout or stderr, which may overlap, and says which to fetch next. */
export class JobOutput {
  /** The end of what was received. */
  text = '';
  readonly #emit: (text: string) => void;
  #decoder = new StringDecoder();
  #offset = 0;
  #behind = false;

  constructor(emit: (text: string) => void) {
    this.#emit = emit;
  }

  /** Whether asking again at once would bring more of the head. */
  get behind(): boolean {
    return this.#behind && !this.pastHead;
  }

  get pastHead(): boolean {
    return this.#offset >= HEAD_BYTES;
  }

  position(jobEnded: boolean): string {
    if (this.pastHead) return jobEnded ? 'end' : 'none';
    return String(Math.floor(this.#offset / BLOCK_BYTES));
  }

  /** A slice is its block number on a line, then its bytes. */
  add(slice: Buffer | undefined): void {
    this.#behind = false;
    if (!slice?.length) return;
    const lineEnd = slice.indexOf('\n');
    const start = Number(slice.toString('latin1', 0, lineEnd)) * BLOCK_BYTES;
    const bytes = slice.subarray(lineEnd + 1);
    if (start > this.#offset) {
      // Within the head, a gap means that the host went by an earlier process's position.
      this.#behind = !this.pastHead;
      if (this.#behind) return;
      this.#decoder = new StringDecoder();
      this.#write(`\n[${start - this.#offset} bytes left out]\n`);
      this.#offset = start;
    }
    this.#behind = bytes.length === SLICE_BYTES;
    this.#write(this.#decoder.write(bytes.subarray(this.#offset - start)));
    this.#offset = Math.max(this.#offset, start + bytes.length);
  }

  #write(text: string): void {
    if (text === '') return;
    this.text = (this.text + text).slice(-KEPT_CHARACTERS);
    this.#emit(text);
  }
}
