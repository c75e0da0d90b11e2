import { isIP } from 'node:net';
import cors from 'cors';
import type { Request, RequestHandler } from 'express';
import type { Platform } from '../../platform/platform.js';
import { findToken, ROLES, type Role, type Token } from '../../platform/tokens.js';
import { refusal } from '../../tosca/diagnostics.js';

export interface Neighbours {
  /** The names by which the server is reached, besides `localhost` and addresses. */
  hosts: string[];
  /** The other sites whose pages may call it. */
  origins: string[];
}

/** Keeps web pages from driving the server: by a name of theirs that points here, or across origins. */
export function guardNeighbours({ hosts, origins }: Neighbours): RequestHandler[] {
  const names = new Set(['localhost', ...hosts.map((name) => name.toLowerCase())]);
  const check: RequestHandler = ({ headers: { host = '', origin } }, response, next) => {
    const url = /^[\w.:[\]-]+$/.test(host) ? URL.parse(`http://${host}`) : null;
    if (!url || !(names.has(url.hostname) || isIP(url.hostname.replace(/^\[|\]$/g, '')))) {
      throw refusal('foreign-host', `This server is not known as "${host}". Start it with --allow-host NAME.`);
    }
    if (origin !== undefined && URL.parse(origin)?.host !== url.host && !origins.includes(origin)) {
      throw refusal('foreign-origin', `Pages of ${origin} may not call this server, unless it lists that origin.`);
    }
    response.set({ 'X-Content-Type-Options': 'nosniff', 'Referrer-Policy': 'no-referrer' });
    next();
  };
  return [check, cors({ origin: origins, exposedHeaders: ['Location', 'Retry-After'] })];
}

/** The caller's token, if it has at least that role. */
export async function authorise(platform: Platform, request: Request, needed: Role): Promise<Token> {
  const secret = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  const token = secret === undefined ? undefined : await findToken(platform, secret);
  if (!token) {
    const problem =
      secret === undefined ? 'This needs the header "Authorization: Bearer TOKEN".' : 'The token is not known.';
    throw refusal('unauthenticated', `${problem} On the server's machine, "topoplan token create NAME" makes a token.`);
  }
  request.res!.locals.user = token.name;
  if (ROLES.indexOf(token.role) >= ROLES.indexOf(needed)) return token;
  throw refusal('forbidden', `This needs the role ${needed}, and the token "${token.name}" has ${token.role}.`);
}
