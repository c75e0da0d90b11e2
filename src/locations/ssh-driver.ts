import { userInfo } from 'node:os';
import { type Address, formatAddress, parseAddress, SSH_PORT } from '../hosts/address.js';
import { OperationError } from '../hosts/operation-error.js';
import { asText, type Value } from '../tosca/value.js';
import type { Driver } from './driver.js';
import { finding } from './finding.js';
import { readLogin } from './login.js';
import { Settings } from './settings.js';

/** A pool of existing machines, each leased to one tenant at a time. */
export const sshDriver: Driver = {
  name: 'ssh',
  create(values, context) {
    const { name, leases } = context;
    const settings = new Settings(values, context);
    const login = readLogin(settings, userInfo().username);
    const pool = readPool(settings);
    settings.finish();
    const candidates = [...pool.keys()];
    return {
      level: 'machine',
      summary: `${candidates.length} ${candidates.length === 1 ? 'host' : 'hosts'}, as ${login.user}`,
      async check(checking) {
        const { tenants } = checking;
        const taken = await leases.taken();
        const free = soundFirst(candidates, taken).filter((candidate) => !taken.has(candidate));
        const tried = new Set(tenants === undefined ? candidates : free.slice(0, tenants));
        return Promise.all(
          [...pool]
            .filter(([address]) => tried.has(address))
            .map(([address, host]) =>
              finding(address, async () => {
                await checking.logIn({ transport: 'ssh', ...host, ...login });
                return `logged in as ${login.user}`;
              }),
            ),
        );
      },
      async vacancies() {
        const taken = await leases.taken();
        return candidates.filter((candidate) => !taken.has(candidate)).length;
      },
      async obtain({ token, instance }) {
        const host = pool.get((await leases.acquire(soundFirst(candidates, await leases.taken()), token)) ?? '');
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
      async release({ token, lost }) {
        const held = await leases.acquire([], token);
        if (held !== undefined && lost) await leases.acquire([lostMark(held)], lostMark(held));
        else if (held !== undefined) await leases.release(lostMark(held));
        await leases.release(token);
      },
    };
  },
};

/** A lease under this name remembers a host that was given back dead, until a tenant leaves it in order. */
function lostMark(host: string): string {
  return `lost ${host}`;
}

function soundFirst(hosts: string[], taken: Set<string>): string[] {
  const wasLost = (host: string): number => Number(taken.has(lostMark(host)));
  return hosts.toSorted((a, b) => wasLost(a) - wasLost(b));
}

/** Keyed by the name under which a host is leased, which is the same in every location that lists it. */
function readPool(settings: Settings): Map<string, Address> {
  const port = settings.port('port') ?? SSH_PORT;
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
