import { refusal } from '../diagnostics.js';

const MIB = 1024 ** 2;
const GIB = 1024 ** 3;
const MAX_ENTRIES = 50_000;
const MAX_UNPACKED_GIB = 4;
const MAX_DEFINITIONS_FILE_MIB = 16;
const MAX_DEFINITIONS_MIB = 64;

/** Counts what one CSAR takes, and throws a Refusal as soon as it passes a limit. */
export class Budget {
  #entries = 0;
  #unpacked = 0;
  #definitions = 0;

  /** A file or a folder. */
  addEntry(size: number): void {
    this.#entries += 1;
    this.#unpacked += size;
    if (this.#entries > MAX_ENTRIES) {
      throw refusal(
        'too-many-files',
        `The CSAR has more than ${MAX_ENTRIES} files and folders. Pack large trees into one archive artifact.`,
      );
    }
    if (this.#unpacked > MAX_UNPACKED_GIB * GIB) {
      throw refusal(
        'too-large',
        `The CSAR unpacks to more than ${MAX_UNPACKED_GIB} GiB. Let an operation download its largest artifacts.`,
      );
    }
  }

  /** A file that is about to be read into memory. */
  addDefinitions(file: string, size: number): void {
    if (size > MAX_DEFINITIONS_FILE_MIB * MIB) {
      throw refusal(
        'too-large',
        `This file is larger than ${MAX_DEFINITIONS_FILE_MIB} MiB, the limit for definitions. Split it with imports.`,
        { file },
      );
    }
    this.#definitions += size;
    if (this.#definitions > MAX_DEFINITIONS_MIB * MIB) {
      throw refusal(
        'too-large',
        `The definitions add up to more than ${MAX_DEFINITIONS_MIB} MiB. Remove the imports that are not needed.`,
      );
    }
  }
}
