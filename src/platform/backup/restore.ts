import { createReadStream, existsSync } from 'node:fs';
import { appendFile, chmod, copyFile, mkdtemp, readFile, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isNode } from '../../model/model.js';
import { listApplications, loadInstances } from '../../store/applications.js';
import {
  type BackupSummary,
  beginsLikeAStore,
  dropFiles,
  fileIn,
  openBackupFile,
  summaryOf,
} from '../../store/backup-file.js';
import { UNOWNED } from '../../store/claims.js';
import { copyStore, isEmpty } from '../../store/copy.js';
import { idleJob, putJob } from '../../store/jobs.js';
import { openRuns, saveRun } from '../../store/runs.js';
import {
  allowPauses,
  inTransaction,
  KEY_FILE,
  lockStore,
  makeHome,
  openStore,
  STORE_FILE,
  type Store,
} from '../../store/store.js';
import { loadVault, type Vault, vaultOf } from '../../store/vault.js';
import { messageOf, Refusal, refusal } from '../../tosca/diagnostics.js';
import { isLocalHost } from '../local-locations.js';
import { type PlatformOptions, whereabouts } from '../platform.js';
import { KNOWN_HOSTS_FILE } from '../runs/known-hosts.js';
import type { Run } from '../runs/run.js';
import { keyFileOf } from './backup.js';
import { putBack } from './folder-files.js';

export interface RestoreOptions extends Pick<PlatformOptions, 'home' | 'databaseUrl'> {
  /** The key of the backup. Default: the file beside it, else the key of this installation. */
  keyFile?: string;
}

export interface Restored {
  takenAt: string;
  applications: number;
  /** Those whose run was under way. It is `failed` now, and can be resumed. */
  held: string[];
  /** Files that were put beside different ones of the data folder. */
  beside: string[];
}

/** Fills an empty store from a backup, in one transaction. The store keeps its key if it has one, else gets the backup's. */
export async function restore(path: string, options: RestoreOptions = {}): Promise<Restored> {
  const file = resolve(path);
  const { home, databaseUrl } = whereabouts(options);
  await makeHome(home);
  return withBackup(file, home, options, async (source, summary) => {
    if (databaseUrl) await refuseLocalHosts(source);
    const target = await openStore(home, { databaseUrl, firstKey: source.vault.keyText() });
    try {
      return await inTransaction(target, async (within) => {
        await allowPauses(within);
        const held = await fill(within, source, summary);
        return { ...held, takenAt: summary.takenAt, beside: await putFilesBack(home, within, source, summary) };
      });
    } finally {
      await target.db.destroy();
    }
  });
}

/** Works on a copy, since opening may migrate it. */
async function withBackup<T>(
  file: string,
  home: string,
  { keyFile }: RestoreOptions,
  work: (source: Store, summary: BackupSummary) => Promise<T>,
): Promise<T> {
  const beginning = await buffer(createReadStream(file, { end: 99 })).catch((cause: unknown) => {
    throw refusal('unreadable-file', `Cannot read the backup: ${messageOf(cause)}.`, { file }, { cause });
  });
  if (!beginsLikeAStore(beginning)) throw notABackup(file);
  const scratch = await mkdtemp(join(home, `${STORE_FILE}.restoring-`));
  let source: Store | undefined;
  try {
    const copy = join(scratch, 'backup');
    await copyFile(file, copy);
    await chmod(copy, 0o600);
    source = await openBackupFile(copy, await keyOf(file, home, keyFile)).catch((error: unknown) => {
      throw aboutBackup(error, file);
    });
    const summary = await summaryOf(source);
    if (!summary) throw notABackup(file);
    return await work(source, summary);
  } finally {
    await source?.db.destroy();
    await rm(scratch, { recursive: true, force: true });
  }
}

const GIVE_KEY = 'Give the key that it was made with, by --key-file or in TOPOPLAN_KEY.';

async function keyOf(file: string, home: string, given: string | undefined): Promise<Vault> {
  const keyFile = given ?? keyFileOf(file);
  if (given === undefined && !existsSync(keyFile)) {
    if (process.env.TOPOPLAN_KEY || existsSync(join(home, KEY_FILE))) return loadVault(join(home, KEY_FILE), false);
    throw refusal('key-missing', `The backup is encrypted, and ${keyFile} is not there. ${GIVE_KEY}`, { file });
  }
  const text = await readFile(keyFile, 'utf8').catch((cause: unknown) => {
    throw refusal('key-missing', `Cannot read the key: ${messageOf(cause)}.`, { file: keyFile }, { cause });
  });
  return vaultOf(text, keyFile);
}

function notABackup(file: string): Refusal {
  return refusal('bad-backup', 'This is not a whole backup. Give a file that "topoplan backup" wrote.', { file });
}

function aboutBackup(error: unknown, file: string): unknown {
  if (!(error instanceof Refusal)) return error;
  const { code = '', message = '' } = error.diagnostics[0] ?? {};
  if (code === 'key-wrong') return refusal(code, `The backup was encrypted with another key. ${GIVE_KEY}`, { file });
  return code === 'store-damaged' ? notABackup(file) : refusal(code, message, { file });
}

async function refuseLocalHosts(source: Store): Promise<void> {
  const names: string[] = [];
  for (const application of await listApplications(source)) {
    if ((await loadInstances(source, application.id)).filter(isNode).some(isLocalHost)) names.push(application.name);
  }
  if (names.length === 0) return;
  const message = `A cluster cannot manage hosts of the local driver, and these have some: ${names.join(', ')}. Migrate or undeploy them, and make a new backup.`;
  throw refusal('local-in-cluster', message);
}

async function fill(
  target: Store,
  source: Store,
  summary: BackupSummary,
): Promise<Pick<Restored, 'applications' | 'held'>> {
  const { db } = target;
  await lockStore(target);
  if (!(await isEmpty(target))) {
    const message = `The store is in use already, and was left as it is. Restore into a new ${target.backend.isCluster ? 'database' : 'TOPOPLAN_HOME'}, before any server starts on it.`;
    throw refusal('store-not-empty', message);
  }
  await copyStore(source, target);
  await dropFiles(target);
  await db.updateTable('applications').set(UNOWNED).execute();
  await db.deleteFrom('requests').execute();

  const names = new Map((await listApplications(target)).map(({ id, name }) => [id, name]));
  const held: string[] = [];
  for (const run of await openRuns<Run>(target)) {
    if (run.status === 'running' && summary.driven.includes(run.application)) {
      await saveRun(target, heldBack(run, summary));
      held.push(names.get(run.application)!);
    } else await putJob(target, run.id, idleJob(run));
  }
  return { applications: names.size, held };
}

/** The run went on after the backup, so no server may go on with it unasked. */
function heldBack(run: Run, { takenAt }: BackupSummary): Run {
  const message = `The run was under way when the backup was taken, at ${takenAt}, and its hosts may be further than this record. Look at them before you resume it.`;
  return {
    ...run,
    status: 'failed',
    endedAt: takenAt,
    waits: [],
    failures: [{ code: 'restored', message, catchable: false }],
  };
}

/** Before the commit, so that a failure leaves the store empty and the command can be given again. */
async function putFilesBack(home: string, target: Store, source: Store, { files }: BackupSummary): Promise<string[]> {
  if (!target.backend.isCluster) {
    const lines = await target.db.deleteFrom('known_hosts').returning('line').execute();
    await appendFile(join(home, KNOWN_HOSTS_FILE), lines.map(({ line }) => `${line}\n`).join(''));
  }
  const beside: string[] = [];
  for (const [path, mode] of Object.entries(files)) {
    const other = await putBack(home, path, mode, (await fileIn(source, path))!);
    if (other) beside.push(other);
  }
  return beside;
}
