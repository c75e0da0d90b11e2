import { createReadStream, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type ReadEntry, Unpack } from 'tar';
import { messageOf, Refusal, refusal } from '../diagnostics.js';
import { indexFiles, leavesRoot } from '../files.js';
import { type Archive, enclosingFolder } from './archive.js';
import { openFolder } from './disk.js';
import { Budget } from './limits.js';

/** A tar has no directory to look files up in, so it is unpacked into a private folder until it is closed. */
export async function openTar(path: string, budget: Budget): Promise<Archive> {
  const scratch = mkdtempSync(join(tmpdir(), 'topoplan-tar-'));
  const close = () => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  let refused: unknown;
  try {
    const unpack: Unpack = new Unpack({
      cwd: scratch,
      strict: true,
      preserveOwner: false,
      filter(_, entry) {
        try {
          if (!refused) admit(entry as ReadEntry, budget);
        } catch (error) {
          refused = error;
          unpack.abort(new Error('refused'));
        }
        return !refused;
      },
    });
    await pipeline(createReadStream(path), unpack);
    if (refused) throw refused;
    const { files } = openFolder(scratch, new Budget());
    const folder = enclosingFolder(files.list);
    const inner = files.list.map(({ path: full, size }) => ({ path: full.slice(folder.length), size }));
    return {
      files: indexFiles(inner, (file) => files.stream(folder + file.path)),
      displayPath: (file) => join(path, folder, file),
      close,
    };
  } catch (cause) {
    close();
    if (refused instanceof Refusal) throw refused;
    const message = `This is not a readable tar archive. Copy or pack it again. (${messageOf(cause)})`;
    throw refusal('broken-archive', message, undefined, { cause });
  }
}

function admit({ path, size, type }: ReadEntry, budget: Budget): void {
  budget.addEntry(size);
  if (leavesRoot(path)) {
    throw refusal('outside-archive', `The entry "${path}" leads out of the archive. Pack it with relative paths.`);
  }
  if (type !== 'File' && type !== 'Directory') {
    throw refusal('link-in-archive', `The entry "${path}" is a link or a device. Pack the file itself instead.`);
  }
}
