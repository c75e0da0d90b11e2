import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { DefinitionsSource } from '../definitions-source.js';
import { refusal } from '../diagnostics.js';
import type { CsarFiles } from '../files.js';
import type { Archive } from './archive.js';
import type { Budget } from './limits.js';

/** Serves an archive's definitions to the readers, and keeps their text for quoting in diagnostics. */
export class ArchiveSource implements DefinitionsSource {
  readonly files: CsarFiles;
  readonly name: string;
  readonly texts = new Map<string, string>();
  otherDefinitions: string[] = [];
  readonly #archive: Archive;
  readonly #budget: Budget;

  constructor(archive: Archive, name: string, budget: Budget) {
    this.files = archive.files;
    this.name = name;
    this.#archive = archive;
    this.#budget = budget;
  }

  async readText(reference: string): Promise<string | undefined> {
    const path = posix.normalize(reference);
    const known = this.texts.get(path);
    if (known !== undefined) return known;
    const file = this.#open(path);
    if (!file) return undefined;
    this.#budget.addDefinitions(path, file.size);
    const text = decode(await buffer(file.stream()), path);
    this.texts.set(path, text);
    return text;
  }

  yamlFiles(): string[] {
    const paths = this.#archive.loose?.neighbours() ?? this.files.list.map(({ path }) => path);
    return paths.filter((path) => /\.ya?ml$/i.test(path));
  }

  #open(path: string) {
    if (this.#archive.loose) return this.#archive.loose.openDefinitions(path);
    const file = this.files.get(path);
    return file && { size: file.size, stream: () => this.files.stream(path) };
  }
}

function decode(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw refusal('not-utf8', 'This file is not UTF-8 text. Save it with the encoding UTF-8.', { file }, { cause });
  }
}
