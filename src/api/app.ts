import express, { type Express, type RequestHandler, Router } from 'express';
import { refusal } from '../tosca/diagnostics.js';
import type { Context } from './context.js';
import { guardNeighbours, type Neighbours } from './http/guards.js';
import { openApiDocument } from './http/openapi.js';
import { sendProblems } from './http/problems.js';
import { routerOf } from './http/route.js';
import type { Observability } from './observability.js';
import { packageFile } from './package-files.js';
import { accessRoutes } from './routes/access.js';
import { applicationRoutes } from './routes/applications.js';
import { csarRoutes } from './routes/csars.js';
import { locationRoutes } from './routes/locations.js';
import { planRoutes } from './routes/plans.js';
import { runRoutes } from './routes/runs.js';
import { invocationRoutes } from './unified/rest.js';
import { soapRouter } from './unified/soap.js';

const BASE = '/api/v1';

const ROUTES = {
  Runs: runRoutes,
  Applications: applicationRoutes,
  Catalogue: csarRoutes,
  Invocations: invocationRoutes,
  Plans: planRoutes,
  Locations: locationRoutes,
  Access: accessRoutes,
};

const SHARED_POLICY =
  "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data: blob:; font-src 'self'; " +
  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** Swagger UI adds style sheets. bpmn-js only writes style attributes. */
const STYLE_POLICIES = {
  reference: "style-src 'self' 'unsafe-inline'",
  console: "style-src 'self'; style-src-attr 'unsafe-inline'",
};

/** Files of dist/ that hold nothing secret, and so need no token. */
function pages(folder: keyof typeof STYLE_POLICIES): RequestHandler {
  const policy = `${SHARED_POLICY}; ${STYLE_POLICIES[folder]}`;
  return express.static(packageFile('dist', folder), {
    setHeaders: (response) => response.setHeader('Content-Security-Policy', policy),
  });
}

export function mainRouter(context: Context, observability: Observability): Router {
  let document: object | undefined;
  return Router()
    .use(observability.routes(context))
    .get(
      `${BASE}/openapi.json`,
      (_request, response) => void response.json((document ??= openApiDocument(ROUTES, BASE))),
    )
    .use(`${BASE}/soap`, soapRouter(context))
    .use(BASE, routerOf(Object.values(ROUTES).flat(), context))
    .use('/api/reference', pages('reference'))
    .use(pages('console'));
}

/** Puts the log and the guards before a router, and the error replies after it. */
export function appAround(
  router: Router,
  neighbours: Neighbours,
  { log }: Context,
  observability: Observability,
): Express {
  return express()
    .disable('x-powered-by')
    .disable('etag')
    .use(observability.noteRequests(log), guardNeighbours(neighbours), router)
    .use(({ method, path }: express.Request) => {
      throw refusal('unknown-route', `There is no route ${method} ${path}.`);
    })
    .use(sendProblems(log));
}
