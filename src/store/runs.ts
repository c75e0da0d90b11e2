import type { Store } from './store.js';

/**
 * The rows of runs. What they hold is defined by the platform, so it is typed by the caller here; only what is
 * searched by has a column.
 */
export interface RunRow {
  id: string;
  application: string;
  /** From 1, within the application. */
  number: number;
  status: string;
  waits: { due?: string }[];
}

export interface InvocationRow {
  number: number;
  status: string;
}

export async function loadRun<Run extends RunRow>({ db, vault }: Store, id: string): Promise<Run | undefined> {
  const row = await db.selectFrom('runs').select('record').where('id', '=', id).executeTakeFirst();
  return row && vault.open<Run>(row.record);
}

export async function saveRun<Run extends RunRow>({ db, vault }: Store, run: Run): Promise<void> {
  const changing = { status: run.status, record: vault.seal(run) };
  const insert = db
    .insertInto('runs')
    .values({ id: run.id, application_id: run.application, number: run.number, ...changing });
  await insert.onConflict((conflict) => conflict.column('id').doUpdateSet(changing)).execute();
}

/** Those that run or wait. Those that `isKnown` are not even decoded. */
export async function openRuns<Run extends RunRow>(
  { db, vault }: Store,
  isKnown: (run: string) => boolean = () => false,
): Promise<Run[]> {
  const rows = await db
    .selectFrom('runs')
    .select(['id', 'record'])
    .where('status', 'in', ['running', 'waiting'])
    .execute();
  return rows.filter(({ id }) => !isKnown(id)).map(({ record }) => vault.open<Run>(record));
}

/** Newest first, from number `from` downwards. */
export async function listRuns<Run extends RunRow>(
  { db, vault }: Store,
  application: string,
  { from, limit }: { from: number; limit: number },
): Promise<Run[]> {
  const query = db.selectFrom('runs').select('record').where('application_id', '=', application);
  const rows = await query.where('number', '<=', from).orderBy('number', 'desc').limit(limit).execute();
  return rows.map(({ record }) => vault.open<Run>(record));
}

export async function loadRunSpec<Spec>({ db, vault }: Store, run: string): Promise<Spec> {
  const { spec } = await db.selectFrom('run_specs').select('spec').where('run_id', '=', run).executeTakeFirstOrThrow();
  return vault.open<Spec>(spec);
}

export async function saveRunSpec({ db }: Store, run: string, spec: Buffer): Promise<void> {
  const insert = db.insertInto('run_specs').values({ run_id: run, spec });
  await insert.onConflict((conflict) => conflict.column('run_id').doUpdateSet({ spec })).execute();
}

export async function loadJournal<Entry>({ db, vault }: Store, run: string): Promise<Entry[]> {
  const rows = await db.selectFrom('journal').select('items').where('run_id', '=', run).orderBy('position').execute();
  return rows.flatMap(({ items }) => vault.open<Entry[]>(items));
}

export async function loadInvocations<Invocation extends InvocationRow>(
  { db, vault }: Store,
  run: string,
  status?: string,
): Promise<Invocation[]> {
  const all = db.selectFrom('invocations').select('record').where('run_id', '=', run).orderBy('number');
  const rows = await (status ? all.where('status', '=', status) : all).execute();
  return rows.map(({ record }) => vault.open<Invocation>(record));
}

const EVENT_ROWS_PER_READ = 100;

/** The next events after position `after`; none once all that are stored have been read. */
export async function loadEvents<Event extends { position: number }>(
  { db, vault }: Store,
  run: string,
  after: number,
): Promise<Event[]> {
  const query = db.selectFrom('events').select('items').where('run_id', '=', run).where('position', '>', after);
  const rows = await query.orderBy('position').limit(EVENT_ROWS_PER_READ).execute();
  return rows.flatMap(({ items }) => vault.open<Event[]>(items)).filter(({ position }) => position > after);
}

export async function lastEventPosition({ db }: Store, run: string): Promise<number> {
  const query = db.selectFrom('events').select('position').where('run_id', '=', run);
  return (await query.orderBy('position', 'desc').limit(1).executeTakeFirst())?.position ?? 0;
}
