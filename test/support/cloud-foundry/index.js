// A stand-in for a Cloud Foundry foundation on loopback, written from the v3 API reference. It runs what is pushed.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { listen } from './cell.js';
import { ApiError, Controller } from './controller.js';
import { httpRouter } from './routers.js';
import { Uaa } from './uaa.js';

export { CLIENT, USER } from './uaa.js';

/** The default domain. No resolver knows it, so a test has to look its names up itself. */
export const HTTP_DOMAIN = 'apps.test';
/** Routes on it are ports, which any process can reach. */
const TCP_DOMAIN = '127.0.0.1';

export async function startCloudFoundry() {
  const folder = mkdtempSync(join(tmpdir(), 'topoplan-cf-'));
  const uaa = new Uaa();
  const controller = new Controller(folder);
  for (const name of ['system', 'research', 'care']) {
    const relationships = { organization: { data: { guid: controller.add('organizations', { name }).guid } } };
    for (const space of ['test', 'staging', 'live']) controller.add('spaces', { name: space, relationships });
  }
  controller.add('domains', { name: HTTP_DOMAIN, supported_protocols: ['http'] });
  controller.add('domains', { name: TCP_DOMAIN, supported_protocols: ['tcp'] });

  async function answer(request) {
    const { method, headers } = request;
    const url = new URL(request.url, api);
    const received = new Response(await buffer(request), { headers });
    const content =
      headers['content-type'] && (await (/json/.test(headers['content-type']) ? received.json() : received.formData()));
    if (url.pathname === '/') return { status: 200, body: { links: { login: { href: `${api}/uaa` } } } };
    if (url.pathname === '/uaa/oauth/token') return uaa.grant(headers.authorization, content);
    if (!uaa.accepts(headers.authorization)) throw new ApiError(401, 1000, 'CF-InvalidAuthToken', 'Invalid Auth Token');
    const answered = await controller.answer(method, url, content);
    return foundation.intercept(`${method} ${url.pathname}`) ?? answered;
  }

  const server = createServer((request, response) => {
    void answer(request)
      .catch((error) => (error instanceof ApiError ? error : new ApiError(500, 10001, 'UnknownError', error.stack)))
      .then(({ status, headers, body }) => response.writeHead(status, headers).end(JSON.stringify(body)));
  });
  const router = httpRouter((host) =>
    controller.runningBehind(controller.resources.routes.find(({ url }) => url === host)),
  );
  const api = `http://127.0.0.1:${await listen(server)}`;

  /** Leaves what `cf login` would in the folder that `CF_HOME` names. */
  function logIn(cfHome, Target = api) {
    const { access_token: token, refresh_token: RefreshToken } = uaa.issue();
    const config = {
      Target,
      AccessToken: `bearer ${token}`,
      RefreshToken,
      UAAOAuthClient: 'cf',
      UAAOAuthClientSecret: '',
    };
    mkdirSync(join(cfHome, '.cf'), { recursive: true });
    writeFileSync(join(cfHome, '.cf', 'config.json'), JSON.stringify(config));
    return cfHome;
  }

  const foundation = {
    api,
    uaa,
    logIn,
    routerPort: await listen(router),
    /** An entry for the locations file. */
    location: { driver: 'cloudfoundry', api, org: 'care', space: 'live', domain: TCP_DOMAIN, cfHome: logIn(folder) },
    /** Each resource of a kind, with what the API hides of it as `own`. */
    all: (kind) => controller.resources[kind].map((one) => ({ ...one, own: controller.hidden.get(one.guid) })),
    /** Told of each call once it has taken effect. What it returns is sent in place of the answer. */
    intercept: (_call) => undefined,
    async stop() {
      for (const { instance, router: tcp } of controller.hidden.values()) {
        await instance?.stop('SIGKILL');
        tcp?.close();
      }
      for (const one of [server, router]) one.close().closeAllConnections();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return foundation;
}
