import { userInfo } from 'node:os';
import { resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Plugin } from '../../service-tasks/plugin.js';
import type { Driver } from '../locations/driver.js';
import type { Locations } from '../locations/locations.js';
import { storedLeases } from '../store/leases.js';
import { openStore, type Store } from '../store/store.js';

export { explainStoreError } from '../store/sqlite.js';

export interface PlatformOptions {
  /** The data folder. Default: `$TOPOPLAN_HOME`, else the user's data folder. */
  home?: string;
  /** Asked before the built-in plugins. */
  plugins?: Plugin[];
  /** Besides the built-in drivers. */
  drivers?: Driver[];
  /** Who runs are recorded as started by. Default: the account of this process. */
  user?: string;
}

/** An open data folder. Every use case takes one. */
export interface Platform {
  readonly home: string;
  readonly user: string;
  readonly store: Store;
  plugins(): Promise<readonly Plugin[]>;
  /** Reads the locations file as it is now. */
  locations(): Promise<Locations>;
  close(): Promise<void>;
}

export function defaultHome(): string {
  return resolve(process.env.TOPOPLAN_HOME || envPaths('topoplan', { suffix: '' }).data);
}

export async function openPlatform(options: PlatformOptions = {}): Promise<Platform> {
  const home = resolve(options.home ?? defaultHome());
  const store = await openStore(home);
  const leases = storedLeases(store);
  return {
    home,
    store,
    user: options.user ?? process.env.USER ?? userInfo().username,
    async plugins() {
      const { builtInPlugins } = await import('../../service-tasks/plugins/index.js');
      return [...(options.plugins ?? []), ...builtInPlugins];
    },
    async locations() {
      const { loadLocations } = await import('../locations/locations.js');
      return loadLocations({ home, leases, drivers: options.drivers });
    },
    close: () => store.db.destroy(),
  };
}
