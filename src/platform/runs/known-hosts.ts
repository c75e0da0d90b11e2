import { appendFile, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { KnownHosts } from '../../hosts/host.js';
import { addLines, linesAbout, removeLines } from '../../store/known-hosts.js';
import { newId } from '../../store/store.js';
import type { Writer } from '../../store/writer.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';

export const KNOWN_HOSTS_FILE = 'known_hosts';

/** Makes the file if there is none. */
export function readKnownHostsFile(home: string): Promise<string> {
  return readFile(join(home, KNOWN_HOSTS_FILE), { encoding: 'utf8', flag: 'a+' });
}

interface InRun {
  /** Takes a new key with its next commit, so that no handshake waits for the database. */
  writer?: Writer;
  /** A file that gets the keys that are used, for programs that run OpenSSH. */
  copy?: string;
}

/** A plain file, so that `ssh-keygen -R` can remove a key from it. In a cluster, a table. */
export function knownHostsOf({ home, store }: Platform, { writer, copy }: InRun = {}): KnownHosts {
  if (!store.backend.isCluster) {
    const path = join(home, KNOWN_HOSTS_FILE);
    return {
      path,
      read: () => readKnownHostsFile(home),
      add: (line) => appendFile(path, `${line.trimEnd()}\n`),
    };
  }
  // Begun afresh, or a key that was forgotten since would still be trusted there.
  let emptied: Promise<void> | undefined;
  const copied = async (lines: string[]): Promise<string> => {
    const text = lines.map((line) => `${line}\n`).join('');
    if (!copy) return text;
    await (emptied ??= mkdir(dirname(copy), { recursive: true, mode: 0o700 }).then(() => writeFile(copy, '')));
    await appendFile(copy, text);
    return text;
  };
  return {
    lookUp: async (name) => copied(await linesAbout(store, name)),
    async add(line) {
      if (writer) writer.defer((within) => addLines(within, [line]));
      else await addLines(store, [line]);
      await copied([line]);
    },
  };
}

/** Forgets the remembered key of a host that was reinstalled. `host` is an address, with its port unless that is 22. */
export async function forgetHostKey({ home, store }: Platform, host: string): Promise<void> {
  const { isKeyOf, knownNameOf } = await import('../../hosts/host-keys.js');
  const name = knownNameOf(host);
  const file = join(home, KNOWN_HOSTS_FILE);
  const lines = store.backend.isCluster ? await linesAbout(store, name) : (await readKnownHostsFile(home)).split('\n');
  const own = lines.filter((line) => isKeyOf(line, name));
  if (own.length === 0) {
    throw refusal(
      'unknown-host',
      `No key is remembered for ${name}. Give the host as the refusal of its key names it.`,
    );
  }
  if (store.backend.isCluster) return removeLines(store, name, own);
  const draft = `${file}.${newId()}`;
  await writeFile(draft, lines.filter((line) => !own.includes(line)).join('\n'), { flush: true });
  await rename(draft, file);
}
