import { open, stat } from 'node:fs/promises';
import { refusal } from '../diagnostics.js';
import type { Archive } from './archive.js';
import { openFolder, openLooseFile } from './disk.js';
import type { Budget } from './limits.js';

export async function openArchive(path: string, budget: Budget): Promise<Archive> {
  const stats = await stat(path);
  if (stats.isDirectory()) return openFolder(path, budget);
  if (!stats.isFile())
    throw refusal('not-a-csar', 'This is not a regular file. Give a zip, a folder or a definitions file.');
  if (/\.(tar|tgz|gz)$/i.test(path)) {
    const { openTar } = await import('./tar.js');
    return openTar(path, budget);
  }
  if (/\.(zip|csar)$/i.test(path) || (await startsLikeZip(path))) {
    const { openZip } = await import('./zip.js');
    return openZip(path, budget);
  }
  return openLooseFile(path, budget);
}

async function startsLikeZip(path: string): Promise<boolean> {
  const handle = await open(path);
  try {
    const { buffer } = await handle.read(Buffer.alloc(4), 0, 4, 0);
    return buffer.toString('latin1') === 'PK\x03\x04';
  } finally {
    await handle.close();
  }
}
