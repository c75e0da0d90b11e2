import { refusal } from '../tosca/diagnostics.js';
import type { CsarFile, CsarFiles } from '../tosca/files.js';
import type { Topology } from '../tosca/topology.js';
import { ChunkWriter, deleteChunks, readChunks } from './chunks.js';
import { locking, now, type Store } from './store.js';

interface Manifest {
  topology: Topology;
  files: CsarFile[];
  digests: Record<string, string>;
}

export interface StoredCsar {
  id: string;
  name: string;
  topology: Topology;
  /** The SHA-256 of each file, by path. */
  digests: Record<string, string>;
  files: CsarFiles;
}

/** Copies a CSAR into the store, so that the application outlives the user's folder. Returns the copy. */
export async function saveCsar(store: Store, { id, name, topology, digests, files }: StoredCsar): Promise<CsarFiles> {
  const manifest: Manifest = { topology, digests, files: files.list.map(({ path, size }) => ({ path, size })) };
  const row = { id, name, created_at: now(), manifest: store.vault.seal(manifest) };
  await store.db
    .insertInto('csars')
    .values(row)
    .onConflict((on) => on.doNothing())
    .execute();
  const chunks = new ChunkWriter(store, id);
  for (const { path } of files.list) {
    const { digest } = await chunks.add(path, files.stream(path));
    if (digest !== digests[path]) throw refusal('csar-changed', `"${path}" changed while it was read. Try again.`);
  }
  await chunks.flush();
  return storedFiles(store, id, manifest.files);
}

const MANIFESTS_REMEMBERED = 4;

/** A stored CSAR never changes and its id is random. Decoding a large one is half the cost of reading a model. */
const manifests = new Map<string, Manifest & { name: string }>();

export async function loadCsar(store: Store, id: string): Promise<StoredCsar> {
  let manifest = manifests.get(id);
  if (!manifest) {
    const row = await store.db.selectFrom('csars').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
    manifest = { ...store.vault.open<Manifest>(row.manifest), name: row.name };
    manifests.set(id, manifest);
    if (manifests.size > MANIFESTS_REMEMBERED) manifests.delete(manifests.keys().next().value!);
  }
  const { name, topology, digests, files: list } = manifest;
  return { id, name, topology, digests, files: storedFiles(store, id, list) };
}

/** Call it in the transaction that adds a release, since a CSAR of the catalogue can be deleted until then. */
export async function requireCsar(store: Store, id: string): Promise<void> {
  if (await lockCsar(store, id, 'forShare')) return;
  throw refusal('unknown-csar', 'The CSAR was deleted while this was planned. Upload it again.');
}

/** False if there is none. */
export async function lockCsar(store: Store, id: string, mode: 'forUpdate' | 'forShare'): Promise<boolean> {
  const query = store.db.selectFrom('csars').select('id').where('id', '=', id);
  return (await locking(store, mode, query).executeTakeFirst()) !== undefined;
}

function storedFiles(store: Store, id: string, list: CsarFile[]): CsarFiles {
  const byPath = new Map(list.map((file) => [file.path, file]));
  return {
    list,
    get: (path) => byPath.get(path),
    stream: (path) => readChunks(store, id, path, byPath.get(path)?.size ?? Number.POSITIVE_INFINITY),
  };
}

/** One that is younger may still be on its way into a release. */
const ORPHAN_AGE_MS = 24 * 3_600_000;

/** Deletes those of `candidates` that neither a release nor the catalogue holds, and any that a crash left behind. */
export async function deleteUnusedCsars(store: Store, candidates: string[]): Promise<void> {
  const { db } = store;
  const old = new Date(Date.now() - ORPHAN_AGE_MS).toISOString();
  const unused = db
    .selectFrom('csars')
    .select('id')
    .where((row) => row.or([row('created_at', '<', old), ...candidates.map((id) => row('id', '=', id))]))
    .where('id', 'not in', db.selectFrom('releases').select('csar_id'))
    .where('id', 'not in', db.selectFrom('catalogue').select('id'));
  for (const { id } of await unused.execute()) {
    await lockCsar(store, id, 'forUpdate');
    if (!(await unused.where('id', '=', id).executeTakeFirst())) continue;
    await deleteChunks(store, id);
    await db.deleteFrom('csars').where('id', '=', id).execute();
  }
}
