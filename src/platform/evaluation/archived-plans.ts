import { buffer } from 'node:stream/consumers';
import { isLitter } from '../../tosca/archive/archive.js';
import { Budget } from '../../tosca/archive/limits.js';
import { openArchive } from '../../tosca/archive/open-archive.js';
import { type Diagnostics, messageOf, Refusal, refusal } from '../../tosca/diagnostics.js';
import type { Candidate } from './find-plans.js';

const PLAN_FILE = /\.(bpmn2?|bpmn20\.xml|bpel)$/i;

/** The plans in a folder or a zip, and in the zips of up to `maxBytes` that it holds: OpenTOSCA ships plans so. */
export async function* plansInArchive(
  path: string,
  maxBytes: number,
  problems: Diagnostics,
): AsyncGenerator<Candidate> {
  const budget = new Budget();
  const archive = await openArchive(path, budget);
  const candidate = (inner: string, size: number): Candidate => ({
    file: archive.displayPath(inner),
    size,
    read: () => buffer(archive.files.stream(inner)),
  });
  try {
    const { loose, files } = archive;
    if (loose) yield candidate(loose.entry, loose.openDefinitions(loose.entry)?.size ?? 0);
    for (const { path: inner, size } of files.list) {
      if (PLAN_FILE.test(inner)) yield candidate(inner, size);
      else if (/\.xml$/i.test(inner) && size <= maxBytes) yield { ...candidate(inner, size), uncertain: true };
      else if (/\.(zip|csar)$/i.test(inner) && size <= maxBytes)
        yield* zipped(candidate(inner, size), budget, problems);
    }
  } finally {
    archive.close();
  }
}

async function* zipped(zip: Candidate, budget: Budget, problems: Diagnostics): AsyncGenerator<Candidate> {
  const { default: yauzl } = await import('yauzl');
  try {
    const opened = await yauzl.fromBufferPromise(await zip.read(), { lazyEntries: true });
    for await (const entry of opened.eachEntry()) {
      if (!PLAN_FILE.test(entry.fileName) || isLitter(entry.fileName)) continue;
      budget.addEntry(entry.uncompressedSize);
      const file = `${zip.file}/${entry.fileName}`;
      const damaged = (cause: unknown): never => {
        throw refusal('broken-archive', `This is damaged in its zip. Pack it again. (${messageOf(cause)})`, { file });
      };
      const read = () => opened.openReadStreamPromise(entry).then(buffer).catch(damaged);
      yield { file, size: entry.uncompressedSize, read };
    }
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const message = `This zip cannot be read, so no plan in it is counted. Pack it again. (${messageOf(error)})`;
    problems.warning('broken-archive', message, { file: zip.file });
  }
}
