import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import type { Tables } from './schema.js';
import type { Store } from './store.js';

const CHUNK_BYTES = 1 << 20;
const ROWS_PER_WRITE = 200;
const BYTES_PER_WRITE = 8 * CHUNK_BYTES;

/** Stores streams under one owner, holding a few megabytes at most. Call `flush` at the end. */
export class ChunkWriter {
  readonly #store: Store;
  readonly #owner: string;
  #rows: Tables['chunks'][] = [];
  #bytes = 0;

  constructor(store: Store, owner: string) {
    this.#store = store;
    this.#owner = owner;
  }

  async add(name: string, content: AsyncIterable<Buffer>): Promise<{ size: number; digest: string }> {
    const hash = createHash('sha256');
    let [size, position, held] = [0, 0, 0];
    const pieces: Buffer[] = [];
    const cut = async (): Promise<void> => {
      const data = this.#store.vault.sealBytes(Buffer.concat(pieces.splice(0)));
      this.#rows.push({ owner_id: this.#owner, name, position: position++, data });
      this.#bytes += held;
      held = 0;
      if (this.#rows.length >= ROWS_PER_WRITE || this.#bytes >= BYTES_PER_WRITE) await this.flush();
    };
    for await (const piece of content) {
      hash.update(piece);
      pieces.push(piece);
      size += piece.length;
      held += piece.length;
      if (held >= CHUNK_BYTES) await cut();
    }
    if (held > 0) await cut();
    return { size, digest: hash.digest('hex') };
  }

  async flush(): Promise<void> {
    const rows = this.#rows.splice(0);
    this.#bytes = 0;
    if (rows.length === 0) return;
    // After a lost connection the statement is repeated.
    await this.#store.db
      .insertInto('chunks')
      .values(rows)
      .onConflict((on) => on.doNothing())
      .execute();
  }
}

export function readChunks({ db, vault }: Store, owner: string, name: string, size: number): Readable {
  async function* pieces(): AsyncGenerator<Buffer> {
    for (let position = 0, read = 0; read < size; position++) {
      const { data } = await db
        .selectFrom('chunks')
        .select('data')
        .where((row) => row.and({ owner_id: owner, name, position }))
        .executeTakeFirstOrThrow(() => new Error(`A stored file is incomplete: ${name}`));
      const piece = vault.openBytes(data);
      read += piece.length;
      yield piece;
    }
  }
  return Readable.from(pieces(), { objectMode: false });
}

export async function deleteChunks({ db }: Store, owner: string, except: string[] = []): Promise<void> {
  const all = db.deleteFrom('chunks').where('owner_id', '=', owner);
  await (except.length > 0 ? all.where('name', 'not in', except) : all).execute();
}
