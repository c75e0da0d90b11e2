import type { Tables } from './schema.js';
import type { Store } from './store.js';

/** Each changes its argument in place. The types are the platform's, as in `runs.ts`. */
export interface Redaction<Spec, Invocation, Event> {
  spec(spec: Spec): void;
  invocation(invocation: Invocation): void;
  /** Called after all invocations of its run. */
  event(event: Event): void;
}

const ROWS_PER_READ = 200;

/** Rewrites what is kept of an application's runs, and deletes their journals. None can be resumed afterwards. */
export async function redactRuns<Spec, Invocation, Event>(
  store: Store,
  application: string,
  redaction: Redaction<Spec, Invocation, Event>,
): Promise<void> {
  const { db, vault } = store;
  /** Undefined if nothing changes. */
  const rewritten = <T>(sealed: Buffer, redact: (value: T) => void): Buffer | undefined => {
    const value = vault.open<T>(sealed);
    const before = JSON.stringify(value);
    redact(value);
    return JSON.stringify(value) === before ? undefined : vault.seal(value);
  };

  const runs = db.selectFrom('runs').select('id').where('application_id', '=', application);
  await db.deleteFrom('journal').where('run_id', 'in', runs).execute();
  for (const { id } of await runs.orderBy('number').execute()) {
    for (const row of await db.selectFrom('run_specs').select('spec').where('run_id', '=', id).execute()) {
      const spec = rewritten<Spec>(row.spec, (value) => redaction.spec(value));
      if (spec) await db.updateTable('run_specs').set({ spec }).where('run_id', '=', id).execute();
    }
    for (const row of await db.selectFrom('invocations').selectAll().where('run_id', '=', id).execute()) {
      const record = rewritten<Invocation>(row.record, (value) => redaction.invocation(value));
      if (!record) continue;
      await db
        .updateTable('invocations')
        .set({ record })
        .where('run_id', '=', id)
        .where('number', '=', row.number)
        .execute();
    }
    const events = db.selectFrom('events').selectAll().where('run_id', '=', id).orderBy('position');
    for (let after: number | undefined = 0; after !== undefined; ) {
      const rows: Tables['events'][] = await events.where('position', '>', after).limit(ROWS_PER_READ).execute();
      for (const { position, items: sealed } of rows) {
        const items = rewritten<Event[]>(sealed, (all) => all.forEach((event) => redaction.event(event)));
        if (!items) continue;
        await db
          .updateTable('events')
          .set({ items })
          .where('run_id', '=', id)
          .where('position', '=', position)
          .execute();
      }
      after = rows.length === ROWS_PER_READ ? rows.at(-1)?.position : undefined;
    }
  }
}
