/** An artifact's `checksum`, compared with the file that the CSAR holds. */
import { createHash } from 'node:crypto';
import { cached } from '../collections.js';
import type { CsarFiles } from '../files.js';
import { textOf, unsupported } from './shape.js';
import { blocker, warning, type YamlNode } from './tree.js';

/** By the number of hexadecimal digits, which tells the algorithm where none is named. */
const ALGORITHMS = new Map([
  [32, 'md5'],
  [40, 'sha1'],
  [56, 'sha224'],
  [64, 'sha256'],
  [96, 'sha384'],
  [128, 'sha512'],
]);

export interface Checksum {
  path: string;
  value: YamlNode;
  algorithm?: YamlNode;
}

export async function verifyChecksums(checksums: Checksum[], files: CsarFiles): Promise<void> {
  const digests = new Map<string, Promise<string>>();
  for (const { path, value, algorithm: named } of checksums) {
    const expected = textOf(value)?.toLowerCase() ?? '';
    const algorithm = textOf(named)?.toLowerCase().replace('-', '') ?? ALGORITHMS.get(expected.length) ?? 'sha256';
    const known = [...ALGORITHMS.values()];
    if (!files.get(path)) {
      warning(value, 'not-enforced', `The checksum is not verified, since "${path}" is no file of the CSAR.`);
    } else if (!known.includes(algorithm)) {
      unsupported(named ?? value, 'This checksum algorithm', `Choose from: ${known.join(', ')}.`);
    } else {
      const actual = await cached(digests, `${algorithm} ${path}`, () => digestOf(files, path, algorithm));
      if (actual === expected) continue;
      blocker(value, 'bad-checksum', `"${path}" has the checksum ${actual}. Replace the file, or correct this.`);
    }
  }
}

async function digestOf(files: CsarFiles, path: string, algorithm: string): Promise<string> {
  const hash = createHash(algorithm);
  for await (const chunk of files.stream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}
