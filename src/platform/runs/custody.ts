import type { Model } from '../../model/model.js';
import {
  type Application,
  applicationById,
  type ApplicationRecord,
  loadModel,
  undeployed,
} from '../../store/applications.js';
import { holdClaim, takeClaim } from '../../store/claims.js';
import { newId } from '../../store/store.js';
import { Writer } from '../../store/writer.js';
import type { Platform } from '../platform.js';

/** The sole right to change an application, with its state as of that moment. Close `writer` to give it up. */
export interface Custody {
  application: Application;
  working: Model;
  writer: Writer;
}

export async function takeCustody({ store }: Platform, id: string): Promise<Custody> {
  const owner = newId();
  await takeClaim(store, id, owner);
  try {
    // The owner on record is this very process, which must not make it look busy.
    const application = { ...(await applicationById(store, id)), owner: undefined };
    if (application.removed) throw undeployed(application.name);
    const working = await loadModel(store, application);
    return { application, working, writer: new Writer(store, id, owner, working) };
  } catch (error) {
    await holdClaim(store, id, owner, { keep: false });
    throw error;
  }
}

/** Gives the claim up if the work fails. Otherwise the work has passed it on, or given it up itself. */
export async function underCustody<T>(custody: Custody, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await custody.writer.close().catch(() => undefined);
    throw error;
  }
}

export function recordOf({ application, working }: Custody): ApplicationRecord {
  const { revision, runs, lastRun, lastChange } = application;
  const csar = working.releases.get(working.release)?.name ?? application.csar;
  return { release: working.release, csar, settings: working.settings, revision, runs, lastRun, lastChange };
}
