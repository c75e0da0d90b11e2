import { createReadStream, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, posix, relative } from 'node:path';
import { Diagnostics, refusal } from '../diagnostics.js';
import { type CsarFile, indexFiles, leavesRoot } from '../files.js';
import { type Archive, isLitter } from './archive.js';
import { Budget } from './limits.js';

interface DiskFile extends CsarFile {
  realPath: string;
}

export function openFolder(folder: string, budget: Budget): Archive {
  return {
    files: indexFiles(walk(realpathSync(folder), [''], budget), open),
    displayPath: (inner) => join(folder, inner),
    close() {},
  };
}

/** The file's folder may be someone's home, so nothing in it is looked at unless it is asked for by name. */
export function openLooseFile(file: string, budget: Budget): Archive {
  const root = realpathSync(dirname(file));
  const find = (paths: Iterable<string>, spent: Budget) => {
    const inside = [...paths].filter((path) => !leavesRoot(path)).map((path) => posix.join(path, '.'));
    if (inside.includes('.')) {
      throw refusal(
        'whole-folder',
        'An artifact refers to the whole folder of this file. Give that folder as the CSAR.',
      );
    }
    return walk(root, new Set(inside), spent);
  };
  const one = (path: string) => (isFile(join(root, path)) ? find([path], new Budget()) : []);

  return {
    files: {
      list: [],
      get: (path) => indexFiles(one(path), open).get(path),
      stream: (path) => indexFiles(one(path), open).stream(path),
      below: (folder) => [...indexFiles(find([folder], new Budget()), open).list],
    },
    displayPath: (inner) => join(dirname(file), inner),
    loose: {
      entry: basename(file),
      openDefinitions(path) {
        const onDisk = join(root, path);
        if (isAbsolute(path) || !isFile(onDisk)) return undefined;
        return { size: statSync(onDisk).size, stream: () => createReadStream(onDisk) };
      },
      neighbours: () => readdirSync(root).sort(),
      select: (paths) => indexFiles(find(paths, budget), open),
    },
    close() {},
  };
}

function open({ realPath }: DiskFile) {
  return createReadStream(realPath);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** The regular files at or below `starts`. Links are followed as long as they stay inside `root`. */
function walk(root: string, starts: Iterable<string>, budget: Budget): DiskFile[] {
  const problems = new Diagnostics();
  const files: DiskFile[] = [];
  const pending = [...starts].map((path) => ({ path, parents: [] as string[] }));
  for (const { path, parents } of pending) {
    const onDisk = [path, path.normalize('NFC'), path.normalize('NFD')]
      .map((form) => join(root, form))
      .find(existsSync);
    if (onDisk === undefined || isLitter(path)) continue;
    const realPath = realpathSync.native(onDisk);
    if (leavesRoot(relative(root, realPath))) {
      const message = 'This link leads out of the CSAR. Replace it with a copy of what it points to, or remove it.';
      problems.error('outside-archive', message, { file: path });
      continue;
    }
    const stats = statSync(realPath);
    budget.addEntry(stats.isFile() ? stats.size : 0);
    if (stats.isFile()) {
      files.push({ path: path.normalize(), size: stats.size, realPath });
    } else if (stats.isDirectory() && !parents.includes(realPath)) {
      const chain = [...parents, realPath];
      for (const name of readdirSync(realPath)) pending.push({ path: posix.join(path, name), parents: chain });
    }
  }
  problems.throwIfErrors();
  return files;
}
