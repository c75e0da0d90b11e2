import { isUtf8 } from 'node:buffer';
import { join, posix } from 'node:path';
import { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import yauzl, { type Entry, type ZipFile } from 'yauzl';
import { Diagnostics, messageOf, Refusal, refusal } from '../diagnostics.js';
import { type CsarFile, indexFiles, leavesRoot } from '../files.js';
import { type Archive, enclosingFolder, isLitter } from './archive.js';
import type { Budget } from './limits.js';

const FILE_TYPE_BITS = 0o170000;
const SYMBOLIC_LINK = 0o120000;

interface ZippedFile extends CsarFile {
  entry: Entry;
}

/** Reads only the zip's directory. Files are unpacked as they are streamed. */
export async function openZip(path: string, budget: Budget): Promise<Archive> {
  let zip: ZipFile | undefined;
  try {
    const opened = await yauzl.openPromise(path, { autoClose: false, lazyEntries: true, decodeStrings: false });
    zip = opened;
    const zipped = await listFiles(opened, budget);
    const folder = enclosingFolder(zipped);
    return {
      files: indexFiles(
        zipped.map((file) => ({ ...file, path: file.path.slice(folder.length) })),
        (file) => Readable.from(unpack(opened, file), { objectMode: false }),
      ),
      displayPath: (inner) => join(path, folder, inner),
      close: () => opened.close(),
    };
  } catch (error) {
    zip?.close();
    if (error instanceof Refusal) throw error;
    const message = `This is not a readable zip archive. Copy or pack it again. (${messageOf(error)})`;
    throw refusal('broken-archive', message, undefined, { cause: error });
  }
}

async function listFiles(zip: ZipFile, budget: Budget): Promise<ZippedFile[]> {
  const problems = new Diagnostics();
  const files = new Map<string, ZippedFile>();
  for await (const entry of zip.eachEntry()) {
    budget.addEntry(entry.uncompressedSize);
    const path = pathOf(entry);
    if (leavesRoot(path)) {
      problems.error('outside-archive', `The entry "${path}" leads out of the archive. Pack it with relative paths.`);
    } else if (path.endsWith('/') || isLitter(path)) {
      continue;
    } else if (((entry.externalFileAttributes >>> 16) & FILE_TYPE_BITS) === SYMBOLIC_LINK) {
      problems.error('link-in-archive', `The entry "${path}" is a symbolic link. Pack the file itself instead.`);
    } else if (entry.isEncrypted()) {
      throw refusal('encrypted-archive', 'The archive is encrypted. Pack it without a password.');
    } else if (!entry.canDecodeFileData()) {
      throw refusal('broken-archive', `The entry "${path}" uses a rare compression method. Pack it with Deflate.`);
    } else if (files.has(path)) {
      problems.error('duplicate-entry', `The archive holds "${path}" twice. Pack it afresh.`);
    } else {
      files.set(path, { path, size: entry.uncompressedSize, entry });
    }
  }
  problems.throwIfErrors();
  return [...files.values()];
}

function pathOf({ fileNameRaw, generalPurposeBitFlag, extraFields }: Entry): string {
  // macOS writes UTF-8 names without setting the flag that says so.
  const name = isUtf8(fileNameRaw)
    ? fileNameRaw.toString()
    : yauzl.getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
  return posix.normalize(name.replaceAll('\\', '/')).normalize();
}

async function* unpack(zip: ZipFile, { path, entry }: ZippedFile): AsyncGenerator<Buffer> {
  try {
    let checksum = 0;
    for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (checksum !== entry.crc32) throw new Error('wrong checksum');
  } catch (error) {
    const message = `"${path}" is damaged in the archive. Copy or pack the archive again. (${messageOf(error)})`;
    throw refusal('broken-archive', message, { file: path }, { cause: error });
  }
}
