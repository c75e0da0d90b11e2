import { z } from 'zod';
import { listTokens, ROLES } from '../../platform/tokens.js';
import { route } from '../http/route.js';
import { VERSION } from '../package-files.js';
import { pageFrom, pageOf, paging, time } from '../schemas/common.js';

const token = z.object({ name: z.string(), role: z.enum(ROLES), createdAt: time }).meta({ id: 'Token' });

export const accessRoutes = [
  route({
    id: 'getSession',
    method: 'get',
    path: '/me',
    summary: "Read the caller's token, and what the server allows",
    role: 'viewer',
    reply: z.object({
      ...token.shape,
      server: z.object({
        version: z.string(),
        allowLocal: z.boolean(),
        limits: z.object({ maxRuns: z.int(), maxQueued: z.int(), maxUploadMib: z.int() }),
      }),
    }),
    handle: ({ token: own, allowLocal, limits }) =>
      Promise.resolve({ ...own, server: { version: VERSION, allowLocal, limits } }),
  }),
  route({
    id: 'listTokens',
    method: 'get',
    path: '/tokens',
    summary: 'List the tokens',
    role: 'admin',
    query: paging,
    reply: pageOf(token),
    handle: async ({ platform, query }) => pageFrom(query, await listTokens(platform)),
  }),
  route({
    id: 'createToken',
    method: 'post',
    path: '/tokens',
    summary: 'Make a token',
    role: 'admin',
    body: z.strictObject({ name: z.string(), role: z.enum(ROLES) }),
    reply: z.object({ ...token.shape, secret: z.string().describe('Shown only this once.') }),
    statuses: { 201: 'Made' },
    handle({ helpers, token: own, body, response }) {
      response.status(201);
      return helpers.call(own.name, 'createToken', body.name, body.role);
    },
  }),
  route({
    id: 'revokeToken',
    method: 'delete',
    path: '/tokens/{token}',
    summary: 'Revoke a token, by its name',
    role: 'admin',
    handle: ({ helpers, token: own, params }) => helpers.call(own.name, 'revokeToken', params.token),
  }),
];
