import { userInfo } from 'node:os';
import { type Address, formatAddress, isPort, parseAddress, SSH_PORT } from '../hosts/address.js';
import type { SshAccess } from '../hosts/host.js';
import { OperationError } from '../hosts/operation-error.js';
import { asText, type Value } from '../tosca/value.js';
import type { Driver } from './driver.js';
import { Settings } from './settings.js';

/** A pool of existing machines, each leased to one tenant at a time. */
export const sshDriver: Driver = {
  name: 'ssh',
  create(values, context) {
    const { name, leases } = context;
    const settings = new Settings(values, context);
    const login = readLogin(settings);
    const pool = readPool(settings);
    settings.finish();
    const candidates = [...pool.keys()];
    return {
      level: 'machine',
      async vacancies() {
        const taken = await leases.taken();
        return candidates.filter((candidate) => !taken.has(candidate)).length;
      },
      async obtain({ token, instance }) {
        const host = pool.get((await leases.acquire(candidates, token)) ?? '');
        if (!host) {
          throw new OperationError(
            'location-full',
            `Location "${name}" has no free host for ${instance}. Add one to its "hosts", or undeploy an application.`,
          );
        }
        return {
          access: { transport: 'ssh', ...host, ...login },
          attributes: { public_address: host.address, private_address: host.address },
        };
      },
      release: ({ token }) => leases.release(token),
    };
  },
};

function readLogin(settings: Settings): Omit<SshAccess, 'transport' | 'address' | 'port'> {
  const agent = settings.read(
    'agent',
    "true, false or the path of the agent's socket",
    (value) => typeof value === 'boolean' || typeof value === 'string',
  );
  const login = {
    user: settings.text('user') ?? userInfo().username,
    privateKeyFile: settings.path('privateKeyFile'),
    passphrase: settings.text('passphrase'),
    passphraseEnv: settings.text('passphraseEnv'),
    password: settings.text('password'),
    passwordEnv: settings.text('passwordEnv'),
    agent: typeof agent === 'string' ? settings.resolve(agent) : agent,
    sudo: settings.flag('sudo'),
  };
  for (const key of ['password', 'passphrase'] as const) {
    if (login[key] !== undefined && login[`${key}Env`] !== undefined) {
      settings.complain(key, `give "${key}" or "${key}Env", not both.`);
    }
  }
  return JSON.parse(JSON.stringify(login)) as typeof login;
}

/** Keyed by the name under which a host is leased, which is the same in every location that lists it. */
function readPool(settings: Settings): Map<string, Address> {
  const port = settings.read('port', 'a number from 1 to 65535', isPort) ?? SSH_PORT;
  const given = settings.read('hosts', 'given', (value): value is Value => value !== undefined) ?? [];
  const entries = Array.isArray(given) ? given : [given];
  if (entries.length === 0) settings.complain('hosts', 'list its machines, as in hosts: [db1.example.org].');
  const pool = new Map<string, Address>();
  for (const entry of entries) {
    const host = typeof entry === 'string' ? parseAddress(entry.trim(), port) : undefined;
    if (!host) {
      const hint = asText(entry).includes('@') ? ' The user goes in "user".' : '';
      settings.complain(
        'hosts',
        `${JSON.stringify(entry)} is not a host. Write "name", "name:22" or "[::1]:22".${hint}`,
      );
      continue;
    }
    const key = formatAddress(host).toLowerCase();
    if (pool.has(key)) settings.complain('hosts', `${key} is listed twice. Remove one.`);
    pool.set(key, host);
  }
  return pool;
}
