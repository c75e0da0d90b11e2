import pLimit from 'p-limit';
import type { ConnectionPlaces } from './connection-places.js';
import { ContactLost, type Link } from './link.js';
import { Session } from './session.js';

const CLEAN_UP_DELAY_MS = 1000;
const CLEAN_UP_PATIENCE_MS = 30_000;
/** For opening a session and for a clean-up, if the connection drops in the middle. */
const TRIES = 4;
const FOLDERS_PER_REMOVAL = 200;
/** sshd allows ten channels by default and frees them late. */
const TRANSFERS_AT_ONCE = 4;

/** The signal tells that nobody waits for the link any more. */
type Dial = (signal: AbortSignal) => Promise<Link>;

interface Litter {
  folder: string;
  onLeft: (() => void) | undefined;
}

/** The session with one machine: made on demand, and made again after it is lost or closed. */
export class Connection {
  readonly name: string;
  readonly limitTransfers = pLimit(TRANSFERS_AT_ONCE);
  /** That of the latest session. */
  boot: string | undefined;
  readonly #dial: Dial;
  readonly #places: ConnectionPlaces;
  #session: Promise<Session> | undefined;
  #dialling = new AbortController();
  #users = 0;
  #litter: Litter[] = [];
  #timer: NodeJS.Timeout | undefined;
  #sweeping: Promise<unknown> = Promise.resolve();

  constructor(name: string, dial: Dial, places: ConnectionPlaces) {
    this.name = name;
    this.#dial = dial;
    this.#places = places;
  }

  /** Keeps the session open for the work. `signal` only ends the wait for it. */
  async use<T>(work: (session: Session) => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    this.#users++;
    this.#places.markBusy(this);
    try {
      return await work(await unlessAborted((this.#session ??= this.#open()), signal));
    } finally {
      this.#users--;
      this.#noteIfIdle();
    }
  }

  warmUp(): void {
    if (this.#session || this.#places.full) return;
    this.#session = this.#open();
    // Whoever needs the host will meet the failure again.
    this.#session.then(
      () => this.#noteIfIdle(),
      () => {},
    );
  }

  /** Has a folder, given as a shell word, removed soon and together with others. */
  discard(folder: string, onLeft?: () => void): void {
    this.#litter.push({ folder, onLeft });
    this.#timer ??= setTimeout(() => void this.sweep(), CLEAN_UP_DELAY_MS).unref();
  }

  /** Never fails: the results are stored, and an unreachable host must not hold up or fail a run. */
  async sweep(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const litter = this.#litter.splice(0);
    const folders = litter.map(({ folder }) => folder);
    const removals: string[] = [];
    while (folders.length > 0) removals.push(`_tp_remove ${folders.splice(-FOLDERS_PER_REMOVAL).join(' ')}`);
    if (removals.length > 0) {
      const removing = this.#remove(removals.join('; ')).catch(() => litter.forEach(({ onLeft }) => onLeft?.()));
      this.#sweeping = Promise.allSettled([this.#sweeping, removing]).then(() => {});
    }
    await this.#sweeping;
  }

  /** Leaves the session open if something is using it. */
  async close(): Promise<void> {
    this.#places.markBusy(this);
    await this.sweep();
    if (this.#users > 0) return;
    this.#places.markBusy(this);
    const session = this.#session;
    this.#session = undefined;
    this.#dialling.abort();
    (await session?.catch(() => undefined))?.close();
  }

  async #remove(command: string, tries = TRIES): Promise<void> {
    try {
      const answer = await this.use((session) => session.finish(command, CLEAN_UP_PATIENCE_MS));
      if (answer === undefined) throw new Error(`${this.name} did not finish the clean-up in time`);
    } catch (error) {
      if (!(error instanceof ContactLost) || tries === 1) throw error;
      await this.#remove(command, tries - 1);
    }
  }

  #noteIfIdle(): void {
    if (this.#users === 0 && this.#session) this.#places.markIdle(this);
  }

  async #greet(signal: AbortSignal, onClose: () => void, tries = TRIES): Promise<Session> {
    const link = await this.#dial(signal);
    try {
      const session = await Session.open(link, this.name, onClose);
      this.boot = session.boot;
      return session;
    } catch (error) {
      if (!(error instanceof ContactLost) || tries === 1) throw error;
      return this.#greet(signal, onClose, tries - 1);
    }
  }

  #open(): Promise<Session> {
    const release = (): void => {
      if (this.#session === opening) {
        this.#session = undefined;
        this.#places.markBusy(this);
      }
      this.#places.giveBack();
    };
    const { signal } = (this.#dialling = new AbortController());
    const opening = this.#places
      .take()
      .then(() => this.#greet(signal, release))
      .catch((error: unknown) => {
        release();
        throw error;
      });
    return opening;
  }
}

function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
