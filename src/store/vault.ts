import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { link, readFile, rm, writeFile } from 'node:fs/promises';
import { refusal } from '../tosca/diagnostics.js';

const CIPHER = 'aes-256-gcm';
const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts every stored payload, so that no secret depends on being recognised as one. */
export class Vault {
  readonly #key: Buffer;

  constructor(key: Buffer) {
    this.#key = key;
  }

  /** As a key file holds it. */
  keyText(): string {
    return `${this.#key.toString('base64')}\n`;
  }

  sealBytes(plain: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce);
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  openBytes(sealed: Buffer): Buffer {
    try {
      const decipher = createDecipheriv(CIPHER, this.#key, sealed.subarray(0, NONCE_BYTES));
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch (cause) {
      const message = 'A stored record cannot be decrypted: the store is damaged. Restore it from a backup.';
      throw refusal('store-damaged', message, undefined, { cause });
    }
  }

  seal(value: unknown): Buffer {
    return this.sealBytes(Buffer.from(JSON.stringify(value)));
  }

  open<T>(sealed: Buffer): T {
    return JSON.parse(this.openBytes(sealed).toString()) as T;
  }
}

/** The key comes from `TOPOPLAN_KEY`, else from the file, which is made only for a store that is new. */
export async function loadVault(file: string, storeIsNew: boolean, firstKey?: string): Promise<Vault> {
  const fromEnvironment = process.env.TOPOPLAN_KEY;
  if (!fromEnvironment && storeIsNew) await createKeyFile(file, firstKey);
  const text =
    fromEnvironment ||
    (await readFile(file, 'utf8').catch((cause: unknown) => {
      const message = "The store's key cannot be read. Put the file here, or set TOPOPLAN_KEY to its content.";
      throw refusal('key-missing', message, { file }, { cause });
    }));
  return vaultOf(text, fromEnvironment ? 'TOPOPLAN_KEY' : file);
}

export function vaultOf(text: string, source: string): Vault {
  const key = Buffer.from(text, 'base64');
  if (key.length === KEY_BYTES) return new Vault(key);
  throw refusal('key-malformed', `${source} has to hold ${KEY_BYTES} bytes in base64.`);
}

/** Linking makes the file appear whole, and lets only the first of several processes win. */
async function createKeyFile(file: string, text = new Vault(randomBytes(KEY_BYTES)).keyText()): Promise<void> {
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await link(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
  } finally {
    await rm(draft, { force: true });
  }
}
