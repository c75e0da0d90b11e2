import { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { ClientChannel, ServerHostKeyAlgorithm } from 'ssh2';
import Client from 'ssh2/lib/client.js';
import { messageOf } from '../tosca/diagnostics.js';
import { formatAddress } from './address.js';
import { Credentials } from './credentials.js';
import type { KnownHosts, SshAccess } from './host.js';
import { HostKeys } from './host-keys.js';
import { type Channel, ContactLost, type Link } from './link.js';
import { OperationError } from './operation-error.js';

const HANDSHAKES_AT_ONCE = 64;
const CONNECT_MS = 10_000;
const HANDSHAKE_MS = 20_000;
const KEEP_ALIVE_MS = 10_000;
const BOOT_PAUSE_MS = 1000;
/** For a busy sshd, which turns away connections past `MaxStartups` and channels past `MaxSessions`. */
const BUSY_PAUSES_MS = [50, 100, 200, 400, 800, 1600];

/** Each algorithm, in order of preference, with the kind of key that it uses. */
const KEY_ALGORITHMS: [ServerHostKeyAlgorithm, string][] = [
  ['ssh-ed25519', 'ssh-ed25519'],
  ['ecdsa-sha2-nistp256', 'ecdsa-sha2-nistp256'],
  ['ecdsa-sha2-nistp384', 'ecdsa-sha2-nistp384'],
  ['ecdsa-sha2-nistp521', 'ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'ssh-rsa'],
  ['rsa-sha2-256', 'ssh-rsa'],
  ['ssh-rsa', 'ssh-rsa'],
];

export class SshDialer {
  readonly #hostKeys: HostKeys;
  readonly #credentials = new Credentials();
  readonly #limitHandshakes = pLimit(HANDSHAKES_AT_ONCE);

  constructor(knownHosts: KnownHosts) {
    this.#hostKeys = new HostKeys(knownHosts);
  }

  async dial(access: SshAccess, signal: AbortSignal): Promise<Link> {
    const pauses = [...BUSY_PAUSES_MS];
    for (;;) {
      try {
        return linkOver(await this.#limitHandshakes(() => this.#logIn(access, signal)));
      } catch (error) {
        const busy = error instanceof ContactLost;
        const notUp = error instanceof OperationError && ['unreachable', 'login-refused'].includes(error.code);
        const booting = (busy || notUp) && Date.now() < (access.bootingUntil ?? 0);
        const pause = (busy ? pauses.shift() : undefined) ?? (booting ? BOOT_PAUSE_MS : undefined);
        if (pause === undefined) throw error;
        await sleep(jitter(pause), undefined, { signal });
      }
    }
  }

  async #logIn(access: SshAccess, signal: AbortSignal): Promise<Client> {
    const [methods, hostKey] = await Promise.all([
      this.#credentials.methodsFor(access),
      this.#hostKeys.checkFor(access),
    ]);
    signal.throwIfAborted();
    const isKnown = ([, type]: [string, string]): number => Number(hostKey.types.includes(type));
    const serverHostKey = KEY_ALGORITHMS.toSorted((a, b) => isKnown(b) - isKnown(a)).map(([algorithm]) => algorithm);
    const client = new Client();
    const socket = new Socket().setNoDelay(true);
    const abort = (): void => void socket.destroy(new Error('no longer needed'));
    const timer = setTimeout(() => socket.destroy(new Error(`no answer in ${CONNECT_MS / 1000} s`)), CONNECT_MS);
    signal.addEventListener('abort', abort);
    try {
      await new Promise<void>((resolve, reject) => {
        client.on('ready', resolve);
        client.on('close', () => reject(new ContactLost('it closed the connection before the login')));
        // Stays on: later errors end in `close`, which the channels notice.
        client.on('error', (error) => {
          if (error.level !== 'agent') reject(loginFailure(access, error));
        });
        client.connect({
          sock: gathering(socket.connect(access.port, access.address, () => clearTimeout(timer))),
          username: access.user,
          authHandler: methods,
          algorithms: { serverHostKey },
          hostVerifier: (key: Buffer, answer: (trusted: boolean) => void) => {
            hostKey
              .verify(key)
              .then(() => answer(true))
              .catch((error: unknown) => {
                reject(error);
                socket.destroy();
              });
          },
          readyTimeout: HANDSHAKE_MS,
          keepaliveInterval: KEEP_ALIVE_MS,
        });
      });
      return client;
    } catch (error) {
      socket.destroy();
      throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    }
  }
}

/**
 * ssh2 writes each packet in three pieces. This sends all that is written in one turn as one segment.
 * A subclass would not do, since `connect` resets `write`.
 */
function gathering(socket: Socket): Socket {
  const write = socket.write.bind(socket);
  socket.write = (piece: Uint8Array | string) => {
    socket.cork();
    process.nextTick(() => socket.uncork());
    return write(piece);
  };
  return socket;
}

function loginFailure(access: SshAccess, cause: Error & { level?: string; code?: string }): Error {
  const host = formatAddress(access);
  if (cause.level === 'client-authentication') {
    const message = `${host} refused the login of ${access.user}. Check the user and the key or password.`;
    return new OperationError('login-refused', message, { cause });
  }
  if (cause.code === 'ECONNRESET' || cause.code === 'EPIPE' || /before handshake/.test(cause.message)) {
    return new ContactLost('it closed the connection before the login', { cause });
  }
  const message = `Cannot reach ${host}: ${cause.message || cause.code}. Check the address, and that sshd is running.`;
  return new OperationError('unreachable', message, { cause });
}

function linkOver(client: Client): Link {
  const exec = (script: string): Promise<Channel> =>
    new Promise((resolve, reject) => {
      client.exec(`exec sh -c '${script}'`, (error, stream) => (error ? reject(error) : resolve(channelOver(stream))));
    });
  return {
    async open(script) {
      for (const pauses = [...BUSY_PAUSES_MS]; ; ) {
        try {
          return await exec(script);
        } catch (cause) {
          if (!/open failure/i.test(messageOf(cause))) throw new ContactLost(messageOf(cause), { cause });
          const pause = pauses.shift();
          if (pause === undefined) {
            throw new OperationError('host-error', 'sshd refuses another session. Raise its MaxSessions.', { cause });
          }
          await sleep(jitter(pause));
        }
      }
    },
    close: () => void client.end().destroy(),
  };
}

function channelOver(stream: ClientChannel): Channel {
  let status: number | undefined;
  stream.on('exit', (code: number | null) => (status = code ?? undefined));
  // A failure shows as an end without a status.
  stream.on('error', () => {});
  return {
    stdin: stream,
    stdout: stream,
    stderr: stream.stderr,
    ended: new Promise((resolve) => stream.once('close', () => resolve(status))),
    destroy: () => void stream.resume().destroy(),
  };
}

function jitter(milliseconds: number): number {
  return milliseconds * (0.5 + Math.random());
}
