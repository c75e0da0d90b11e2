import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import pLimit, { type LimitFunction } from 'p-limit';
import { cached } from '../tosca/collections.js';
import { messageOf } from '../tosca/diagnostics.js';
import { formatAddress } from './address.js';
import { Connection } from './connection.js';
import { ConnectionPlaces } from './connection-places.js';
import { download } from './files.js';
import type { Host, HostAccess, Hosts, KnownHosts } from './host.js';
import type { Site } from './job-files.js';
import { JobRun } from './job-run.js';
import { localLink } from './local-link.js';
import { OperationError } from './operation-error.js';
import { JobRequests } from './requests.js';
import { quote } from './shell-text.js';
import type { SshDialer } from './ssh-link.js';

export interface HostsOptions {
  knownHosts: KnownHosts;
  /** Awaited just before each job is sent. If it rejects, the job is not. */
  beforeStart?: () => Promise<void>;
  /** Tells this orchestrator from others, to which a job that it began on its own machine has an unknown outcome. */
  localScope?: string;
  /** How long to try to get back to a running script before it is left `pending`. Default: 60. */
  reconnectSeconds?: number;
  /** Of open SSH connections, and of scripts on this machine. Default: 512, half the usual descriptor limit. */
  limit?: number;
}

export function openHosts({
  knownHosts,
  beforeStart,
  localScope,
  reconnectSeconds = 60,
  limit = 512,
}: HostsOptions): Hosts {
  const places = new ConnectionPlaces(limit);
  // All local hosts share one shell: forking that is far cheaper than forking this process.
  const local = new Connection(
    'this machine',
    async () => ({ ...localLink, bootScope: localScope }),
    new ConnectionPlaces(1),
  );
  const limitLocalJobs = pLimit(limit);
  const sites = new Map<string, Site>();
  let dialer: Promise<SshDialer> | undefined;

  function connectionTo(access: HostAccess): Connection {
    if (access.transport === 'local') return local;
    const dial = async (signal: AbortSignal): ReturnType<SshDialer['dial']> => {
      dialer ??= import('./ssh-link.js').then(({ SshDialer }) => new SshDialer(knownHosts));
      return (await dialer).dial(access, signal);
    };
    return new Connection(`${access.user}@${formatAddress(access)}`, dial, places);
  }

  function siteOf(access: HostAccess): Site {
    return cached(sites, keyOf(access), () => ({
      connection: connectionTo(access),
      home: access.transport === 'local' ? quote(resolve(access.home)) : '"$HOME"',
      sudo: access.transport === 'ssh' && access.sudo === true,
      placed: new Map(),
      oneOfSeveral: access.transport === 'local' && localScope !== undefined,
      beforeStart,
    }));
  }

  return {
    get: (access) =>
      hostAt(siteOf(access), reconnectSeconds * 1000, access.transport === 'local' ? limitLocalJobs : undefined),
    warmUp: (access) => siteOf(access).connection.warmUp(),
    async close(access) {
      if (access) {
        const connection = sites.get(keyOf(access))?.connection;
        // Other local hosts go on using the shell.
        await (connection === local ? local.sweep() : connection?.close());
        return;
      }
      const connections = new Set([...sites.values()].map(({ connection }) => connection));
      await Promise.all([...connections].map((connection) => connection.close()));
    },
  };
}

function keyOf(access: HostAccess): string {
  return JSON.stringify(access, Object.keys(access).sort());
}

function hostAt(site: Site, reconnectMs: number, limitJobs: LimitFunction | undefined): Host {
  const { connection, home } = site;
  return {
    boot: () => connection.boot,

    run(job) {
      // One signal may serve every job of a run.
      setMaxListeners(0, job.signal);
      const run = async (): ReturnType<Host['run']> => new JobRun(site, job).result(reconnectMs);
      return limitJobs ? limitJobs(run) : run();
    },

    forget: (id, onLeft) => connection.discard(new JobRequests(home, id).folder, onLeft),

    download(path) {
      const content = new PassThrough();
      connection
        .use(({ link }) => connection.limitTransfers(download, link, path, content, site))
        .then(
          () => content.end(),
          (cause: unknown) => {
            const message = `Cannot fetch ${path} from ${connection.name}: ${messageOf(cause)}`;
            content.destroy(new OperationError('transfer-failed', message, { cause }));
          },
        );
      return content;
    },
  };
}
