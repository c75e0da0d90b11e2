/** How the container API names and finds things: a service template is a CSAR, and its instances are applications. */
import { createHash } from 'node:crypto';
import type { Request } from 'express';
import { type CatalogueEntry, getCsar } from '../../platform/catalogue.js';
import { findDeployment } from '../../platform/reading/deployments.js';
import type { Application } from '../../store/applications.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Context } from '../context.js';

/** Who the runs of these clients are recorded as started by. */
export const USER = 'opentosca';

export const CSAR = '/csars/:csar';
export const TEMPLATE = `${CSAR}/servicetemplates/:template`;
export const INSTANCE = `${TEMPLATE}/instances/:instance`;

export interface ContainerOptions {
  port: number;
  /** The sites whose pages may call it. */
  origins: string[];
  /** A CSAR may be fetched from these addresses, and from below them. */
  uploadUrls: string[];
  /** Where build plans place hosts. */
  location?: string;
}

export interface Template {
  entry: CatalogueEntry;
  csarId: string;
  csarUrl: string;
  url: string;
}

export function below(url: string, ...parts: (string | number)[]): string {
  return [url, ...parts.map(encodeURIComponent)].join('/');
}

/** Clients navigate by these names. Each of `children` is named after its path. */
export function links(self: string, children: string[] = [], others: Record<string, string> = {}): object {
  const all = { self, ...Object.fromEntries(children.map((path) => [path, `${self}/${path}`])), ...others };
  return { _links: Object.fromEntries(Object.entries(all).map(([name, href]) => [name, { href }])) };
}

/** Clients need numbers. 48 bits fit both a Java long and a JavaScript number. */
export function numberOf(...names: string[]): number {
  return createHash('sha256').update(JSON.stringify(names)).digest().readUIntBE(0, 6);
}

export function found<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw refusal('unknown-resource', `There is no such ${what}.`);
  return value;
}

export function templateOf(request: Request, entry: CatalogueEntry): Template {
  const csarId = `${entry.name}.csar`;
  const csarUrl = below(`http://${request.host}/csars`, csarId);
  return { entry, csarId, csarUrl, url: below(csarUrl, 'servicetemplates', entry.name) };
}

export function csarName({ params }: Request): string {
  return String(params.csar).replace(/\.csar$/, '');
}

/** A CSAR has one service template, so the id in the path is not looked at: clients encode it in several ways. */
export async function findTemplate({ platform }: Context, request: Request): Promise<Template> {
  return templateOf(request, await getCsar(platform, csarName(request)));
}

export async function findInstance({ platform }: Context, request: Request): Promise<Application> {
  const isMeant = (id: string): boolean => `${numberOf(id)}` === request.params.instance;
  return found(await findDeployment(platform, csarName(request), isMeant), 'service template instance');
}

export function instanceUrl({ url }: Template, { id }: Application): string {
  return below(url, 'instances', numberOf(id));
}
