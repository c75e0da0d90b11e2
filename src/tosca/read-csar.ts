import { basename, join, resolve } from 'node:path';
import type { Archive } from './archive/archive.js';
import { ArchiveSource } from './archive/archive-source.js';
import { EXPORT_IT, findEntry, WINERY_TEMPLATE } from './archive/find-entry.js';
import { Budget } from './archive/limits.js';
import { openArchive } from './archive/open-archive.js';
import { quotableLines } from './archive/quotable-lines.js';
import { referencedFiles } from './archive/referenced-files.js';
import { checkTopology } from './check-topology.js';
import type { DefinitionsSource } from './definitions-source.js';
import { type Diagnostic, Diagnostics, refusal } from './diagnostics.js';
import { type CsarFiles, leavesRoot } from './files.js';
import type { Topology } from './topology.js';

export interface Csar {
  /** The base name of the path, without its extension. */
  name: string;
  /** Its positions are paths inside the CSAR. */
  topology: Topology;
  /** For a loose definitions file, only what the topology refers to. */
  files: CsarFiles;
  /** The text of every definitions file that was read, by path. */
  definitions: ReadonlyMap<string, string>;
  /** Gives diagnostics that point into the CSAR a path that the user can open, and their source line. */
  locate(diagnostics: readonly Diagnostic[]): Diagnostic[];
  /** Call it when `files` is no longer needed. */
  close(): void;
}

/**
 * Reads a zip, a folder or one definitions file. Bad input gives diagnostics and never an exception. `csar` is
 * present whenever a topology came out, even with errors. With `toDeploy: false`, what is valid TOSCA but cannot be
 * deployed, such as a requirement that no node meets, is a warning.
 */
export async function readCsar(
  path: string,
  { toDeploy = true } = {},
): Promise<{ csar?: Csar; entry?: string; diagnostics: Diagnostic[] }> {
  const diagnostics = new Diagnostics();
  const budget = new Budget();
  const name = basename(resolve(path)).replace(/(?<=.)\.(csar|zip|tar(\.gz)?|tgz|ya?ml|tosca|xml)$/i, '');
  let archive: Archive | undefined;
  let source: ArchiveSource | undefined;
  let csar: Csar | undefined;
  let entry: string | undefined;
  const locate = (list: readonly Diagnostic[]) => located(list, path, archive, source?.texts);

  try {
    archive = await openArchive(path, budget);
    source = new ArchiveSource(archive, name, budget);
    entry = archive.loose?.entry ?? (await findEntry(source));
    const topology = await readTopology(source, entry, diagnostics);
    if (
      WINERY_TEMPLATE.test(entry) &&
      source.texts.size <= 1 &&
      diagnostics.list.some(({ code }) => code === 'unknown-type')
    ) {
      diagnostics.error('winery-repository', EXPORT_IT);
    }
    if (topology) {
      checkTopology(topology, diagnostics);
      const files = filesOf(archive, topology, diagnostics);
      csar = { name, topology, files, definitions: source.texts, locate, close: archive.close.bind(archive) };
    }
  } catch (error) {
    diagnostics.addRefusal(isSystemError(error) ? unreadable(error) : error);
  } finally {
    if (!csar) archive?.close();
  }
  return {
    ...(csar && { csar, entry }),
    diagnostics: locate(toDeploy ? diagnostics.list : diagnostics.list.map(softened)),
  };
}

function softened(diagnostic: Diagnostic): Diagnostic {
  if (!diagnostic.blocksDeployment) return diagnostic;
  return { ...diagnostic, severity: 'warning', message: `${diagnostic.message} Until then it cannot be deployed.` };
}

async function readTopology(
  source: DefinitionsSource,
  entry: string,
  diagnostics: Diagnostics,
): Promise<Topology | undefined> {
  const text = (await source.readText(entry)) ?? '';
  if (text.trim() === '')
    throw refusal('empty-file', 'This file is empty. Put the TOSCA definitions in it.', { file: entry });
  if (/\.xml$/i.test(entry) || text.trimStart().startsWith('<')) {
    const { readXmlTopology } = await import('./xml/read-xml.js');
    return readXmlTopology(source, entry, diagnostics);
  }
  const { readYamlTopology } = await import('./yaml/read-yaml.js');
  return readYamlTopology(source, entry, diagnostics);
}

function filesOf(archive: Archive, topology: Topology, diagnostics: Diagnostics): CsarFiles {
  const referenced = referencedFiles(topology);
  const remedy = archive.loose ? 'Give a folder that holds both it and the definitions.' : 'Move it into the CSAR.';
  for (const [file, at] of referenced) {
    if (leavesRoot(file)) {
      diagnostics.warning('outside-archive', `"${file}" lies outside the CSAR, so it counts as absent. ${remedy}`, at);
    }
  }
  return archive.loose?.select(referenced.keys()) ?? archive.files;
}

function isSystemError(error: unknown): error is NodeJS.ErrnoException {
  return error instanceof Error && 'syscall' in error;
}

function unreadable(error: NodeJS.ErrnoException): Error {
  return error.code === 'ENOENT' || error.code === 'ENOTDIR'
    ? refusal('not-found', 'There is no such file or folder. Give a zip, a folder or a definitions file.')
    : refusal('unreadable', `The CSAR cannot be read: ${error.message}`);
}

function located(
  diagnostics: readonly Diagnostic[],
  path: string,
  archive: Archive | undefined,
  texts: ReadonlyMap<string, string> | undefined,
): Diagnostic[] {
  const linesByFile = new Map<string, (string | undefined)[]>();
  return diagnostics.map((diagnostic) => {
    const { file, line } = diagnostic;
    if (file === undefined) return { ...diagnostic, file: path };
    if (!linesByFile.has(file)) linesByFile.set(file, quotableLines(texts?.get(file) ?? ''));
    const sourceLine = line === undefined ? undefined : linesByFile.get(file)?.[line - 1];
    return {
      ...diagnostic,
      file: archive?.displayPath(file) ?? join(path, file),
      ...(sourceLine !== undefined && { sourceLine }),
    };
  });
}

/** Of the entry template, whatever substitution has added. */
export function countsOf(topology: Topology | undefined): { nodes: number; relationships: number } {
  return (
    topology?.declared ?? { nodes: topology?.nodes.length ?? 0, relationships: topology?.relationships.length ?? 0 }
  );
}
