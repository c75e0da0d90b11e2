import type { Readable } from 'node:stream';
import yazl from 'yazl';

interface Zippable {
  list: readonly { path: string; size?: number }[];
  stream(path: string): Readable;
}

/** A larger file is nearly always packed already, and deflating it takes longer than sending it. */
const MOST_COMPRESSED_BYTES = 4 * 1024 ** 2;

/** A zip of the files. Each is opened only when its turn comes. */
export function zipOf(files: Zippable): Readable {
  const zip = new yazl.ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error): void => void output.destroy(error);
  zip.on('error', fail);
  for (const { path, size } of files.list) {
    zip.addReadStreamLazy(path, { size, compress: (size ?? 0) <= MOST_COMPRESSED_BYTES }, (give) =>
      give(null, files.stream(path).on('error', fail)),
    );
  }
  zip.end();
  return output;
}
