import { existsSync } from 'node:fs';
import { mkdtemp, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { listApplications } from '../../store/applications.js';
import { addFile, finishBackup, openBackupFile } from '../../store/backup-file.js';
import { copyStore, inSnapshot } from '../../store/copy.js';
import { codeOf } from '../../store/errors.js';
import { addLines } from '../../store/known-hosts.js';
import { inTransaction, now, type Store } from '../../store/store.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { readKnownHostsFile } from '../runs/known-hosts.js';
import { filesIn } from './folder-files.js';

export interface Backup {
  file: string;
  bytes: number;
  applications: number;
  /** A copy of the key, which the backup itself never holds. Absent if the key comes from `TOPOPLAN_KEY`. */
  keyFile?: string;
  /** Files and folders of the data folder that are not in the backup. */
  leftOut: string[];
}

export function keyFileOf(backupFile: string): string {
  return `${backupFile}.key`;
}

/** Writes the whole installation to a new file, as it is at one moment. Runs go on meanwhile. */
export async function backup(platform: Platform, path: string): Promise<Backup> {
  const { vault } = platform.store;
  const file = resolve(path);
  const keyFile = process.env.TOPOPLAN_KEY ? undefined : keyFileOf(file);
  for (const taken of (keyFile ? [file, keyFile] : [file]).filter((one) => existsSync(one))) {
    throw refusal('file-exists', 'It is there already. Give the name of a new file.', { file: taken });
  }
  // Under its own name, a backup is always whole.
  const scratch = await mkdtemp(`${file}.part-`).catch((cause: unknown) => {
    const message = `Cannot write in ${dirname(file)} (${codeOf(cause)}). Give a file in a folder that exists and is yours.`;
    throw refusal('unwritable-file', message, undefined, { cause });
  });
  try {
    const draft = join(scratch, 'backup');
    await writeFile(draft, '', { mode: 0o600 });
    const copy = await openBackupFile(draft, vault);
    const made = await fill(copy, platform, scratch).finally(() => copy.db.destroy());
    if (keyFile) await writeFile(keyFile, vault.keyText(), { mode: 0o600, flush: true });
    await rename(draft, file);
    return { file, bytes: (await stat(file)).size, keyFile, ...made };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fill(
  copy: Store,
  { home, store }: Platform,
  scratch: string,
): Promise<Pick<Backup, 'applications' | 'leftOut'>> {
  const takenAt = now();
  const applications = await inSnapshot(store, async (source) => {
    const listed = await listApplications(source);
    await inTransaction(copy, (target) => copyStore(source, target));
    return listed;
  });
  if (!store.backend.isCluster) {
    const lines = await readKnownHostsFile(home);
    await addLines(copy, lines.match(/\S.*/g) ?? []);
  }
  const files: [string, number][] = [];
  const leftOut: string[] = [];
  for await (const { path, kept } of filesIn(home)) {
    if (join(home, path).startsWith(scratch)) continue;
    if (kept) await addFile(copy, path, kept.content).then(() => files.push([path, kept.mode]));
    else leftOut.push(path);
  }
  const driven = applications.filter(({ owner }) => owner).map(({ id }) => id);
  await finishBackup(copy, { takenAt, files: Object.fromEntries(files), driven });
  return { applications: applications.length, leftOut };
}
