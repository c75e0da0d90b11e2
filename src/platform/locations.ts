import { chore } from '../../service-tasks/machines.js';
import type { HostAccess } from '../hosts/host.js';
import { openHosts } from '../hosts/open-hosts.js';
import type { CheckContext, Finding, Location } from '../locations/driver.js';
import { Diagnostics } from '../tosca/diagnostics.js';
import type { Platform } from './platform.js';
import { knownHostsOf } from './runs/known-hosts.js';

const LOGIN_MS = 60_000;

export interface LocationSummary {
  name: string;
  driver: string;
  level: Location['level'];
  summary: string;
  /** How many more hosts it can give, where that is limited. */
  vacancies?: number;
}

export interface LocationCheck {
  name: string;
  driver: string;
  ok: boolean;
  /** Empty if its driver has no check. */
  findings: Finding[];
}

/** Contacts nothing. */
export async function listLocations(platform: Platform): Promise<LocationSummary[]> {
  const locations = await platform.locations();
  return Promise.all(
    locations.names().map(async (name) => {
      const location = await locations.get(name);
      const { level, summary = '' } = location;
      return { name, driver: locations.driverOf(name), level, summary, vacancies: await location.vacancies?.() };
    }),
  );
}

/** Tries the named locations, or all of them. */
export async function checkLocations(platform: Platform, names: string[] = []): Promise<LocationCheck[]> {
  const locations = await platform.locations();
  const chosen = names.length > 0 ? [...new Set(names)] : locations.names();
  const diagnostics = new Diagnostics();
  for (const name of chosen) await locations.get(name).catch((error: unknown) => diagnostics.addRefusal(error));
  diagnostics.throwIfErrors();

  return withLogIn(platform, (logIn) =>
    Promise.all(
      chosen.map(async (name) => {
        const findings = (await (await locations.get(name)).check?.({ logIn })) ?? [];
        return { name, driver: locations.driverOf(name), ok: findings.every(({ ok }) => ok), findings };
      }),
    ),
  );
}

/** Lends the means to try hosts, outside any run. */
export function withLogIn<T>(platform: Platform, work: (logIn: CheckContext['logIn']) => Promise<T>): Promise<T> {
  const hosts = openHosts({ knownHosts: knownHostsOf(platform) });
  const logIn = async (access: HostAccess): Promise<void> => {
    await chore(hosts.get(access), 'true', AbortSignal.timeout(LOGIN_MS));
    if (access.transport === 'local') await hosts.close(access);
  };
  return work(logIn).finally(() => hosts.close());
}
