import { type Instance, instancesOf, isNode, type Model, type Release, type Settings } from '../model/model.js';
import { refusal, suggestion } from '../tosca/diagnostics.js';
import { type ApplicationRow, type Ownership, ownershipOf, selectApplications } from './claims.js';
import { loadReleases } from './releases.js';
import type { Store } from './store.js';

export interface ApplicationRecord {
  release: string;
  /** The CSAR's name, kept here so that listing reads no release. */
  csar: string;
  settings: Settings;
  /** Counts the times that a run took hold of it, so a change made for an older state can be told. */
  revision: number;
  /** How many runs it has had. */
  runs: number;
  lastRun: string;
  /** The last run that aimed at another model, as opposed to calling operations. */
  lastChange: string;
}

export interface Application extends ApplicationRecord {
  id: string;
  name: string;
  createdAt: string;
  removed: boolean;
  owner: Ownership | undefined;
}

export function fromRow({ vault }: Store, row: ApplicationRow): Application {
  const { id, name, created_at: createdAt } = row;
  const record = vault.open<ApplicationRecord>(row.record);
  return { ...record, id, name, createdAt, removed: row.live_name === null, owner: ownershipOf(row) };
}

export async function listApplications(store: Store): Promise<Application[]> {
  const query = selectApplications(store).where('live_name', '>', '').orderBy('live_name');
  return (await query.execute()).map((row) => fromRow(store, row));
}

/** The newest application of that name, which may have been removed. */
export async function findApplication(store: Store, name: string): Promise<Application | undefined> {
  const query = selectApplications(store).where('name', '=', name);
  // The living one first, since the clocks of two servers may differ.
  const row = await query
    .orderBy((one) => one('live_name', 'is', null))
    .orderBy('created_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  return row && fromRow(store, row);
}

export async function applicationById(store: Store, id: string): Promise<Application> {
  return fromRow(store, await selectApplications(store).where('id', '=', id).executeTakeFirstOrThrow());
}

export async function getApplication(store: Store, name: string, { orRemoved = false } = {}): Promise<Application> {
  const application = await findApplication(store, name);
  if (application && (orRemoved || !application.removed)) return application;
  if (application) throw undeployed(name);
  const names = (await listApplications(store)).map((other) => other.name);
  const hint = names.length > 0 ? suggestion(name, names) : ' Nothing is deployed yet.';
  throw refusal('unknown-application', `There is no application "${name}".${hint}`);
}

export function undeployed(name: string): Error {
  return refusal('unknown-application', `"${name}" has been undeployed. Deploy it again first.`);
}

export async function loadInstances({ db, vault }: Store, application: string): Promise<Instance[]> {
  const query = db.selectFrom('instances').select('data').where('application_id', '=', application);
  return (await query.orderBy('position').execute()).map(({ data }) => vault.open<Instance>(data));
}

export async function loadModel(store: Store, application: Application): Promise<Model> {
  const instances = await loadInstances(store, application.id);
  return restoreModel(store, application.id, {
    release: application.release,
    settings: application.settings,
    instances,
  });
}

/** A model as JSON, without its releases. */
export interface ModelSnapshot {
  release: string;
  settings: Settings;
  instances: Instance[];
}

export function snapshotOf(model: Model): ModelSnapshot {
  return { release: model.release, settings: model.settings, instances: instancesOf(model) };
}

/** Releases in `known` are shared, not read again. */
export async function restoreModel(
  store: Store,
  application: string,
  { release, settings, instances }: ModelSnapshot,
  known?: Map<string, Release>,
): Promise<Model> {
  const ids = [release, ...instances.map((instance) => instance.release)];
  const releases = await loadReleases(store, application, ids, new Map(known));
  const model: Model = { release, settings, releases, nodes: new Map(), relationships: new Map() };
  for (const instance of instances) {
    if (isNode(instance)) model.nodes.set(instance.id, instance);
    else model.relationships.set(instance.id, instance);
  }
  return model;
}
