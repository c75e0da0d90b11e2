import dns from 'node:dns';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { cloudFoundryDriver } from '../../src/locations/cloud-foundry/driver.js';
import { indexFiles } from '../../src/tosca/files.js';
import { CLIENT, HTTP_DOMAIN, startCloudFoundry, USER } from '../support/cloud-foundry/index.js';
import { folderWith, zipWith } from '../support/csar-files.js';

const APP = {
  Procfile: 'web: bin/serve',
  'bin/serve': `#!/usr/bin/env node
if (process.env.CRASH) process.exit(1);
require('http').createServer((_, response) => response.end(JSON.stringify(process.env))).listen(process.env.PORT);`,
};
const IN_FOLDER = Object.fromEntries(Object.entries(APP).map(([path, content]) => [`code/${path}`, content]));

let cf;
beforeEach(async () => {
  cf = await startCloudFoundry();
  for (const name of ['CF_USERNAME', 'CF_PASSWORD', 'CF_CLIENT_ID', 'CF_CLIENT_SECRET']) vi.stubEnv(name, undefined);
  vi.stubEnv('CF_HOME', folderWith({}));
  return async () => {
    vi.unstubAllEnvs();
    await cf.stop();
  };
});

function locationWith(changes = {}) {
  const { driver: _, ...settings } = { ...cf.location, ...changes };
  return cloudFoundryDriver.create(settings, { name: 'paas', home: '/' });
}

function tenantWith({ content = IN_FOLDER, artifact = 'code', variables = {}, token = 'shop-web-0-1f' } = {}) {
  const entries = Object.entries(content).map(([path, text]) => ({ path, size: text.length }));
  const template = {
    name: 'web',
    artifacts: [{ name: 'code', types: [], files: [artifact] }],
    properties: { Port: {} },
    attributes: { endpoint: {} },
    capabilities: [{ name: 'api', types: ['tosca.capabilities.Endpoint'] }],
  };
  const files = indexFiles(entries, ({ path }) => Readable.from([Buffer.from(content[path])]));
  return { token, template, files, variables, log() {}, signal: new AbortController().signal };
}

async function pushed(location, tenant) {
  const allocation = await location.obtain(tenant);
  await location.start(tenant, allocation);
  return allocation;
}

const environmentAt = async ({ attributes }) => (await fetch(attributes.url)).json();
const problemOf = async (changes) => (await locationWith(changes).check()).find(({ ok }) => !ok)?.detail;
const leftovers = () => [...cf.all('apps'), ...cf.all('routes')];

describe('an application', () => {
  it('is pushed, runs with its variables, stops, and leaves nothing behind', async () => {
    const location = locationWith();
    const tenant = tenantWith({ variables: { DB: 'a "b"\n$c', LIST: [1], PORT: 80, VCAP_SERVICES: '{}' } });
    const allocation = await pushed(location, tenant);
    expect(await environmentAt(allocation)).toMatchObject({ DB: 'a "b"\n$c', LIST: '[1]' });
    await location.probe(tenant, allocation);

    await location.stop(tenant, allocation);
    expect(cf.all('apps')[0].own.instance.state).toBe('DOWN');
    await expect(location.probe(tenant, allocation)).rejects.toMatchObject({ code: 'unhealthy' });
    await location.release(tenant, allocation);
    expect(leftovers()).toEqual([]);
    await location.stop(tenant, allocation);
    await location.release(tenant, allocation);
  });

  it('answers at its HTTP route as soon as it has started', async () => {
    const lookup = dns.lookup;
    const spy = vi.spyOn(dns, 'lookup').mockImplementation((_name, ...rest) => lookup('127.0.0.1', ...rest));
    onTestFinished(() => spy.mockRestore());
    const port = cf.routerPort;
    const allocation = await pushed(locationWith({ domain: null, routeScheme: 'http', routePort: port }), tenantWith());

    const address = `shop-web-0-1f.${HTTP_DOMAIN}`;
    const url = `http://${address}:${port}`;
    expect((await fetch(url)).status).toBe(200);
    expect(allocation.attributes).toMatchObject({ url, endpoint: url, public_address: address, port, Port: port });
    expect(allocation.attributes).toMatchObject({ 'api.ip_address': address, 'api.port': port, 'api.secure': false });

    cf.all('routes')[0].destinations.pop();
    await expect(locationWith().probe(tenantWith(), allocation)).rejects.toThrow(`The router does not serve ${url}`);
  });

  it('has an HTTPS route by default', async () => {
    const { attributes } = await locationWith({ domain: null }).obtain(tenantWith());
    expect(attributes).toMatchObject({ url: `https://shop-web-0-1f.${HTTP_DOMAIN}`, port: 443, 'api.secure': true });
  });

  it.each(['app.zip', 'app.WAR'])('is uploaded as it is from %s', async (artifact) => {
    const archive = readFileSync(await zipWith(APP, { entry: { mode: 0o100755 } }));
    const tenant = tenantWith({ content: { [artifact]: archive }, artifact, variables: { A: 1 } });
    expect(await environmentAt(await pushed(locationWith(), tenant))).toMatchObject({ A: '1' });
    expect(cf.all('packages')[0].own.bits).toEqual(archive);
  });

  it('is restarted only if its variables have changed', async () => {
    const location = locationWith();
    const tenant = tenantWith({ variables: { OLD: 'x', DB: 'east' } });
    const allocation = await pushed(location, tenant);
    const { pid } = cf.all('apps')[0].own.instance;
    await location.start(tenant, allocation);
    expect(cf.all('apps')[0].own.instance.pid).toBe(pid);

    await location.start(tenantWith({ variables: { DB: 'west' } }), allocation);
    const { DB, OLD } = await environmentAt(allocation);
    expect([DB, OLD]).toEqual(['west', undefined]);
  });

  it('is made once, or removed, whichever answer gets lost', async () => {
    const failure = { status: 400, body: {} };
    const changes = /^(POST|PATCH)/;
    for (let lost = 1; lost <= 8; lost++) {
      const [kept, dropped] = ['kept', 'dropped'].map((name) => tenantWith({ token: `${name}-${lost}` }));
      for (const tenant of [kept, dropped]) {
        let count = 0;
        cf.intercept = (call) => (changes.test(call) && ++count === lost ? failure : undefined);
        await expect(pushed(locationWith(), tenant)).rejects.toThrow('answered 400');
      }
      await locationWith().release(dropped);
      expect(await environmentAt(await pushed(locationWith(), kept))).toHaveProperty('PORT');
      expect([cf.all('apps').length, cf.all('routes').map((route) => route.destinations.length)]).toEqual([1, [1]]);
      await locationWith().release(kept);
    }
  });

  it.each([
    ['staging-failed', 'NoAppDetectedError', { content: { 'code/notes.txt': 'no code' } }],
    ['upload-failed', 'Invalid zip archive', { content: { 'app.zip': 'text' }, artifact: 'app.zip' }],
    ['start-failed', 'is crashed. See "cf logs shop-web-0-1f --recent"', { variables: { CRASH: 1 } }],
    ['nothing-to-push', 'folder, zip, war or jar', { artifact: 'https://example.org/app.zip' }],
  ])('fails with %s, and can be released', async (code, words, tenant) => {
    const error = await pushed(locationWith(), tenantWith(tenant)).catch((thrown) => thrown);
    expect([error.code, error.message]).toEqual([code, expect.stringContaining(words)]);
    await locationWith().release(tenantWith());
    expect(leftovers()).toEqual([]);
  });

  it('does not count as released if the deleting job fails', async () => {
    await locationWith().obtain(tenantWith());
    cf.all('apps')[0].own.undeletable = 'A service binding is in the way';
    await expect(locationWith().release(tenantWith())).rejects.toThrow('A service binding is in the way');
  });
});

describe('the login', () => {
  it('is renewed whenever it expires, once for all that wait', async () => {
    const location = locationWith();
    cf.intercept = (call) => (call === 'POST /v3/builds' ? cf.uaa.accessTokens.clear() : undefined);
    await location.obtain(tenantWith());
    cf.intercept = () => undefined;
    cf.uaa.accessTokens.clear();
    await Promise.all(['a', 'b', 'c'].map((token) => location.obtain(tenantWith({ token }))));
    expect([cf.all('apps').length, cf.uaa.accessTokens.size]).toEqual([4, 1]);
  });

  it.each([
    { CF_USERNAME: USER.username, CF_PASSWORD: USER.password },
    { CF_CLIENT_ID: CLIENT.id, CF_CLIENT_SECRET: CLIENT.secret },
  ])('comes from the environment: %o', async (variables) => {
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
    expect(await problemOf({ cfHome: null })).toBeUndefined();
    vi.stubEnv(Object.keys(variables)[1], 'mistyped');
    expect(await problemOf({ cfHome: null })).toBe(
      `${cf.api}/uaa refused the login from ${Object.keys(variables).join(' and ')}. Check them.`,
    );
    expect(await problemOf()).toBeUndefined();
  });

  it("comes from cf's file only if that is for the same foundation", async () => {
    expect(await problemOf({ cfHome: null })).toContain(`Run "cf login -a ${cf.api}"`);
    cf.logIn(process.env.CF_HOME, 'https://api.example.org');
    expect(await problemOf({ cfHome: null })).toContain(`has no login for ${cf.api}`);
    cf.logIn(process.env.CF_HOME);
    expect(await problemOf({ cfHome: null })).toBeUndefined();
  });

  it('is never shown when it is refused or cannot be read', async () => {
    cf.uaa.accessTokens.clear();
    cf.uaa.refreshTokens.clear();
    const file = join(cf.location.cfHome, '.cf/config.json');
    expect(await problemOf()).toBe(`${cf.api}/uaa refused the login from ${file}. Run "cf login" again.`);
    writeFileSync(file, '{"RefreshToken": refresh-1234}');
    expect(await problemOf()).toBe(`Cannot read ${file}: it is not JSON. Run "cf login" again.`);
  });
});

it.each([
  [{ org: 'car' }, 'no org "car". Did you mean "care"?'],
  [{ space: 'production' }, 'Choose from: test, staging, live.'],
  [{ domain: 'app.test' }, `Did you mean "${HTTP_DOMAIN}"?`],
])('the check finds the wrong name in %o', async (changes, words) => {
  expect(await problemOf(changes)).toContain(words);
});
