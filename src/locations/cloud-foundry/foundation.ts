import { OperationError } from '../../hosts/operation-error.js';
import { suggestion } from '../../tosca/diagnostics.js';
import type { Allocation, Finding, Tenant } from '../driver.js';
import { finding } from '../finding.js';
import { waitFor } from '../wait-for.js';
import { Api, Login } from './api.js';
import { Application, environmentOf } from './application.js';
import type { FoundationSettings } from './driver.js';
import { isRouted, type Route, routeAttributes, urlOf } from './route.js';

/** Marks all that is made for a tenant, so that it is found again whatever became of the run. */
const TOKEN_LABEL = 'topoplan-token';

interface Named {
  guid: string;
  name: string;
}

interface Domain extends Named {
  supported_protocols?: string[];
}

type Handle = { app: string; httpRoute: string | null };

/** The space of one location. */
export class Foundation {
  readonly #settings: FoundationSettings;
  readonly #login: Login;

  constructor(settings: FoundationSettings) {
    this.#settings = settings;
    this.#login = new Login(settings);
  }

  async check(): Promise<Finding[]> {
    const api = this.#api();
    const { org, space } = this.#settings;
    const credentials = await finding('credentials', async () => {
      await api.call('GET', 'organizations?per_page=1');
      return `accepted at ${this.#settings.api}`;
    });
    if (!credentials.ok) return [credentials];
    const place = finding('space', async () => {
      return `found ${org}/${space}, with routes on ${(await this.#place(api)).domain.name}`;
    });
    return [credentials, await place];
  }

  async obtain(tenant: Tenant): Promise<Allocation> {
    const api = this.#api(tenant);
    const { token } = tenant;
    const { space, domain } = await this.#place(api);
    const made = async <T>(kind: string, fields: object, related: object = {}): Promise<T> => {
      const [found] = await api.list<T>(kind, labelled(tenant));
      const relationships = { space: { data: { guid: space.guid } }, ...related };
      return (
        found ?? api.call<T>('POST', kind, { ...fields, relationships, metadata: { labels: { [TOKEN_LABEL]: token } } })
      );
    };

    const app = await made<Named>('apps', { name: token, environment_variables: environmentOf(tenant) });
    await new Application(api, app.guid, tenant).stage();
    const host = domain.supported_protocols?.includes('tcp') ? {} : { host: token };
    const route = await made<Route>('routes', host, { domain: { data: { guid: domain.guid } } });
    if (route.destinations.length === 0) {
      await api.call('POST', `routes/${route.guid}/destinations`, { destinations: [{ app: { guid: app.guid } }] });
    }
    const url = urlOf(route, this.#settings);
    const handle: Handle = { app: app.guid, httpRoute: route.port ? null : url.origin };
    return { attributes: routeAttributes(url, tenant.template), handle };
  }

  async start(tenant: Tenant, allocation: Allocation): Promise<void> {
    await this.#application(tenant, allocation).start();
    const { httpRoute } = allocation.handle as Handle;
    // The router learns of an instance a moment after it runs. Dependents that switched sooner would lose requests.
    await waitFor(`the router to serve ${httpRoute}`, { minutes: 2, signal: tenant.signal }, () =>
      isRouted(httpRoute, tenant),
    );
  }

  stop(tenant: Tenant, allocation: Allocation): Promise<void> {
    return this.#application(tenant, allocation).stop();
  }

  async probe(tenant: Tenant, allocation: Allocation): Promise<void> {
    await this.#application(tenant, allocation).probe();
    const { httpRoute } = allocation.handle as Handle;
    if (!(await isRouted(httpRoute, tenant)))
      throw new OperationError('unhealthy', `The router does not serve ${httpRoute}.`);
  }

  /** A route outlives its application, so both are deleted. */
  async release(tenant: Tenant): Promise<void> {
    const api = this.#api(tenant);
    for (const kind of ['routes', 'apps']) {
      for (const { guid } of await api.list<Named>(kind, labelled(tenant))) await api.delete(`${kind}/${guid}`);
    }
  }

  async #place(api: Api): Promise<{ space: Named; domain: Domain }> {
    const settings = this.#settings;
    const org = named('org', settings.org, await api.list<Named>('organizations', {}));
    const space = named('space', settings.space, await api.list<Named>('spaces', { organization_guids: org.guid }));
    const domains = `organizations/${org.guid}/domains`;
    const domain =
      settings.domain === undefined
        ? await api.call<Domain>('GET', `${domains}/default`)
        : named('domain', settings.domain, await api.list<Domain>(domains, {}));
    return { space, domain };
  }

  #application(tenant: Tenant, { handle }: Allocation): Application {
    return new Application(this.#api(tenant), (handle as Handle).app, tenant);
  }

  #api(tenant?: Tenant): Api {
    return new Api(this.#settings.api, this.#login, tenant?.signal);
  }
}

function labelled({ token }: Tenant): Record<string, string> {
  return { label_selector: `${TOKEN_LABEL}=${token}` };
}

function named<T extends Named>(kind: string, name: string, all: T[]): T {
  const found = all.find((one) => one.name.toLowerCase() === name.toLowerCase());
  if (found) return found;
  const hint = suggestion(
    name,
    all.map((one) => one.name),
  );
  throw new OperationError('cloud-error', `This login sees no ${kind} "${name}".${hint}`);
}
