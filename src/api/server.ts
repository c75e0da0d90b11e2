import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import type { Express } from 'express';
import { type Level, pino } from 'pino';
import type { Platform } from '../platform/platform.js';
import { refusal } from '../tosca/diagnostics.js';
import { appAround, mainRouter } from './app.js';
import type { Context } from './context.js';
import type { Neighbours } from './http/guards.js';
import { type Address, isLoopback, type Listener, listen } from './http/listen.js';
import { prepareUploads } from './http/uploads.js';
import type { Limits } from './limits.js';
import { Observability } from './observability.js';
import type { ContainerOptions } from './opentosca/resources.js';
import { containerRouter } from './opentosca/router.js';
import { Scheduler } from './scheduling/scheduler.js';
import { Pool } from './workers/pool.js';

const HELPERS = 2;
const READERS = 1;
const MOST_RUNNERS = 8;

export interface ServerOptions extends Address, Neighbours {
  /** Lets CSARs run code on this machine. */
  allowLocal: boolean;
  /** Something else encrypts the traffic, so plain HTTP may leave this machine. */
  behindProxy: boolean;
  limits: Limits;
  logLevel: Level;
  /** Serves the OpenTOSCA container's routes too. */
  container?: ContainerOptions;
}

export interface Server {
  url: string;
  containerUrl?: string;
  /** Leaves scripts running and runs resumable. */
  close: () => Promise<void>;
}

export async function startServer(platform: Platform, options: ServerOptions): Promise<Server> {
  const { host, allowLocal, limits, container } = options;
  if (!isLoopback(host) && !options.tls && !options.behindProxy) {
    const message = `On ${host}, tokens would cross the network in the clear. Give --tls-cert and --tls-key, or --behind-proxy if a proxy encrypts.`;
    throw refusal('no-tls', message);
  }
  await prepareUploads({ platform });
  const log = pino(
    {
      level: options.logLevel,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    process.stderr,
  );
  const stopping = new AbortController();
  const closing = stopping.signal;
  setMaxListeners(0, closing);
  const observability = new Observability();
  const settings = { home: platform.home, allowLocal, waitsOutOutages: false };
  const runners = new Pool(Math.min(availableParallelism(), MOST_RUNNERS), { ...settings, waitsOutOutages: true }, log);
  const helpers = new Pool(HELPERS, settings, log);
  const readers = new Pool(READERS, settings, log);
  const onRest = observability.noteRun.bind(observability);
  const scheduler = new Scheduler({ platform, runners, helpers, limits, log, onRest });
  const context: Context = { platform, helpers, readers, scheduler, limits, allowLocal, log, closing };

  const listeners: Listener[] = [];
  const open = async (app: Express, address: Address): Promise<Listener> => {
    const listener = await listen(app, address);
    listeners.push(listener);
    return listener;
  };
  const openContainer = (given: ContainerOptions): Promise<Listener> => {
    const app = appAround(
      containerRouter(context, given),
      { hosts: [], origins: given.origins },
      context,
      observability,
    );
    return open(app, { host: '127.0.0.1', port: given.port });
  };
  let watching: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    stopping.abort();
    await Promise.all([watching, ...listeners.map((listener) => listener.close())]);
    await Promise.all([runners.stop(), helpers.stop(), readers.stop()]);
    log.info('stopped');
  };
  try {
    const neighbours = { hosts: [host, ...options.hosts], origins: options.origins };
    const app = appAround(mainRouter(context, observability), neighbours, context, observability);
    const { url } = await open(app.set('trust proxy', options.behindProxy), options);
    const containerUrl = container && (await openContainer(container)).url;
    watching = scheduler.watch(closing);
    log.info({ url, containerUrl, allowLocal }, 'listening');
    return { url, containerUrl, close };
  } catch (error) {
    await close();
    throw error;
  }
}
