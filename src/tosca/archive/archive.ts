import type { Readable } from 'node:stream';
import type { CsarFile, CsarFiles } from '../files.js';

/** An opened zip, tar, folder or loose definitions file. */
export interface Archive {
  files: CsarFiles;
  /** A file's path as the user would write it. */
  displayPath(path: string): string;
  /** Set for a loose definitions file, which is its own entry and has no fixed extent. */
  loose?: {
    entry: string;
    /** Unlike `files`, this reaches above the file's folder. */
    openDefinitions(path: string): { size: number; stream(): Readable } | undefined;
    /** The names in its folder. */
    neighbours(): string[];
    /** The files at or below `paths`, and no others. */
    select(paths: Iterable<string>): CsarFiles;
  };
  close(): void;
}

/** What version control and desktops leave in a folder. It is no part of the CSAR. */
export function isLitter(path: string): boolean {
  return /(^|\/)(\.git|__MACOSX|\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*)(\/|$)/.test(path);
}

/** The folder, with its slash, that a desktop's "compress" command puts around everything; else nothing. */
export function enclosingFolder(files: readonly CsarFile[]): string {
  const folder = /^[^/]+\//.exec(files[0]?.path ?? '')?.[0] ?? '';
  if (/^(Definitions|TOSCA-Metadata)\/$/.test(folder) && !files.some(({ path }) => path.startsWith(folder + folder))) {
    return '';
  }
  return files.every(({ path }) => path.startsWith(folder)) ? folder : '';
}
