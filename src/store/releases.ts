import type { Release } from '../model/model.js';
import type { CsarFiles } from '../tosca/files.js';
import type { Values } from '../tosca/value.js';
import { deleteUnusedCsars, loadCsar } from './csars.js';
import type { Store } from './store.js';

/** A release with its files. */
export interface FullRelease extends Release {
  csarId: string;
  files: CsarFiles;
  /** The inputs that the user chose, as opposed to defaults. */
  given: Values;
}

type StoredInputs = Pick<FullRelease, 'inputs' | 'given'>;

export async function saveRelease({ db, vault }: Store, application: string, release: FullRelease): Promise<void> {
  const inputs = vault.seal({ inputs: release.inputs, given: release.given } satisfies StoredInputs);
  await db
    .insertInto('releases')
    .values({ id: release.id, application_id: application, csar_id: release.csarId, inputs })
    .execute();
}

/** Adds to `known` those of `ids` that it lacks. */
export async function loadReleases(
  store: Store,
  application: string,
  ids: Iterable<string>,
  known = new Map<string, Release>(),
): Promise<Map<string, Release>> {
  for (const id of new Set(ids)) {
    if (known.has(id)) continue;
    const row = await store.db
      .selectFrom('releases')
      .selectAll()
      .where((release) => release.and({ application_id: application, id }))
      .executeTakeFirstOrThrow();
    const csar = await loadCsar(store, row.csar_id);
    const release: FullRelease = { ...csar, id, csarId: csar.id, ...store.vault.open<StoredInputs>(row.inputs) };
    known.set(id, release);
  }
  return known;
}

export async function deleteReleases(store: Store, application: string, except: string[]): Promise<void> {
  const all = store.db.deleteFrom('releases').where('application_id', '=', application);
  const deleted = await (except.length > 0 ? all.where('id', 'not in', except) : all).returning('csar_id').execute();
  if (deleted.length > 0)
    await deleteUnusedCsars(
      store,
      deleted.map(({ csar_id }) => csar_id),
    );
}
