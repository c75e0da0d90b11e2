import { type Instance, instancesOf, type Model } from '../model/model.js';
import type { Application, ApplicationRecord } from './applications.js';
import { CLAIM_MS, holdClaim, ownerColumns } from './claims.js';
import { explainStoreError } from './errors.js';
import { frequentInsert } from './frequent-insert.js';
import { idleJob, type Job, putJob } from './jobs.js';
import { type InvocationRow, type RunRow, saveRun, saveRunSpec } from './runs.js';
import type { Tables } from './schema.js';
import { inBatches, inTransaction, locking, newId, type Store } from './store.js';

/** How long a write that nobody waits for may be held back, to share a commit with the next. */
const LINGER_MS = 50;
/** For this long after a commit began, nobody can have taken the claim. */
const SURE_MS = CLAIM_MS * 0.8;

type Work = (store: Store) => Promise<unknown>;

const putInstances = frequentInsert<Tables['instances']>((db, rows) =>
  db
    .insertInto('instances')
    .values(rows)
    .onConflict((on) =>
      on.columns(['application_id', 'id']).doUpdateSet((row) => ({ data: row.ref('excluded.data') })),
    ),
);
const putInvocations = frequentInsert<Tables['invocations']>((db, rows) =>
  db
    .insertInto('invocations')
    .values(rows)
    .onConflict((on) =>
      on
        .columns(['run_id', 'number'])
        .doUpdateSet((row) => ({ status: row.ref('excluded.status'), record: row.ref('excluded.record') })),
    ),
);
const appendTo = {
  journal: frequentInsert<Tables['journal']>((db, rows) => db.insertInto('journal').values(rows)),
  events: frequentInsert<Tables['events']>((db, rows) => db.insertInto('events').values(rows)),
};

/**
 * All that the owner of an application writes. Writes are collected and committed together, in order, each
 * commit under the claim. So waiting for one intent also makes everything before it durable.
 */
export class Writer {
  readonly #store: Store;
  readonly #application: string;
  readonly #owner: string;
  #renewal: NodeJS.Timeout | undefined;
  /** The JSON of each stored instance. */
  readonly #stored = new Map<string, string>();
  #nextPosition = 0;

  #creation: Work | undefined;
  readonly #work: Work[] = [];
  readonly #callbacks: (() => void)[] = [];
  readonly #instances = new Set<Instance>();
  readonly #invocations = new Map<InvocationRow, string>();
  readonly #specs = new Map<string, unknown>();
  /** Each run that was saved, with the JSON of the job that it was last given. */
  readonly #runs = new Map<string, Pick<RunRow, 'status' | 'waits'> & { job?: string }>();
  readonly #appended = new Map<string, { table: 'journal' | 'events'; run: string; last: number; items: unknown[] }>();

  #committing: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;
  #linger: NodeJS.Timeout | undefined;
  #closed = false;
  #renewedAt = 0;

  /** The claim is taken already, unless `create` follows. `model` is what the store holds. */
  constructor(store: Store, application: string, owner: string, model?: Model) {
    this.#store = store;
    this.#application = application;
    this.#owner = owner;
    if (!model) return;
    this.#keepRenewing();
    for (const instance of instancesOf(model)) this.#stored.set(instance.id, JSON.stringify(instance));
    this.defer(async ({ db }) => {
      const query = db.selectFrom('instances').where('application_id', '=', application);
      const { last } = await query.select((row) => row.fn.max('position').as('last')).executeTakeFirstOrThrow();
      this.#nextPosition = (last ?? -1) + 1;
    });
  }

  /** Runs inside the next commit. */
  defer(work: Work): void {
    this.#work.push(work);
    this.#flushSoon();
  }

  /** Runs inside the next commit, and gives its result once that is durable. */
  async perform<T>(work: (store: Store) => Promise<T>): Promise<T> {
    let result: T | undefined;
    this.defer(async (store) => (result = await work(store)));
    await this.flush();
    return result as T;
  }

  /** Calls back once everything so far is durable, and never if that fails. */
  whenDurable(callback: () => void): void {
    this.#callbacks.push(callback);
    this.#flushSoon();
  }

  create({ name, createdAt }: Pick<Application, 'name' | 'createdAt'>, record: ApplicationRecord): void {
    const row = { id: this.#application, name, live_name: name, created_at: createdAt };
    this.#keepRenewing();
    this.#creation = (store) =>
      store.db
        .insertInto('applications')
        .values({ ...row, ...ownerColumns(store, this.#owner), record: store.vault.seal(record) })
        .execute();
  }

  saveApplication(record: ApplicationRecord, removed = false): void {
    const change = { record: this.#store.vault.seal(record), ...(removed && { live_name: null }) };
    this.defer(({ db }) => db.updateTable('applications').set(change).where('id', '=', this.#application).execute());
  }

  saveInstances(instances: Iterable<Instance>): void {
    for (const instance of instances) this.#instances.add(instance);
    this.#flushSoon();
  }

  /** Makes the stored instances those of the model. */
  saveModel(model: Model): void {
    const isGone = (id: string): boolean => !model.nodes.has(id) && !model.relationships.has(id);
    const gone = [...this.#stored.keys()].filter(isGone);
    for (const id of gone) this.#stored.delete(id);
    for (const instance of this.#instances) if (isGone(instance.id)) this.#instances.delete(instance);
    for (const ids of inBatches(gone)) {
      this.defer(({ db }) =>
        db.deleteFrom('instances').where('application_id', '=', this.#application).where('id', 'in', ids).execute(),
      );
    }
    this.saveInstances(instancesOf(model));
  }

  saveRun(run: RunRow): void {
    const saved = structuredClone(run);
    this.#runs.set(run.id, { ...this.#runs.get(run.id), status: saved.status, waits: saved.waits });
    this.defer((store) => saveRun(store, saved));
  }

  saveSpec(run: string, spec: unknown): void {
    this.#specs.set(run, spec);
    this.#flushSoon();
  }

  saveInvocation(run: string, invocation: InvocationRow): void {
    this.#invocations.set(invocation, run);
    this.#flushSoon();
  }

  /** Positions count from 1 within a run and table. */
  append(table: 'journal' | 'events', run: string, position: number, item: unknown): void {
    const row = this.#appended.get(table + run) ?? { table, run, last: position, items: [] };
    row.last = position;
    row.items.push(item);
    this.#appended.set(table + run, row);
    this.#flushSoon();
  }

  /** Resolves once everything so far is durable. After one failure, every later call fails too. */
  flush(): Promise<void> {
    this.#next ??= this.#committing.then(async () => {
      // Lets the other operations that became ready in this turn join the commit.
      await new Promise((resolve) => setImmediate(resolve));
      this.#next = undefined;
      await this.#commit();
      // The process may have been frozen meanwhile, and whoever waits is about to act.
      while (!this.#closed && !this.#isSure()) await this.#commit();
    });
    this.#committing = this.#next;
    return this.#next;
  }

  /** Resolves if the claim still holds. It costs a commit only after a freeze or an outage. */
  async confirm(): Promise<void> {
    if (!this.#isSure()) await this.flush();
  }

  /** Commits what is left and gives up the claim. */
  async close(): Promise<void> {
    clearInterval(this.#renewal);
    clearTimeout(this.#linger);
    if (this.#closed) return;
    this.#closed = true;
    await this.flush().catch(async (error: unknown) => {
      await holdClaim(this.#store, this.#application, this.#owner, { keep: false }).catch(() => undefined);
      throw error;
    });
  }

  /** Not before the application exists: copying its CSAR may take longer than a claim lasts. */
  #keepRenewing(): void {
    this.#renewal = setInterval(() => this.#flushSoon(), CLAIM_MS / 4).unref();
  }

  #isSure(): boolean {
    return Date.now() - this.#renewedAt < SURE_MS;
  }

  #flushSoon(): void {
    if (this.#closed) return;
    // A failure is not lost here: it meets whoever waits next.
    this.#linger ??= setTimeout(() => void this.flush().catch(() => undefined), LINGER_MS);
  }

  async #commit(): Promise<void> {
    clearTimeout(this.#linger);
    this.#linger = undefined;
    // Everything is encoded before the first wait, so a commit holds the state of one moment.
    const work = [
      ...this.#takeSpecs(),
      ...this.#work.splice(0),
      this.#takeInstances(),
      this.#takeInvocations(),
      this.#takeAppended(),
      ...this.#takeJobs(),
    ];
    const callbacks = this.#callbacks.splice(0);
    const claim = { keep: !this.#closed, commit: newId() };
    const creation = this.#creation;
    this.#creation = undefined;
    let renewedAt = 0;
    await inTransaction(this.#store, async (store, again) => {
      if (again && (await this.#lastCommit(store)) === claim.commit) return;
      renewedAt = Date.now();
      await creation?.(store);
      await holdClaim(store, this.#application, this.#owner, claim);
      for (const step of work) await step(store);
    }).catch((error: unknown) => {
      throw explainStoreError(error);
    });
    this.#renewedAt = renewedAt;
    for (const callback of callbacks) callback();
  }

  async #lastCommit(store: Store): Promise<string | null | undefined> {
    const query = store.db.selectFrom('applications').select('last_commit').where('id', '=', this.#application);
    return (await locking(store, 'forUpdate', query).executeTakeFirst())?.last_commit;
  }

  #takeSpecs(): Work[] {
    const specs = [...this.#specs].map(([run, spec]) => [run, this.#store.vault.seal(spec)] as const);
    this.#specs.clear();
    return specs.map(
      ([run, spec]) =>
        (store) =>
          saveRunSpec(store, run, spec),
    );
  }

  /** A run that this owner drives is looked at when the claim would run out. */
  #takeJobs(): Work[] {
    return [...this.#runs].flatMap(([id, run]): Work[] => {
      const isDriven = run.status === 'running' && !this.#closed;
      const job: Job | undefined = isDriven ? { afterMs: CLAIM_MS, needsPlace: false } : idleJob(run);
      const json = JSON.stringify(job ?? null);
      if (json === run.job) return [];
      run.job = json;
      return [(store) => putJob(store, id, job)];
    });
  }

  #takeInstances(): Work {
    const changed = [...this.#instances].flatMap((instance) => {
      const json = JSON.stringify(instance);
      if (this.#stored.get(instance.id) === json) return [];
      this.#stored.set(instance.id, json);
      return [{ id: instance.id, data: this.#store.vault.sealBytes(Buffer.from(json)) }];
    });
    this.#instances.clear();
    // A row keeps the position of its first write, and with it a host stays ahead of its guests.
    const placed = (row: (typeof changed)[number]) => ({
      ...row,
      application_id: this.#application,
      position: this.#nextPosition++,
    });
    return (store) => putInstances(store, changed.map(placed));
  }

  #takeInvocations(): Work {
    const rows = [...this.#invocations].map(([invocation, run]): Tables['invocations'] => {
      const { number, status } = invocation;
      return { run_id: run, number, status, record: this.#store.vault.seal(invocation) };
    });
    this.#invocations.clear();
    return (store) => putInvocations(store, rows);
  }

  #takeAppended(): Work {
    const rows = [...this.#appended.values()].map(({ table, run, last, items }) => ({
      table,
      row: { run_id: run, position: last, items: this.#store.vault.seal(items) },
    }));
    this.#appended.clear();
    return async (store) => {
      for (const { table, row } of rows) await appendTo[table](store, [row]);
    };
  }
}
