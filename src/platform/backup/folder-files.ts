/** The user's own files in the data folder: locations, configuration, extensions, keys of hosts. */
import { mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve, sep } from 'node:path';
import { beginsLikeAStore } from '../../store/backup-file.js';
import { KEY_FILE, STORE_FILE } from '../../store/store.js';
import { refusal } from '../../tosca/diagnostics.js';
import { KNOWN_HOSTS_FILE } from '../runs/known-hosts.js';

const LARGEST_BYTES = 16 * 1024 ** 2;
/** The store and the host keys are copied otherwise. The folders are scratch space. */
const OURS = [KEY_FILE, KNOWN_HOSTS_FILE, 'orchestrator', 'uploads'];
/** Of the local driver. What runs there cannot be copied at one moment, any more than on other hosts. */
const HOSTS = 'hosts';

export interface FolderFile {
  path: string;
  /** Absent for what a backup leaves out: hosts, installed packages, linked folders, large files and other backups. */
  kept?: { mode: number; content: Buffer };
}

export async function* filesIn(home: string, folder = ''): AsyncGenerator<FolderFile> {
  for (const entry of await readdir(join(home, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (OURS.includes(path) || path.startsWith(STORE_FILE)) continue;
    if (path === HOSTS) {
      if ((await readdir(join(home, path))).length > 0) yield { path };
      continue;
    }
    if (entry.isDirectory() && entry.name !== 'node_modules') {
      yield* filesIn(home, path);
      continue;
    }
    const found = await stat(join(home, path)).catch(() => undefined);
    const content = found?.isFile() && found.size <= LARGEST_BYTES ? await readFile(join(home, path)) : undefined;
    const isKept = content && !beginsLikeAStore(content);
    yield { path, kept: isKept ? { mode: found!.mode & 0o777, content } : undefined };
  }
}

/** A file that is there with other content stays, and the backup's is put beside it. Gives that other path, if so. */
export async function putBack(home: string, path: string, mode: number, content: Buffer): Promise<string | undefined> {
  const file = resolve(home, path);
  if (!file.startsWith(home + sep)) throw refusal('bad-backup', `The backup names a file outside the folder: ${path}`);
  const present = await readFile(file).catch(() => undefined);
  if (present?.equals(content)) return undefined;
  const written = present ? `${file}.restored` : file;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(written, content, { mode, flush: true });
  return present && written;
}
