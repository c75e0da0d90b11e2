import type { Limits } from '../api/limits.js';
import { type Server, type ServerOptions, startServer } from '../api/server.js';
import type { Platform } from '../platform/platform.js';
import { createFirstToken } from '../platform/tokens.js';
import type { JsonOption } from './options.js';
import { print } from './output.js';
import { withPlatform } from './with-platform.js';

export interface ServeOptions extends JsonOption, Limits, Pick<ServerOptions, 'host' | 'port' | 'logLevel'> {
  allowLocal?: boolean;
  tlsCert?: string;
  tlsKey?: string;
  behindProxy?: boolean;
  allowHost?: string[];
  allowOrigin?: string[];
  opentoscaPort?: number;
  opentoscaOrigin?: string[];
  opentoscaUploadUrl?: string[];
  opentoscaLocation?: string;
}

/** Longer than requests and workers are given. Only a database that hangs or is starting holds a stop up so long. */
const STOP_PATIENCE_MS = 10_000;

export function serve(options: ServeOptions): Promise<void> {
  const { host, port, logLevel, tlsCert: cert, tlsKey: key, maxRuns, maxQueued, maxUploadMib } = options;
  const { allowLocal = false, behindProxy = false, allowHost: hosts = [], allowOrigin: origins = [] } = options;
  const untilStopped = async (platform: Platform): Promise<void> => {
    const stopped = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
    const { close, ...addresses } = await startServer(platform, {
      host,
      port,
      tls: cert && key ? { cert, key } : undefined,
      hosts,
      origins,
      allowLocal,
      behindProxy,
      limits: { maxRuns, maxQueued, maxUploadMib },
      logLevel,
      container: containerOptions(options),
    });
    try {
      // Only now, so that a start which fails does not use up the one showing.
      const token = (await createFirstToken(platform))?.secret;
      print(
        options.json
          ? JSON.stringify({ ...addresses, token })
          : greeting(addresses, token, localNote(platform, allowLocal)),
      );
      await stopped;
    } finally {
      setTimeout(() => process.exit(), STOP_PATIENCE_MS).unref();
      await close();
    }
  };
  return withPlatform(untilStopped, { waitsOutOutages: false });
}

function containerOptions(options: ServeOptions): ServerOptions['container'] {
  const { opentoscaPort: port, opentoscaOrigin: origins = [], opentoscaUploadUrl: uploadUrls = [] } = options;
  return port === undefined ? undefined : { port, origins, uploadUrls, location: options.opentoscaLocation };
}

function greeting({ url, containerUrl }: Omit<Server, 'close'>, token: string | undefined, note: string): string {
  return [
    `Console:   ${url}/${token ? `#token=${token}` : ''}`,
    `REST API:  ${url}/api/reference/`,
    ...(containerUrl ? [`OpenTOSCA: ${containerUrl}/csars`] : []),
    token
      ? `Token:     ${token} (admin; shown only this once)`
      : 'Token:     make one with: topoplan token create NAME',
    note,
  ].join('\n');
}

function localNote({ store }: Platform, allowLocal: boolean): string {
  const risk = "an operator's token can run code on this machine, as you";
  if (store.backend.isCluster)
    return `This server is one of a cluster on PostgreSQL${allowLocal ? `, and ${risk}` : ''}.`;
  return allowLocal
    ? `Deploying to the location "local" is on: ${risk}.`
    : 'To deploy to the location "local", start it with --allow-local.';
}
