import type { Driver } from '../driver.js';
import { Settings } from '../settings.js';
import { pushable, nothingToPush } from './bits.js';
import type { Foundation } from './foundation.js';

export interface FoundationSettings {
  api: string;
  org: string;
  space: string;
  domain?: string;
  routeScheme?: 'http' | 'https';
  routePort?: number;
  /** The folder that holds `.cf/config.json`. */
  cfHome?: string;
}

/** Runs each tenant as an application of its own. The client is loaded on the first call. */
export const cloudFoundryDriver: Driver = {
  name: 'cloudfoundry',
  create(values, context) {
    const settings = readSettings(new Settings(values, context));
    let loaded: Promise<Foundation> | undefined;
    const foundation = (): Promise<Foundation> =>
      (loaded ??= import('./foundation.js').then(({ Foundation }) => new Foundation(settings)));
    return {
      level: 'platform',
      summary: `${settings.org}/${settings.space} at ${settings.api}`,
      obstacle: (template, files) => (pushable(template, files) === undefined ? nothingToPush(template) : undefined),
      check: async () => (await foundation()).check(),
      obtain: async (tenant) => (await foundation()).obtain(tenant),
      start: async (tenant, allocation) => (await foundation()).start(tenant, allocation),
      stop: async (tenant, allocation) => (await foundation()).stop(tenant, allocation),
      probe: async (tenant, allocation) => (await foundation()).probe(tenant, allocation),
      release: async (tenant) => (await foundation()).release(tenant),
    };
  },
};

function readSettings(settings: Settings): FoundationSettings {
  const read = {
    api: settings.url('api', settings.required('api', 'https://api.cf.example.org')) ?? '',
    org: settings.required('org', 'shop'),
    space: settings.required('space', 'production'),
    domain: settings.text('domain'),
    routeScheme: settings.choice('routeScheme', ['http', 'https']),
    routePort: settings.port('routePort'),
    cfHome: settings.path('cfHome'),
  };
  settings.finish();
  return read;
}
