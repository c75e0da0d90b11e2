import type { Store } from './store.js';

export interface SavedPlan {
  name: string;
  savedBy: string;
  savedAt: string;
  xml: string;
}

/** `csar` is the name of a CSAR. A plan of the same name is replaced. */
export async function putSavedPlan({ db, vault }: Store, csar: string, plan: SavedPlan): Promise<void> {
  const changing = { saved_by: plan.savedBy, saved_at: plan.savedAt, xml: vault.seal(plan.xml) };
  await db
    .insertInto('saved_plans')
    .values({ csar, name: plan.name, ...changing })
    .onConflict((conflict) => conflict.columns(['csar', 'name']).doUpdateSet(changing))
    .execute();
}

export async function loadSavedPlans({ db, vault }: Store, csar: string): Promise<SavedPlan[]> {
  const rows = await db.selectFrom('saved_plans').selectAll().where('csar', '=', csar).orderBy('name').execute();
  return rows.map(({ name, saved_by, saved_at, xml }) => ({
    name,
    savedBy: saved_by,
    savedAt: saved_at,
    xml: vault.open<string>(xml),
  }));
}

/** False if there was none. */
export async function deleteSavedPlan({ db }: Store, csar: string, name: string): Promise<boolean> {
  const query = db.deleteFrom('saved_plans').where((row) => row.and({ csar, name }));
  return (await query.executeTakeFirstOrThrow()).numDeletedRows > 0;
}
