import { SSH_PORT } from '../../hosts/address.js';
import { asText, isMap } from '../../tosca/value.js';
import type { Driver } from '../driver.js';
import { type Login, readLogin } from '../login.js';
import { Settings } from '../settings.js';

export interface Ec2Settings {
  region: string;
  profile?: string;
  endpoint?: string;
  image: string;
  instanceTypes?: string[];
  keyPair?: string;
  securityGroups?: string[];
  subnet?: string;
  tags: Record<string, string>;
  /** The one to log in at. */
  address: 'public' | 'private';
  port: number;
  login: Login;
}

/** Launches a virtual machine for each tenant. The SDK is large, so it is loaded on the first call. */
export const ec2Driver: Driver = {
  name: 'aws-ec2',
  create(values, context) {
    const settings = readSettings(new Settings(values, context));
    return {
      level: 'machine',
      fixedProperties: ['host.num_cpus', 'host.mem_size', 'host.disk_size'],
      summary: `${settings.image} in ${settings.region}`,
      check: async () => (await import('./check.js')).checkAccount(settings),
      obtain: async (tenant) => (await import('./instances.js')).obtainInstance(settings, tenant),
      release: async (tenant, allocation) =>
        (await import('./instances.js')).releaseInstance(settings, tenant, allocation),
    };
  },
};

function readSettings(settings: Settings): Ec2Settings {
  const tags = Object.entries(settings.read('tags', 'a map, as in { team: shop }', isMap) ?? {});
  const read: Ec2Settings = {
    region: settings.required('region', 'eu-west-1'),
    profile: settings.text('profile'),
    endpoint: settings.url('endpoint'),
    image: settings.required('image', 'ami-0123456789abcdef0'),
    instanceTypes: settings.texts('instanceTypes'),
    keyPair: settings.text('keyPair'),
    securityGroups: settings.texts('securityGroups'),
    subnet: settings.text('subnet'),
    tags: Object.fromEntries(tags.map(([key, value]) => [key, asText(value)])),
    address: settings.choice('address', ['public', 'private']) ?? 'public',
    port: settings.port('port') ?? SSH_PORT,
    login: readLogin(settings, 'ec2-user'),
  };
  for (const [key, prefix] of [
    ['image', 'ami-'],
    ['securityGroups', 'sg-'],
    ['subnet', 'subnet-'],
  ] as const) {
    const wrong = [read[key]].flat().find((id) => id && !id.startsWith(prefix));
    if (wrong) settings.complain(key, `"${wrong}" is not an id. Give the one that begins with "${prefix}".`);
  }
  settings.finish();
  return read;
}
