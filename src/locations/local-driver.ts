import { existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { OperationError } from '../hosts/operation-error.js';
import type { Allocation, Driver, Tenant } from './driver.js';
import { finding } from './finding.js';
import { Settings } from './settings.js';

const LOOPBACK = '127.0.0.1';
/** Any script makes a missing home again, so the folder alone does not show that it is the same host. */
const MARKER = '.topoplan/obtained';

/** Each host is a folder on this machine. */
export const localDriver: Driver = {
  name: 'local',
  create(values, context) {
    new Settings(values, context).finish();
    const hosts = resolve(context.home, 'hosts');
    const folderOf = ({ token }: Tenant, allocation?: Allocation): string => {
      // A store that was restored into another data folder still has its hosts in the first.
      if (allocation?.access?.transport === 'local') return allocation.access.home;
      if (!/^\w[\w.-]*$/.test(token)) throw new TypeError(`"${token}" is not a tenant's token`);
      return join(hosts, token);
    };
    return {
      level: 'machine',
      local: true,
      summary: 'this machine',
      check: async (checking) => [
        await finding('shell', async () => {
          await mkdir(hosts, { recursive: true, mode: 0o700 });
          const home = await mkdtemp(join(hosts, 'check-'));
          await checking.logIn({ transport: 'local', home }).finally(() => rm(home, { recursive: true }));
          return `runs commands in ${hosts}`;
        }),
      ],
      async obtain(tenant) {
        const home = folderOf(tenant);
        await mkdir(join(home, MARKER), { recursive: true, mode: 0o700 });
        return {
          access: { transport: 'local', home },
          attributes: { public_address: LOOPBACK, private_address: LOOPBACK },
        };
      },
      async probe(tenant, allocation) {
        const home = folderOf(tenant, allocation);
        if (!existsSync(join(home, MARKER))) throw new OperationError('unreachable', `The folder ${home} was removed.`);
      },
      async release(tenant, allocation) {
        const home = folderOf(tenant, allocation);
        const remove = (): Promise<void> => rm(home, { recursive: true, force: true, maxRetries: 3 });
        await remove().catch(() => unlock(home).then(remove));
      },
    };
  },
};

/** Some tools leave read-only folders behind, whose files cannot be removed. */
async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await unlock(join(folder, entry.name));
  }
}
