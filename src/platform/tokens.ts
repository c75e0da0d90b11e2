import { createHash, randomBytes } from 'node:crypto';
import type { Tables } from '../store/schema.js';
import { inTransaction, lockStore, now, type Store } from '../store/store.js';
import { refusal, suggestion } from '../tosca/diagnostics.js';
import type { Platform } from './platform.js';

/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'operator', 'admin'] as const;

export type Role = (typeof ROLES)[number];

export interface Token {
  /** Runs are recorded as started by this name. */
  name: string;
  role: Role;
  createdAt: string;
}

/** The secret is known only now: the store keeps its hash. */
export type NewToken = Token & { secret: string };

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}@._-]{0,63}$/u;

/** A secret has 256 random bits, so a fast hash is enough. */
function digestOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

function fromRow({ name, role, created_at }: Tables['tokens']): Token {
  return { name, role: role as Role, createdAt: created_at };
}

export async function createToken({ store }: { store: Store }, name: string, role: Role): Promise<NewToken> {
  if (!NAME.test(name)) {
    throw refusal('bad-name', `"${name}" cannot name a token. Use up to 64 letters, digits, dots, dashes and @.`);
  }
  const secret = `tp_${randomBytes(32).toString('base64url')}`;
  const row = { name, role, digest: digestOf(secret), created_at: now() };
  const insert = store.db.insertInto('tokens').values(row);
  const added = await insert.onConflict((conflict) => conflict.column('name').doNothing()).executeTakeFirstOrThrow();
  if (added.numInsertedOrUpdatedRows) return { ...fromRow(row), secret };
  throw refusal('name-taken', `There is a token "${name}" already. Choose another name, or revoke that one first.`);
}

/** Makes an admin's token if there is no token at all. */
export function createFirstToken({ store }: Platform): Promise<NewToken | undefined> {
  return inTransaction(store, async (within) => {
    // Of several servers that start together, one makes it.
    await lockStore(within);
    const any = await within.db.selectFrom('tokens').select('name').limit(1).executeTakeFirst();
    return any ? undefined : createToken({ store: within }, 'admin', 'admin');
  });
}

export async function listTokens({ store }: Platform): Promise<Token[]> {
  return (await store.db.selectFrom('tokens').selectAll().orderBy('name').execute()).map(fromRow);
}

export async function revokeToken(platform: Platform, name: string): Promise<void> {
  const deleted = await platform.store.db.deleteFrom('tokens').where('name', '=', name).executeTakeFirstOrThrow();
  if (deleted.numDeletedRows > 0) return;
  const names = (await listTokens(platform)).map((token) => token.name);
  throw refusal('unknown-token', `There is no token "${name}".${suggestion(name, names)}`);
}

export async function findToken({ store }: Platform, secret: string): Promise<Token | undefined> {
  const row = await store.db.selectFrom('tokens').selectAll().where('digest', '=', digestOf(secret)).executeTakeFirst();
  return row && fromRow(row);
}
