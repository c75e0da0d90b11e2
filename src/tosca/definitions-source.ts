import type { CsarFiles } from './files.js';

/** What a reader gets of a CSAR. Paths are from the CSAR's root, with forward slashes. */
export interface DefinitionsSource {
  files: CsarFiles;
  /** The CSAR's base name, for a topology that has no name of its own. */
  name: string;
  /** The manifest's `Other-Definitions`: templates that may substitute for nodes. */
  otherDefinitions?: string[];
  /** The files among which a profile is looked for. */
  yamlFiles?(): string[];
  /**
   * Undefined if the file is absent or out of bounds. Only the imports of a loose definitions file may start
   * with `../`. Throws a Refusal if the file is too large or is not text.
   */
  readText(path: string): Promise<string | undefined>;
}
