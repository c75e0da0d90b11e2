import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AnyAuthMethod, ParsedKey } from 'ssh2';
import keyParser from 'ssh2/lib/protocol/keyParser.js';
import { cached } from '../tosca/collections.js';
import { messageOf } from '../tosca/diagnostics.js';
import type { SshAccess } from './host.js';
import { OperationError } from './operation-error.js';

const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

/** Turns a host's access settings into the ways to log in. */
export class Credentials {
  /** Decrypting a key is slow by design, and a pool's hosts share one. */
  readonly #parsed = new Map<string, ParsedKey | Error>();

  /** In the order to try them. */
  async methodsFor(access: SshAccess): Promise<AnyAuthMethod[]> {
    const { user: username, privateKeyFile } = access;
    const password = access.password ?? fromEnvironment(access.passwordEnv);
    const passphrase = access.passphrase ?? fromEnvironment(access.passphraseEnv);
    const keyText = access.privateKey ?? (privateKeyFile === undefined ? undefined : await readKey(privateKeyFile));
    const key = keyText === undefined ? undefined : this.#parse(keyText, passphrase);
    const locked = key instanceof Error && passphrase === undefined && /passphrase/i.test(key.message);
    const unspecified = key === undefined && password === undefined;
    const wanted = access.agent ?? (unspecified || locked);
    const agent = wanted === true ? process.env.SSH_AUTH_SOCK : wanted;

    if (key instanceof Error && !(locked && agent)) {
      const remedy = locked ? 'Give its passphrase, or add it to ssh-agent.' : 'Use an OpenSSH or PEM private key.';
      throw badCredentials(`Cannot use ${privateKeyFile ?? 'the private key'}: ${key.message}. ${remedy}`);
    }
    const withKeys = (keys: (ParsedKey | Error | undefined)[]): AnyAuthMethod[] =>
      keys.flatMap((key) => (!key || key instanceof Error ? [] : [{ type: 'publickey', username, key }]));
    const methods = withKeys([key]);
    if (agent) methods.push({ type: 'agent', username, agent });
    if (unspecified) methods.push(...withKeys(await this.#defaultKeys(passphrase)));
    if (password !== undefined) {
      methods.push(
        { type: 'password', username, password },
        {
          type: 'keyboard-interactive',
          username,
          prompt: (_name, _instructions, _language, prompts, finish) => finish(prompts.map(() => password)),
        },
      );
    }
    return methods.length > 0 ? methods : [{ type: 'none', username }];
  }

  #defaultKeys(passphrase: string | undefined): Promise<(ParsedKey | Error | undefined)[]> {
    return Promise.all(
      DEFAULT_KEYS.map((name) =>
        readFile(join(homedir(), '.ssh', name), 'utf8').then(
          (text) => this.#parse(text, passphrase),
          () => undefined,
        ),
      ),
    );
  }

  #parse(text: string, passphrase: string | undefined): ParsedKey | Error {
    const key = cached(this.#parsed, `${passphrase}\0${text}`, () => keyParser.parseKey(text, passphrase));
    return key instanceof Error || key.isPrivateKey() ? key : new Error('it is a public key');
  }
}

function readKey(path: string): Promise<string> {
  return readFile(path, 'utf8').catch((error: unknown) => {
    throw badCredentials(`Cannot read the private key: ${messageOf(error)}.`);
  });
}

function fromEnvironment(name: string | undefined): string | undefined {
  if (name === undefined) return undefined;
  const value = process.env[name];
  if (value === undefined)
    throw badCredentials(`The environment variable ${name} is not set. Export it and try again.`);
  return value;
}

function badCredentials(message: string): OperationError {
  return new OperationError('bad-credentials', message);
}
