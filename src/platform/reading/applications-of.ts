import { type Application, applicationById } from '../../store/applications.js';
import type { Platform } from '../platform.js';

/** The applications of a CSAR by its name, oldest first. Those that were undeployed are among them. */
export async function applicationsOf({ store }: Platform, csar: string): Promise<Application[]> {
  const rows = await store.db.selectFrom('applications').select('id').orderBy('created_at').execute();
  const all = await Promise.all(rows.map(({ id }) => applicationById(store, id)));
  return all.filter((application) => application.csar === csar);
}
