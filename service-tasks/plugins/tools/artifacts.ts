import { posix } from 'node:path';
import { type CsarFiles, filesAt } from '../../../src/tosca/files.js';
import type { Artifact } from '../../../src/tosca/topology.js';
import { asText } from '../../../src/tosca/value.js';
import type { Invocation } from '../../plugin.js';

const ARCHIVE = /\.(zip|charm|tar|tgz|tar\.(gz|bz2|xz))$/i;

/** Whether the artifact's type or an ancestor has such a name, its XML namespace aside. */
export function hasType({ types }: Artifact, name: RegExp): boolean {
  return types.some((type) => name.test(type.replace(/^\{.*\}/, '')));
}

export function primaryOf({ files }: Artifact): string {
  return files[0] ?? '';
}

export function isArchive(path: string): boolean {
  return ARCHIVE.test(path);
}

/** The last part of a path, without a version and the ending of an archive. */
export function stemOf(path: string): string {
  return posix
    .basename(path)
    .replace(ARCHIVE, '')
    .replace(/-\d+\.[\w.+-]*$/, '');
}

/** A property of the artifact. XML writes `Playbook` and YAML `playbook`, so `name` is in lower case. */
export function setting({ properties }: Invocation, name: string): string | undefined {
  return asText(Object.entries(properties).find(([key]) => key.toLowerCase() === name)?.[1]) || undefined;
}

/** Those of the names that the CSAR has in a folder, as paths from its root. */
export function present(files: CsarFiles, folder: string, names: string[]): string[] {
  return names.map((name) => posix.join(folder, name)).filter((path) => filesAt(files, path).length > 0);
}
