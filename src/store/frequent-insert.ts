import type { Compilable, CompiledQuery } from 'kysely';
import { cached } from '../tosca/collections.js';
import type { Backend, Database } from './backend.js';
import { inBatches, type Store } from './store.js';

/** Beyond this many rows, building the query is a small part of its cost, and the same count seldom recurs. */
const MOST_ROWS_KEPT = 32;

/** Stands for one value of one row while the query is compiled. */
class Slot<Row> {
  readonly read: (rows: Row[]) => unknown;

  constructor(index: number, column: keyof Row) {
    this.read = (rows) => rows[index]?.[column];
  }
}

/**
 * An insert that every operation waits for. Building it costs more than running it, so it is compiled once for each
 * count of rows. `build` must only pass the rows on, and all rows must have the same columns.
 */
export function frequentInsert<Row extends object>(
  build: (db: Database, rows: Row[]) => Compilable,
): (store: Store, rows: Row[]) => Promise<void> {
  const compiled = new WeakMap<Backend, CompiledQuery[]>();
  const slotsOf = (row: Row, index: number): Row =>
    Object.fromEntries(Object.keys(row).map((column) => [column, new Slot(index, column as keyof Row)])) as Row;

  function queryFor({ db, backend }: Store, rows: Row[]): CompiledQuery {
    if (rows.length > MOST_ROWS_KEPT) return build(db, rows).compile();
    const byCount = cached(compiled, backend, (): CompiledQuery[] => []);
    const query = (byCount[rows.length] ??= build(db, rows.map(slotsOf)).compile());
    return { ...query, parameters: query.parameters.map((one) => (one instanceof Slot ? one.read(rows) : one)) };
  }

  return async (store, rows) => {
    for (const batch of inBatches(rows)) await store.db.executeQuery(queryFor(store, batch));
  };
}
