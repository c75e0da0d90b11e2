import { createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { refusal } from '../diagnostics.js';
import { leavesRoot } from '../files.js';
import type { Csar } from '../read-csar.js';
import { ArchiveSource } from './archive-source.js';
import { type DeclaredPlan, declareInXml, declareInYaml } from './declare-plans.js';
import { findEntry } from './find-entry.js';
import { Budget } from './limits.js';
import { openArchive } from './open-archive.js';
import { zipOf } from './write-zip.js';

export interface NewPlan extends DeclaredPlan {
  xml: string;
}

export interface Extended {
  /** Where `csar` was read from. */
  path: string;
  csar: Csar;
  plans: NewPlan[];
  /** Further texts, by path. */
  files: Record<string, string>;
}

type Contents = Map<string, () => Readable>;

/** Writes a CSAR with more plans, as a zip if `output` is named like one. It appears only once `check` has passed. */
export async function writeCsar(
  extended: Extended,
  output: string,
  check: (written: string) => Promise<void>,
): Promise<void> {
  const isZip = /\.(zip|csar)$/i.test(output);
  const isFree = await readdir(output).then(
    (names) => names.length === 0 && !isZip,
    (error: NodeJS.ErrnoException) => error.code === 'ENOENT',
  );
  if (!isFree)
    throw refusal('output-exists', 'This exists already. Remove it, or give another path.', { file: output });

  const contents = await contentsOf(extended);
  const final = resolve(output);
  await mkdir(dirname(final), { recursive: true });
  const scratch = await mkdtemp(join(dirname(final), '.topoplan-'));
  try {
    const written = join(scratch, basename(final));
    await (isZip ? writeZip : writeFolder)(contents, written);
    await check(written);
    await rename(written, final);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function contentsOf({ path, csar, plans, files }: Extended): Promise<Contents> {
  const budget = new Budget();
  const archive = await openArchive(path, budget);
  const texts = new Map([...Object.entries(files), ...plans.map(({ file, xml }) => [file, xml] as const)]);
  try {
    const source = new ArchiveSource(archive, csar.name, budget);
    const entry = archive.loose?.entry ?? (await findEntry(source));
    const isXml = csar.topology.version.startsWith('tosca_xml');
    if (archive.loose) {
      for (const [file, text] of csar.definitions) texts.set(refuseOutside(file, path), text);
      for (const [file, text] of Object.entries(manifestFor(entry))) texts.set(file, text);
    }
    const text = csar.definitions.get(entry) ?? '';
    const added = plans.filter(({ name }) => !csar.topology.plans.some((plan) => plan.name === name));
    if (added.length > 0) texts.set(entry, (isXml ? declareInXml : declareInYaml)(text, entry, added));
  } finally {
    archive.close();
  }
  const contents: Contents = new Map(csar.files.list.map((file) => [file.path, () => csar.files.stream(file.path)]));
  for (const [file, text] of texts) contents.set(file, () => Readable.from([Buffer.from(text)]));
  return contents;
}

function refuseOutside(file: string, path: string): string {
  if (!leavesRoot(file)) return file;
  const message = `It imports "${file}" from outside its folder. Give a folder that holds both as the CSAR.`;
  throw refusal('outside-archive', message, { file: path });
}

/** The text, by its path. */
export function manifestFor(entry: string): Record<string, string> {
  const text = `TOSCA-Meta-File-Version: 1.1\nCSAR-Version: 1.1\nCreated-By: topoplan\nEntry-Definitions: ${entry}\n`;
  return { 'TOSCA-Metadata/TOSCA.meta': text };
}

async function writeFolder(contents: Contents, folder: string): Promise<void> {
  for (const [path, open] of contents) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await pipeline(open(), createWriteStream(join(folder, path)));
  }
}

function writeZip(contents: Contents, file: string): Promise<void> {
  const list = [...contents.keys()].map((path) => ({ path }));
  return pipeline(zipOf({ list, stream: (path) => contents.get(path)!() }), createWriteStream(file));
}
