import { appendFile, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { KnownHosts } from '../../hosts/host.js';

/** A plain file, so that `ssh-keygen -R` can remove a key from it. */
export function knownHostsIn(home: string): Required<KnownHosts> {
  const path = join(home, 'known_hosts');
  return {
    path,
    read: () => readFile(path, { encoding: 'utf8', flag: 'a+' }),
    add: (line) => appendFile(path, `${line.trimEnd()}\n`),
  };
}
