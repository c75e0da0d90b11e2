import type { Readable } from 'node:stream';
import type { InvocationRecord, Ledger } from '../../../service-tasks/run-context.js';
import type { Journal, JournalEntry } from '../../engine/contract.js';
import type { Instance, SavedState } from '../../model/model.js';
import { ChunkWriter, readChunks } from '../../store/chunks.js';
import { lastEventPosition, loadJournal } from '../../store/runs.js';
import { newId, now, type Store } from '../../store/store.js';
import type { Writer } from '../../store/writer.js';
import { groupBy } from '../../tosca/collections.js';
import { type Run, type RunEvent, type RunEventBody, secondsOf } from './run.js';

export interface StoredEntry {
  part: string;
  entry: JournalEntry;
}

export interface History {
  journal: StoredEntry[];
  events: number;
}

export async function loadHistory(store: Store, run: Run): Promise<History> {
  return { journal: await loadJournal<StoredEntry>(store, run.id), events: await lastEventPosition(store, run.id) };
}

/** Writes down all that happens in a run: its invocations, its journal and its events. */
export class Recorder implements Ledger {
  readonly #store: Store;
  readonly #writer: Writer;
  /** The whole journal, of all parts. */
  readonly entries: StoredEntry[];
  readonly #run: Run;
  readonly #listener: ((event: RunEvent) => void) | undefined;
  readonly #recorded: Map<string, StoredEntry[]>;
  readonly #announced = new WeakMap<InvocationRecord, string>();
  #events: number;

  constructor(store: Store, writer: Writer, run: Run, history: History, listener?: (event: RunEvent) => void) {
    this.#store = store;
    this.#writer = writer;
    this.#run = run;
    this.#listener = listener;
    this.#recorded = groupBy(history.journal, ({ part }) => part);
    this.entries = [...history.journal];
    this.#events = history.events;
  }

  journal(part: string): Journal {
    return {
      recorded: (this.#recorded.get(part) ?? []).map(({ entry }) => entry),
      append: (entry) =>
        this.#writer.append('journal', this.#run.id, this.entries.push({ part, entry }), { part, entry }),
    };
  }

  emit(body: RunEventBody): void {
    const event = { ...body, position: ++this.#events, at: now() };
    this.#writer.append('events', this.#run.id, event.position, event);
    try {
      this.#listener?.(event);
    } catch (error) {
      process.emitWarning(error as Error);
    }
  }

  save(record: InvocationRecord, changed: Instance[]): void {
    this.#writer.saveInvocation(this.#run.id, record);
    this.#writer.saveInstances(changed);
    if (this.#announced.get(record) === record.status) return;
    this.#announced.set(record, record.status);
    const { number, element, label, operation, status, attempt } = record;
    this.emit({ type: 'operation', number, element, label, operation, status, attempt, seconds: secondsOf(record) });
  }

  saveInstances(changed: Instance[]): void {
    this.#writer.saveInstances(changed);
  }

  log({ number, label, operation }: InvocationRecord, text: string): void {
    this.emit({ type: 'log', number, label, operation, text });
  }

  durable(): Promise<void> {
    return this.#writer.flush();
  }

  whenDurable(callback: () => void): void {
    this.#writer.whenDurable(callback);
  }

  async saveState(content: Readable): Promise<Pick<SavedState, 'id' | 'size' | 'digest'>> {
    const id = newId();
    const chunks = new ChunkWriter(this.#store, this.#run.application);
    const stored = await chunks.add(id, content);
    await chunks.flush();
    return { id, ...stored };
  }

  readState({ id, size }: SavedState): Readable {
    return readChunks(this.#store, this.#run.application, id, size);
  }
}
