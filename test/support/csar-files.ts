import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import yazl from 'yazl';
import { readCsar } from '../../src/tosca/read-csar.js';

/** Writes the files into a folder that goes when the test ends. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'topoplan-csar-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** `edit` may change the zip's bytes, for what a well-behaved writer refuses to produce. */
export async function zipWith(files, { edit = (bytes) => bytes, entry = {} } = {}) {
  const zip = new yazl.ZipFile();
  for (const [path, content] of Object.entries(files)) {
    zip.addBuffer(Buffer.from(content), path, { compress: false, ...entry });
  }
  zip.end();
  return join(folderWith({ 'shop.csar': edit(await buffer(zip.outputStream)) }), 'shop.csar');
}

export async function readAndClose(path) {
  const result = await readCsar(path);
  onTestFinished(() => result.csar?.close());
  return { ...result, codes: result.diagnostics.map(({ code }) => code) };
}
