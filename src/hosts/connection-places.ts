/** Lets a host's next job, or its clean-up, use a connection that others are waiting to replace. */
const LINGER_MS = 200;

interface Connection {
  close(): Promise<void>;
}

/** Bounds the open connections. When all places are taken, the one that has been idle longest gives way. */
export class ConnectionPlaces {
  readonly #idle = new Set<Connection>();
  readonly #waiting: (() => void)[] = [];
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  get full(): boolean {
    return this.#free === 0;
  }

  async take(): Promise<void> {
    if (this.#free > 0) {
      this.#free--;
      return;
    }
    const [oldest] = this.#idle;
    const turn = new Promise<void>((resolve) => this.#waiting.push(resolve));
    void oldest?.close();
    await turn;
  }

  giveBack(): void {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free++;
  }

  markIdle(connection: Connection): void {
    this.#idle.add(connection);
    if (this.#waiting.length === 0) return;
    setTimeout(() => {
      if (this.#waiting.length > 0 && this.#idle.has(connection)) void connection.close();
    }, LINGER_MS);
  }

  markBusy(connection: Connection): void {
    this.#idle.delete(connection);
  }
}
