import { OpenApiGeneratorV31, type RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { VERSION } from '../package-files.js';
import { problem } from '../schemas/common.js';
import type { Route } from './route.js';

const FILE = { type: 'string', format: 'binary' } as const;

const UPLOAD: NonNullable<RouteConfig['request']>['body'] = {
  required: true,
  content: {
    'multipart/form-data': { schema: { type: 'object', properties: { file: FILE }, required: ['file'] } },
    'application/octet-stream': { schema: FILE },
  },
};

/** `groups` are the routes by tag. */
export function openApiDocument(groups: Record<string, Route[]>, base: string): object {
  const routes = Object.entries(groups).flatMap(([tag, all]) => all.map((one) => describe(one, tag, base)));
  const bearer = { type: 'http', scheme: 'bearer' };
  return new OpenApiGeneratorV31([
    { type: 'component', componentType: 'securitySchemes', name: 'token', component: bearer },
    ...routes.map((one) => ({ type: 'route' as const, route: one })),
  ]).generateDocument({
    openapi: '3.1.0',
    info: {
      title: 'topoplan',
      version: VERSION,
      description: 'Deploys and manages TOSCA applications through BPMN plans.',
    },
    security: [{ token: [] }],
  });
}

function describe(route: Route, tag: string, base: string): RouteConfig {
  const { id, method, path, summary, role, query, headers, body, reply, streams } = route;
  const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const content = reply
    ? { 'application/json': { schema: reply } }
    : streams
      ? { [streams]: { schema: FILE } }
      : undefined;
  const statuses = Object.entries(route.statuses ?? (content ? { 200: 'OK' } : { 204: 'Done' }));
  return {
    operationId: id,
    method,
    path: base + path,
    tags: [tag],
    summary,
    description: `${route.description ?? ''} Needs the role \`${role}\`.`.trim(),
    request: {
      params: z.object(Object.fromEntries(names)),
      query,
      headers,
      body: route.upload ? UPLOAD : body && { required: true, content: { 'application/json': { schema: body } } },
    },
    responses: {
      ...Object.fromEntries(statuses.map(([status, description]) => [status, { description, content }])),
      default: { description: 'Refused', content: { 'application/problem+json': { schema: problem } } },
    },
  };
}
