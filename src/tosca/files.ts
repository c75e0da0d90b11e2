import { posix } from 'node:path';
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
  /** Finds the files below a folder where `list` cannot know them all, as around a loose definitions file. */
  below?(folder: string): CsarFile[];
}

/** Accented names are found however they are composed, provided that `entries` has them in NFC. */
export function indexFiles<Entry extends CsarFile>(
  entries: Iterable<Entry>,
  open: (entry: Entry) => Readable,
): CsarFiles {
  const byPath = new Map([...entries].map((entry) => [entry.path, entry]));
  const find = (path: string) => byPath.get(path.normalize());
  const plain = ({ path, size }: CsarFile) => ({ path, size });
  return {
    list: [...byPath.values()].map(plain).sort((a, b) => (a.path < b.path ? -1 : 1)),
    get(path) {
      const entry = find(path);
      return entry && plain(entry);
    },
    stream(path) {
      const entry = find(path);
      if (!entry) throw new Error(`The CSAR has no file "${path}".`);
      return open(entry);
    },
  };
}

export function isUrl(reference: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(reference);
}

/** Whether a path is absolute, or climbs above the folder that it starts from. */
export function leavesRoot(path: string): boolean {
  return /^(\/|[a-z]:\/|\.\.(\/|$))/i.test(posix.normalize(path.replaceAll('\\', '/')));
}

/** The file at `path`, or every file below it if it names a folder. */
export function filesAt(files: CsarFiles, path: string): CsarFile[] {
  const file = files.get(path);
  if (file) return [file];
  const folder = path === '' || path.endsWith('/') ? path : `${path}/`;
  const prefix = folder.normalize();
  return files.below?.(prefix) ?? files.list.filter((candidate) => candidate.path.startsWith(prefix));
}
