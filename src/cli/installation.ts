/** The commands that only someone with access to the store itself may give. */
import { backup } from '../platform/backup/backup.js';
import { restore } from '../platform/backup/restore.js';
import { explainStoreError } from '../platform/platform.js';
import { forgetHostKey } from '../platform/runs/known-hosts.js';
import { refusal } from '../tosca/diagnostics.js';
import type { JsonOption } from './options.js';
import { counted, printJson, say, typed } from './output.js';
import { withPlatform } from './with-platform.js';

function refuseServer(command: string): void {
  if (!process.env.TOPOPLAN_SERVER) return;
  const message = `"${command}" works on the store itself. Give it on the server's machine, without --server or TOPOPLAN_SERVER.`;
  throw refusal('not-remote', message);
}

export function backUp(file: string, { json }: JsonOption): Promise<void> {
  refuseServer('backup');
  return withPlatform(async (platform) => {
    const made = await backup(platform, file);
    if (json) return printJson(made);
    say(`Wrote ${counted(made.applications, 'application')} to ${made.file}.`);
    const key = made.keyFile ? `its key, ${made.keyFile}` : 'the key in TOPOPLAN_KEY';
    say(`It cannot be read without ${key}. Keep that safe, and apart from the backup.`);
    if (made.leftOut.length > 0) say(`Left out of the data folder: ${made.leftOut.join(', ')}.`, 'yellow');
  });
}

export async function restoreFrom(file: string, { json, keyFile }: JsonOption & { keyFile?: string }): Promise<void> {
  refuseServer('restore');
  const restored = await restore(file, { keyFile }).catch((error: unknown) => {
    throw explainStoreError(error);
  });
  if (json) return printJson(restored);
  say(`Restored ${counted(restored.applications, 'application')} as of ${restored.takenAt}.`);
  for (const path of restored.beside) say(`Kept your file, and wrote the backup's to ${path}.`, 'yellow');
  for (const name of restored.held) {
    say(`"${name}" was being changed just then. Look at its hosts, then: topoplan resume ${typed(name)}`, 'yellow');
  }
}

export function forgetKey(host: string, { json }: JsonOption): Promise<void> {
  refuseServer('locations forget-key');
  return withPlatform(async (platform) => {
    await forgetHostKey(platform, host);
    if (json) printJson({ forgotten: host });
    else say(`Forgot the key of ${host}. The next one that it shows will be remembered.`);
  });
}
