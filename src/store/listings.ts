/** Reads about many things at once, so that a list costs a few queries however long it is. */
import { type Instance, isNode, type NodeInstance } from '../model/model.js';
import { groupBy } from '../tosca/collections.js';
import { type Application, fromRow } from './applications.js';
import { selectApplications } from './claims.js';
import type { InvocationRow, RunRow } from './runs.js';
import { inBatches, type Store } from './store.js';

async function rowsFor<Row>(
  keys: Iterable<string>,
  query: (some: string[]) => { execute(): Promise<Row[]> },
): Promise<Row[]> {
  const batches = [];
  for (const some of inBatches([...new Set(keys)])) batches.push(await query(some).execute());
  return batches.flat();
}

function grouped<Column extends string, Row extends Record<Column, string>, Value>(
  rows: Row[],
  by: Column,
  read: (own: Row[]) => Value,
): Map<string, Value> {
  return new Map([...groupBy(rows, (row) => row[by])].map(([key, own]) => [key, read(own)]));
}

/** Of those that are not removed, by name. */
export async function pageOfApplications(store: Store, offset: number, limit: number): Promise<Application[]> {
  const query = selectApplications(store).where('live_name', '>', '').orderBy('live_name');
  return (
    await query
      .limit(Math.min(limit, 2 ** 31 - 1))
      .offset(offset)
      .execute()
  ).map((row) => fromRow(store, row));
}

/** Oldest first. Those that were removed are among them. */
export async function everyApplication(store: Store): Promise<Application[]> {
  const rows = await selectApplications(store).orderBy('created_at').execute();
  return rows.map((row) => fromRow(store, row));
}

export async function applicationIds({ db }: Store): Promise<string[]> {
  return (await db.selectFrom('applications').select('id').execute()).map(({ id }) => id);
}

export async function runsById<Run extends RunRow>({ db, vault }: Store, ids: string[]): Promise<Map<string, Run>> {
  const rows = await rowsFor(ids, (some) => db.selectFrom('runs').select(['id', 'record']).where('id', 'in', some));
  return new Map(rows.map(({ id, record }) => [id, vault.open<Run>(record)]));
}

/** The first run of each application, by the application's id. */
export async function firstRuns<Run extends RunRow>(
  { db, vault }: Store,
  applications: string[],
): Promise<Map<string, Run>> {
  const query = db.selectFrom('runs').select(['application_id', 'record']).where('number', '=', 1);
  const rows = await rowsFor(applications, (some) => query.where('application_id', 'in', some));
  return new Map(rows.map(({ application_id, record }) => [application_id, vault.open<Run>(record)]));
}

/** Those of the runs that have any event. */
export async function runsWithEvents({ db }: Store, ids: string[]): Promise<Set<string>> {
  const query = db
    .selectFrom('runs')
    .select('id')
    .where((run) => run.exists(run.selectFrom('events').select('position').whereRef('run_id', '=', 'runs.id')));
  return new Set((await rowsFor(ids, (some) => query.where('id', 'in', some))).map(({ id }) => id));
}

export async function invocationsByRun<Invocation extends InvocationRow>(
  { db, vault }: Store,
  runs: string[],
): Promise<Map<string, Invocation[]>> {
  const query = db.selectFrom('invocations').select(['run_id', 'record']).orderBy('run_id').orderBy('number');
  const rows = await rowsFor(runs, (some) => query.where('run_id', 'in', some));
  return grouped(rows, 'run_id', (own) => own.map(({ record }) => vault.open<Invocation>(record)));
}

/** The instances of one node template, by the id of their application. */
export async function instancesOfNode(
  { db, vault }: Store,
  applications: string[],
  name: string,
): Promise<Map<string, NodeInstance[]>> {
  // An instance's id begins with its template's name. The pattern may match more, but never less.
  const pattern = `${name.replaceAll(/[\\%\0]/g, '_')}_%`;
  const query = db
    .selectFrom('instances')
    .select(['application_id', 'data'])
    .where('id', 'like', pattern)
    .orderBy('position');
  const rows = await rowsFor(applications, (some) => query.where('application_id', 'in', some));
  const isWanted = (instance: Instance): instance is NodeInstance => isNode(instance) && instance.name === name;
  return grouped(rows, 'application_id', (own) => own.map(({ data }) => vault.open<Instance>(data)).filter(isWanted));
}

/** By the id of a CSAR, the applications that run from it or could roll back to it. */
export async function usersOfCsars({ db }: Store, ids: string[]): Promise<Map<string, string[]>> {
  const query = db
    .selectFrom('releases')
    .innerJoin('applications', 'applications.id', 'releases.application_id')
    .select(['csar_id', 'name'])
    .distinct()
    .orderBy('name');
  const rows = await rowsFor(ids, (some) => query.where('csar_id', 'in', some));
  return grouped(rows, 'csar_id', (own) => own.map(({ name }) => name));
}
