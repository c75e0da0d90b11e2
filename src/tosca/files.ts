import type { Readable } from 'node:stream';

export interface CsarFile {
  /** From the CSAR's root, with forward slashes. */
  path: string;
  size: number;
}

/** The files of a CSAR, wherever they are kept: a folder, a zip or the store. */
export interface CsarFiles {
  /** Sorted by path. */
  readonly list: readonly CsarFile[];
  get(path: string): CsarFile | undefined;
  stream(path: string): Readable;
}

/** The file at `path`, or every file below it if it names a folder. */
export function filesAt(files: CsarFiles, path: string): CsarFile[] {
  const file = files.get(path);
  if (file) return [file];
  const folder = path === '' || path.endsWith('/') ? path : `${path}/`;
  return files.list.filter((candidate) => candidate.path.startsWith(folder));
}
