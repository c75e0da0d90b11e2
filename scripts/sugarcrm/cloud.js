import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { unshare } from './namespaces.js';
import { PACKAGE_FOLDER } from './packages.js';

const NAMESPACES = ['--mount', '--net', '--pid', '--uts', '--ipc', '--fork', '--kill-child'];
const BOOT = join(import.meta.dirname, 'boot.sh');
const HOST_NAME = /^[a-z\d][a-z\d-]{0,62}$/i;

/** The caller's mistake, as opposed to the provider's. */
export class BadRequest extends Error {}

/** What both providers do behind their protocols: make, list and remove throw-away machines with a real sshd. */
export function openCloud(network) {
  const token = randomBytes(24).toString('hex');
  const machines = new Map();
  const requests = new Map();

  async function boot(machine) {
    const { publicKey, privateKey } = await keyPair();
    const running = await unshare(NAMESPACES, ['sh', BOOT, machine.name, publicKey, PACKAGE_FOLDER]);
    machine.end = running.end;
    machine.login = { address: await network.connect(running.pid), user: 'root', privateKey };
  }

  async function remove(id) {
    const machine = machines.get(id);
    if (!machine) return false;
    await machine.booted;
    await machine.end?.();
    machines.delete(id);
    return true;
  }

  return {
    token,
    /** Root on a machine is as good as root here, so even loopback needs the token. */
    admits: ({ headers }) => timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`)),
    /** Returns at once. After `booted`, the machine has a `login` or an `error`. A repeated key gives the same one. */
    create(name, idempotencyKey = Symbol('none')) {
      if (typeof name !== 'string' || !HOST_NAME.test(name)) {
        throw new BadRequest('A name has 1 to 63 letters, digits and hyphens.');
      }
      const earlier = machines.get(requests.get(idempotencyKey));
      if (earlier) return earlier;
      const machine = { id: `vm-${randomBytes(4).toString('hex')}`, name };
      machine.booted = boot(machine).catch(({ message }) => {
        machine.error = message;
        return machine.end?.();
      });
      machines.set(machine.id, machine);
      requests.set(idempotencyKey, machine.id);
      return machine;
    },
    get: (id) => machines.get(id),
    list: () => [...machines.values()],
    remove,
    close: () => Promise.all([...machines.keys()].map(remove)),
  };
}

function digest(text) {
  return createHash('sha256').update(text).digest();
}

async function keyPair() {
  const folder = await mkdtemp(join(tmpdir(), 'sugarcrm-key-'));
  const file = join(folder, 'key');
  try {
    await promisify(execFile)('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
    return { privateKey: await readFile(file, 'utf8'), publicKey: await readFile(`${file}.pub`, 'utf8') };
  } finally {
    await rm(folder, { recursive: true });
  }
}
