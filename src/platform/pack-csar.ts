import type { Readable } from 'node:stream';
import yazl from 'yazl';
import type { CsarFiles } from '../tosca/files.js';

/** A zip of the files. Each is opened only when its turn comes. */
export function packCsar(files: Pick<CsarFiles, 'list' | 'stream'>): Readable {
  const zip = new yazl.ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error): void => void output.destroy(error);
  zip.on('error', fail);
  for (const { path, size } of files.list) {
    zip.addReadStreamLazy(path, { size }, (give) => give(null, files.stream(path).on('error', fail)));
  }
  zip.end();
  return output;
}
