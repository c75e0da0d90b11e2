import { createHash } from 'node:crypto';
import { addEntry, type CatalogueRow, deleteEntry, findEntry, listEntries } from '../store/catalogue.js';
import { deleteUnusedCsars, loadCsar, saveCsar } from '../store/csars.js';
import { usersOfCsars } from '../store/listings.js';
import { now } from '../store/store.js';
import { type Diagnostic, refusal } from '../tosca/diagnostics.js';
import type { Platform } from './platform.js';
import { type OpenCsar, openCsar } from './releases.js';

/** A CSAR that is kept in the store. Several versions may share a name. */
export interface CatalogueEntry extends CatalogueRow {
  description?: string;
  addedBy: string;
  nodes: number;
  relationships: number;
  /** In bytes, unpacked. */
  size: number;
  /** What reading it found. */
  warnings: Diagnostic[];
  /** What stands in the way of running it, or its plans. */
  findings: Diagnostic[];
}

/** Adds a CSAR, unless the catalogue has these very files under this name. Refuses one that cannot be read. */
export async function addCsar(
  platform: Platform,
  path: string,
  /** Rewrites the paths in diagnostics. */
  shown: (diagnostics: Diagnostic[]) => Diagnostic[],
): Promise<{ entry: CatalogueEntry; isNew: boolean }> {
  const { store } = platform;
  const csar = await openCsar(path);
  try {
    const { id, name, topology, files, digests } = csar;
    const digest = createHash('sha256')
      .update(JSON.stringify([name, digests]))
      .digest('hex');
    const known = await findEntry<CatalogueEntry>(store, 'digest', digest);
    if (known) return { entry: known, isNew: false };
    const { findings } = await import('./reading/validate.js');
    const draft: CatalogueEntry = {
      id,
      name,
      digest,
      createdAt: now(),
      addedBy: platform.user,
      description: topology.description,
      nodes: topology.nodes.length,
      relationships: topology.relationships.length,
      size: files.list.reduce((sum, { size }) => sum + size, 0),
      warnings: shown(csar.warnings),
      findings: shown(await findings(csar, {})),
    };
    await saveCsar(store, csar);
    const entry = await addEntry(store, draft);
    return { entry, isNew: entry.id === id };
  } finally {
    csar.close();
    await deleteUnusedCsars(store, [csar.id]);
  }
}

/** By its id, or by its name for the version that was added last. */
export async function getCsar({ store }: Platform, reference: string): Promise<CatalogueEntry> {
  const entry =
    (await findEntry<CatalogueEntry>(store, 'id', reference)) ??
    (await findEntry<CatalogueEntry>(store, 'name', reference));
  if (entry) return entry;
  throw refusal('unknown-csar', `The catalogue has no CSAR "${reference}". Upload it first.`);
}

export function listCsars({ store }: Platform, page: { offset: number; limit: number }): Promise<CatalogueEntry[]> {
  return listEntries(store, page);
}

/** By id. An entry that nothing uses is left out. */
export function usersOf({ store }: Platform, entries: CatalogueEntry[]): Promise<Map<string, string[]>> {
  return usersOfCsars(
    store,
    entries.map(({ id }) => id),
  );
}

export async function deleteCsar(platform: Platform, reference: string): Promise<void> {
  await deleteEntry(platform.store, await getCsar(platform, reference));
}

export async function openCatalogued(platform: Platform, reference: string): Promise<OpenCsar> {
  const { id, warnings } = await getCsar(platform, reference);
  const csar = await loadCsar(platform.store, id);
  return { ...csar, stored: true, warnings, locate: (list) => [...list], close: () => undefined };
}
