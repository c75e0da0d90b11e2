// The part of the Cloud Controller's v3 API that a push needs. Uploads, builds and deletions finish in the background.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen, run, stage } from './cell.js';
import { tcpRouter } from './routers.js';

const JOB_MS = 20;
/** Small, so that every list has pages. */
const PAGE_SIZE = 2;

export class ApiError extends Error {
  constructor(status, code, title, detail) {
    super(detail);
    Object.assign(this, { status, body: { errors: [{ code, title, detail }] } });
  }
}

const notFound = (what) => new ApiError(404, 10010, 'CF-ResourceNotFound', `${what} not found`);
const unprocessable = (detail) => new ApiError(422, 10008, 'CF-UnprocessableEntity', detail);
const related = (resource, name) => resource.relationships?.[name]?.data.guid;

const FILTERS = {
  organization_guids: (resource) => related(resource, 'organization'),
  app_guids: (resource) => related(resource, 'app'),
  states: ({ state }) => state,
};

export class Controller {
  resources = { organizations: [], spaces: [], domains: [], apps: [], packages: [], builds: [], routes: [], jobs: [] };
  /** What the API does not show of a resource, by its guid. */
  hidden = new Map();
  #folder;

  constructor(folder) {
    this.#folder = folder;
  }

  add(kind, fields, hidden = {}) {
    const resource = { guid: randomUUID(), metadata: { labels: {} }, ...fields };
    this.resources[kind].push(resource);
    this.hidden.set(resource.guid, hidden);
    return resource;
  }

  runningBehind(route) {
    const instance = this.hidden.get(route?.destinations[0]?.app.guid)?.instance;
    return instance?.state === 'RUNNING' ? instance : undefined;
  }

  async answer(method, url, content) {
    const [kind, guid, ...rest] = url.pathname.split('/').slice(2);
    const all = this.resources[kind];
    const pattern = `${method} ${[kind, ...(guid ? [':guid'] : []), ...rest].join('/')}`;
    const resource = all && guid && this.#get(kind, guid);
    if (all && method === 'GET' && rest.length === 0) return { status: 200, body: resource || page(all, url) };
    const endpoint = this.#endpoints[pattern];
    if (!endpoint) throw new ApiError(404, 10000, 'CF-NotFound', 'Unknown request');
    const body = await endpoint({ resource, own: this.hidden.get(guid), content, url });
    if (method === 'DELETE') return { status: 202, headers: { location: `${url.origin}/v3/jobs/${body.guid}` } };
    return { status: guid ? 200 : 201, body };
  }

  #get(kind, guid) {
    const resource = this.resources[kind].find((one) => one.guid === guid);
    if (!resource) throw notFound(kind);
    return resource;
  }

  #deletion(kind, resource, work) {
    const job = this.add('jobs', { operation: `${kind.slice(0, -1)}.delete`, state: 'PROCESSING', errors: [] });
    void sleep(JOB_MS).then(async () => {
      const { undeletable } = this.hidden.get(resource.guid);
      if (undeletable) return Object.assign(job, { state: 'FAILED', ...unprocessable(undeletable).body });
      await work();
      this.resources[kind] = this.resources[kind].filter((one) => one !== resource);
      job.state = 'COMPLETE';
    });
    return job;
  }

  #endpoints = {
    'GET organizations/:guid/domains': ({ url }) => page(this.resources.domains, url),
    'GET organizations/:guid/domains/default': () => this.resources.domains[0],

    'POST apps': ({ content: { environment_variables: variables = {}, ...app } }) => {
      this.#get('spaces', related(app, 'space'));
      if (this.resources.apps.some(({ name }) => name === app.name)) {
        throw new ApiError(422, 10016, 'CF-UniquenessError', `App with the name '${app.name}' already exists.`);
      }
      return this.add('apps', { ...app, state: 'STOPPED' }, { variables: merged({}, variables) });
    },
    'GET apps/:guid/environment_variables': ({ own }) => ({ var: own.variables }),
    'PATCH apps/:guid/environment_variables': ({ own, content }) => ({
      var: (own.variables = merged(own.variables, content.var)),
    }),
    'PATCH apps/:guid/relationships/current_droplet': ({ own, content }) => {
      own.droplet = this.hidden.get(content.data.guid);
      if (!own.droplet) throw unprocessable('Unable to assign current droplet.');
      return content;
    },
    'POST apps/:guid/actions/start': async ({ resource, own }) => {
      if (!own.droplet) throw unprocessable('Assign a droplet before starting this app.');
      if (resource.state === 'STOPPED') own.instance = await run(own.droplet, own.variables);
      return Object.assign(resource, { state: 'STARTED' });
    },
    'POST apps/:guid/actions/stop': ({ resource, own }) => {
      if (resource.state === 'STARTED') void own.instance.stop();
      return Object.assign(resource, { state: 'STOPPED' });
    },
    'GET apps/:guid/processes/web/stats': ({ own }) => ({
      resources: [{ type: 'web', index: 0, state: own.instance?.state ?? 'DOWN', details: null }],
    }),
    'DELETE apps/:guid': ({ resource, own }) => this.#deletion('apps', resource, () => own.instance?.stop()),

    'POST packages': ({ content }) => {
      this.#get('apps', related(content, 'app'));
      return this.add('packages', { ...content, state: 'AWAITING_UPLOAD', data: { error: null } });
    },
    'POST packages/:guid/upload': async ({ resource, own, content }) => {
      own.bits = Buffer.from(await content.get('bits').arrayBuffer());
      const isZip = own.bits.toString('latin1', 0, 2) === 'PK';
      const result = isZip ? { state: 'READY' } : { state: 'FAILED', data: { error: 'Invalid zip archive' } };
      setTimeout(() => Object.assign(resource, result), JOB_MS);
      return Object.assign(resource, { state: 'PROCESSING_UPLOAD' });
    },
    'POST builds': ({ content }) => {
      const { guid, state, relationships } = this.#get('packages', content.package.guid);
      if (state !== 'READY') throw unprocessable('Cannot stage package whose state is not ready.');
      const build = this.add('builds', { ...content, relationships, state: 'STAGING', error: null, droplet: null });
      const folder = join(this.#folder, build.guid);
      void Promise.all([stage(this.hidden.get(guid).bits, folder), sleep(JOB_MS)]).then(([command]) => {
        if (!command) return Object.assign(build, { state: 'FAILED', error: 'NoAppDetectedError' });
        Object.assign(build, { state: 'STAGED', droplet: { guid: randomUUID() } });
        this.hidden.set(build.droplet.guid, { command, folder });
      });
      return build;
    },

    'POST routes': async ({ content }) => {
      const { name, supported_protocols: protocols } = this.#get('domains', related(content, 'domain'));
      const isTcp = protocols.includes('tcp');
      if (isTcp === 'host' in content) throw unprocessable('Only an HTTP route has a host, and it needs one.');
      const router = isTcp ? tcpRouter(() => this.runningBehind(route)).unref() : undefined;
      const port = router ? await listen(router) : null;
      const url = router ? `${name}:${port}` : `${content.host}.${name}`;
      if (this.resources.routes.some((other) => other.url === url)) throw unprocessable('Route already exists.');
      const route = this.add('routes', { ...content, port, url, destinations: [] }, { router });
      return route;
    },
    'POST routes/:guid/destinations': ({ resource, content }) => {
      resource.destinations.push(...content.destinations);
      return { destinations: resource.destinations };
    },
    'DELETE routes/:guid': ({ resource, own }) => this.#deletion('routes', resource, () => void own.router?.close()),
  };
}

function merged(present, changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (/^(VCAP_|PORT$)/.test(name)) throw unprocessable(`Var cannot set ${name}`);
    if (typeof value === 'object' && value !== null) throw unprocessable(`Non-string value for key '${name}'`);
  }
  return Object.fromEntries(Object.entries({ ...present, ...changes }).filter(([, value]) => value !== null));
}

function page(all, url) {
  const {
    page: number = 1,
    per_page: size,
    label_selector: selector,
    ...filters
  } = Object.fromEntries(url.searchParams);
  const unknown = Object.keys(filters).find((name) => !FILTERS[name]);
  if (unknown) throw new ApiError(400, 10005, 'CF-BadQueryParameter', `Unknown query parameter(s): '${unknown}'`);
  const [label, value] = selector?.split('=') ?? [];
  const matching = all
    .filter((resource) => !label || resource.metadata.labels[label] === value)
    .filter((one) => Object.entries(filters).every(([name, list]) => list.split(',').includes(FILTERS[name](one))));
  const length = Math.min(PAGE_SIZE, size ?? PAGE_SIZE);
  const next = new URL(url);
  next.searchParams.set('page', String(Number(number) + 1));
  return {
    pagination: {
      total_results: matching.length,
      next: number * length < matching.length ? { href: next.href } : null,
    },
    resources: matching.slice((number - 1) * length, number * length),
  };
}
