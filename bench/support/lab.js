// Twenty hosts on loopback, served by real sshd, and the work on them that the peers are compared by.
import { join } from 'node:path';
import { count } from './applications.js';
import { loadSources } from './load-sources.js';
import { inScratch, write } from './measure.js';

export const SHAPES = [
  { name: '30 operations, 1 host', hosts: 1, parts: 10 },
  { name: '120 operations, 20 hosts', hosts: 20, parts: 2 },
];

export async function withLab(work) {
  const { startSshd, startTcpProxy } = await inScratch((scratch) =>
    loadSources(scratch, { startSshd: 'test/support/sshd.ts', startTcpProxy: 'test/support/tcp-proxy.ts' }),
  );
  const addresses = count(10).map((index) => `127.0.0.${index + 2}`);
  const servers = [await startSshd({ addresses })];
  try {
    const [{ user, privateKeyFile }] = servers;
    servers.push(await startSshd({ addresses, settings: [`AuthorizedKeysFile ${privateKeyFile}.pub`] }));
    const hosts = servers.flatMap(({ port }) => addresses.map((host) => ({ host, port })));
    return await work({ login: { user, privateKeyFile }, hosts, startTcpProxy });
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

/** Makes a data folder in which the hosts are the location `lab`. */
export function homeFor(folder, login, hosts) {
  const pool = hosts.map(({ host, port }) => `${host}:${port}`);
  write(join(folder, 'locations.yaml'), { lab: { driver: 'ssh', ...login, hosts: pool } });
  return folder;
}
