import { type Diagnostic, Diagnostics, hasErrors, Refusal, refusal } from '../diagnostics.js';
import { filesAt } from '../files.js';
import { readCsar } from '../read-csar.js';
import { isImage } from '../yaml/artifacts.js';
import { MANIFEST } from './find-entry.js';
import { referencedFiles } from './referenced-files.js';
import { manifestFor, writeCsar } from './write-csar.js';

/** Makes a zip of a CSAR that is valid and has all its files. It gets a manifest if it has none. */
export async function packCsar(path: string, output?: string): Promise<{ file: string; warnings: Diagnostic[] }> {
  if (output !== undefined && !/\.(csar|zip)$/i.test(output)) {
    throw refusal('bad-output', 'The name of the archive has to end in .csar or .zip.', { file: output });
  }
  const { csar, entry, diagnostics } = await readCsar(path, { toDeploy: false });
  try {
    if (!csar || entry === undefined || hasErrors(diagnostics)) throw new Refusal(diagnostics);
    const absent = new Diagnostics();
    const images = new Set(
      csar.topology.nodes.flatMap(({ artifacts }) => artifacts.filter(isImage).flatMap(({ files }) => files)),
    );
    for (const [file, at] of referencedFiles(csar.topology)) {
      if (images.has(file) || filesAt(csar.files, file).length > 0) continue;
      absent.error('missing-file', `The CSAR has no file ${file}. Add it, or correct the path.`, at);
    }
    if (absent.hasErrors) throw new Refusal(csar.locate(absent.list));
    const hasManifest = csar.files.list.some((file) => MANIFEST.test(file.path));
    const file = output ?? `${csar.name}.csar`;
    const files = hasManifest ? {} : manifestFor(entry);
    await writeCsar({ path, csar, plans: [], files }, file, checkPacked);
    return { file, warnings: diagnostics };
  } finally {
    csar?.close();
  }
}

async function checkPacked(written: string): Promise<void> {
  const { csar, diagnostics } = await readCsar(written, { toDeploy: false });
  csar?.close();
  if (hasErrors(diagnostics)) throw new Refusal(diagnostics);
}
