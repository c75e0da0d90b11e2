import { userInfo } from 'node:os';
import { resolve } from 'node:path';
import type { Plugin } from '../../service-tasks/plugin.js';
import type { Driver, Leases } from '../locations/driver.js';
import type { Locations } from '../locations/locations.js';
import { storedLeases } from '../store/leases.js';
import { openStore, type Store, type StoreOptions } from '../store/store.js';
import { configuredPlugins, defaultHome, loadConfiguration } from './configuration/configuration.js';
import { forCluster } from './local-locations.js';

export { explainStoreError } from '../store/errors.js';

export interface PlatformOptions {
  /** The data folder. Default: `$TOPOPLAN_HOME`, else the user's data folder. */
  home?: string;
  /** Of a cluster's PostgreSQL. Default: `$TOPOPLAN_DATABASE_URL`, else the store is a file in the data folder. */
  databaseUrl?: string;
  /** Whether work waits for a PostgreSQL that has gone away, or is refused. Default: it waits. */
  waitsOutOutages?: boolean;
  /** Called when such a wait begins. */
  onOutage?: StoreOptions['onOutage'];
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
  locations(leases?: Leases): Promise<Locations>;
  close(): Promise<void>;
}

export function whereabouts({ home, databaseUrl }: PlatformOptions): { home: string; databaseUrl?: string } {
  return { home: resolve(home ?? defaultHome()), databaseUrl: databaseUrl ?? process.env.TOPOPLAN_DATABASE_URL };
}

export async function openPlatform(options: PlatformOptions = {}): Promise<Platform> {
  const { home, databaseUrl } = whereabouts(options);
  const { waitsOutOutages = true, onOutage } = options;
  const store = await openStore(home, { databaseUrl, waitsOutOutages, onOutage });
  return {
    home,
    store,
    user: options.user ?? process.env.USER ?? userInfo().username,
    plugins: async () => [...(options.plugins ?? []), ...(await configuredPlugins(home))],
    async locations(leases = storedLeases(store)) {
      const { loadLocations } = await import('../locations/locations.js');
      const { drivers } = await loadConfiguration(home);
      const locations = await loadLocations({ home, leases, drivers: [...drivers, ...(options.drivers ?? [])] });
      return store.backend.isCluster ? forCluster(locations) : locations;
    },
    close: () => store.db.destroy(),
  };
}
