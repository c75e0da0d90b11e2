import { userInfo } from 'node:os';
import { resolve } from 'node:path';
import type { Plugin } from '../../service-tasks/plugin.js';
import type { Driver } from '../locations/driver.js';
import type { Locations } from '../locations/locations.js';
import { storedLeases } from '../store/leases.js';
import { openStore, type Store } from '../store/store.js';
import { configuredPlugins, defaultHome, loadConfiguration } from './configuration/configuration.js';

export { explainStoreError } from '../store/sqlite.js';

export interface PlatformOptions {
  /** The data folder. Default: `$TOPOPLAN_HOME`, else the user's data folder. */
  home?: string;
  /** Asked before the plugins of `config.yaml`, and those before the built-in ones. */
  plugins?: Plugin[];
  /** Besides the built-in drivers and those of `config.yaml`. */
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

export async function openPlatform(options: PlatformOptions = {}): Promise<Platform> {
  const home = resolve(options.home ?? defaultHome());
  const store = await openStore(home);
  const leases = storedLeases(store);
  return {
    home,
    store,
    user: options.user ?? process.env.USER ?? userInfo().username,
    plugins: async () => [...(options.plugins ?? []), ...(await configuredPlugins(home))],
    async locations() {
      const { loadLocations } = await import('../locations/locations.js');
      const { drivers } = await loadConfiguration(home);
      return loadLocations({ home, leases, drivers: [...drivers, ...(options.drivers ?? [])] });
    },
    close: () => store.db.destroy(),
  };
}
