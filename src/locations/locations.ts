import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Diagnostics, Refusal, refusal, suggestion } from '../tosca/diagnostics.js';
import { cloudFoundryDriver } from './cloud-foundry/driver.js';
import type { Driver, Leases, Location } from './driver.js';
import { ec2Driver } from './ec2/driver.js';
import { localDriver } from './local-driver.js';
import type { LocationEntry } from './locations-file.js';
import { sshDriver } from './ssh-driver.js';

const BUILT_IN = 'local';
const BUILT_IN_DRIVERS = [localDriver, sshDriver, ec2Driver, cloudFoundryDriver];

export interface Locations {
  names(): string[];
  has(name: string): boolean;
  /** Throws a `Refusal` for an unknown name, as `get` does. */
  driverOf(name: string): string;
  get(name: string): Promise<Location>;
}

export interface LocationsOptions {
  /** The data folder. */
  home: string;
  leases: Leases;
  /** Besides the built-in ones. */
  drivers?: Driver[];
}

/** Reads `locations.yaml`, and rejects with a `Refusal` that lists all that is wrong in it. */
export async function loadLocations({ home, leases, drivers = [] }: LocationsOptions): Promise<Locations> {
  const file = join(home, 'locations.yaml');
  const diagnostics = new Diagnostics();
  const driversByName = new Map([...BUILT_IN_DRIVERS, ...drivers].map((driver) => [driver.name, driver]));
  const builtIn = await localDriver.create({}, { name: BUILT_IN, home, leases });
  const locations = new Map([[BUILT_IN, { driver: localDriver.name, location: builtIn }]]);

  for (const { name, driver, settings, positionOf } of await readEntries(file, diagnostics)) {
    const at = (): ReturnType<typeof positionOf> => positionOf('driver');
    if (name === BUILT_IN && driver !== localDriver.name) {
      diagnostics.error('bad-location', `"${BUILT_IN}" is built in. Give this location another name.`, at());
      continue;
    }
    try {
      const location = await driversByName.get(driver)?.create(settings, { name, home, leases, positionOf });
      if (location) locations.set(name, { driver, location });
      else {
        const message = `Location "${name}": there is no driver "${driver}".${suggestion(driver, driversByName.keys())}`;
        diagnostics.error('unknown-driver', message, at());
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      for (const diagnostic of error.diagnostics) diagnostics.add({ ...at(), ...diagnostic });
    }
  }
  diagnostics.throwIfErrors();

  function find(name: string): { driver: string; location: Location } {
    const found = locations.get(name);
    if (found) return found;
    const hint = suggestion(name, locations.keys());
    throw refusal('unknown-location', `There is no location "${name}".${hint} Locations are defined in ${file}.`);
  }

  return {
    names: () => [...locations.keys()],
    has: (name) => locations.has(name),
    driverOf: (name) => find(name).driver,
    get: async (name) => find(name).location,
  };
}

async function readEntries(file: string, diagnostics: Diagnostics): Promise<LocationEntry[]> {
  const text = await readFile(file, 'utf8').catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'ENOENT') return '';
    throw refusal('unreadable-file', `Cannot read the locations: ${cause.message}.`, { file }, { cause });
  });
  if (text.includes('\0')) throw refusal('bad-encoding', 'The file is not UTF-8 text. Save it as UTF-8.', { file });
  return text === '' ? [] : (await import('./locations-file.js')).parseLocationsFile(text, file, diagnostics);
}
