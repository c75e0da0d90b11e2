import type { NodeTemplate } from '../../tosca/topology.js';
import type { Values } from '../../tosca/value.js';
import type { Tenant } from '../driver.js';
import { send } from './api.js';
import type { FoundationSettings } from './driver.js';

export interface Route {
  guid: string;
  /** Host and domain, or for a TCP route domain and port. */
  url: string;
  /** Only a TCP route has one. */
  port?: number | null;
  destinations: unknown[];
}

export function urlOf(route: Route, { routeScheme, routePort }: FoundationSettings): URL {
  const url = new URL(`${routeScheme ?? (route.port ? 'http' : 'https')}://${route.url}`);
  if (routePort && !route.port) url.port = String(routePort);
  return url;
}

/** The route, under each name by which a dependent would look for the node on a machine. */
export function routeAttributes(url: URL, { attributes, properties, capabilities }: NodeTemplate): Values {
  const { hostname: address, origin } = url;
  const secure = url.protocol === 'https:';
  const port = Number(url.port || (secure ? 443 : 80));
  const values: Values = { public_address: address, private_address: address, ip_address: address, port, url: origin };
  for (const name of Object.keys({ ...properties, ...attributes })) {
    if (/^port$/i.test(name)) values[name] = port;
    if (/^(url|endpoint)$/i.test(name)) values[name] = origin;
    if (/^(address|ip|hostname)$/i.test(name)) values[name] = address;
  }
  for (const { name } of capabilities.filter(({ types }) => types.includes('tosca.capabilities.Endpoint'))) {
    const endpoint = { ip_address: address, port, secure, protocol: url.protocol.slice(0, -1) };
    for (const [key, value] of Object.entries(endpoint)) values[`${name}.${key}`] = value;
  }
  return values;
}

/** Whether the router has something to pass requests on to. If it cannot be asked from here, it is trusted. */
export async function isRouted(url: string | null, tenant: Tenant): Promise<boolean> {
  if (url === null) return true;
  const { signal } = tenant;
  const options = { method: 'HEAD', signal, retry: { limit: 0 }, timeout: { request: 10_000 } } as const;
  const response = await send(url, options).catch((error: Error) => {
    signal.throwIfAborted();
    tenant.log(`The route was not tried. ${error.message}\n`);
  });
  return response?.headers['x-cf-routererror'] === undefined;
}
