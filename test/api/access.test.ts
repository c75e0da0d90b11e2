import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { probe } from '../support/probe.js';
import { serve } from '../support/server.js';

const bearer = (secret: string) => ({ authorization: `Bearer ${secret}` });

test('every documented route needs a token with its role', async () => {
  const cli = scratchCli();
  const api = await serve(cli);
  const viewer = (await cli.run('token', 'create', 'viewer', '--role', 'viewer')).stdout.trim();
  const operator = await api.expectReply(201, 'POST /tokens', { name: 'operator', role: 'operator' });
  const document = await (await fetch(`${api.url}/api/v1/openapi.json`)).json();
  expect(document.openapi).toBe('3.1.0');
  const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.slice(7).replaceAll(/\{\w+\}/g, 'x')}`),
  );
  expect(routes).toContain('POST /runs');

  const isReading = (route: string) => /^GET (?!.*archive|\/tokens)|\/plan-(checks|metrics|comparisons)/.test(route);
  for (const route of routes) {
    const statusFor = async (secret: string) => (await api.send(route, undefined, bearer(secret))).status;
    expect(await statusFor('tp_wrong'), route).toBe(401);
    expect((await statusFor(viewer)) === 403, route).toBe(!isReading(route));
    const status = await statusFor(operator.secret);
    expect(status === 403, route).toBe(route.includes('/tokens'));
    expect(status, route).toBeLessThan(500);
  }

  await cli.run('token', 'revoke', 'viewer');
  await api.expectReply(401, 'GET /me', undefined, bearer(viewer));
  expect((await cli.json('token', 'list')).map(({ name }) => name)).toEqual(['admin', 'operator']);
  const stored = readdirSync(cli.home).filter((name) => name.startsWith('topoplan.db'));
  for (const name of stored) expect(readFileSync(join(cli.home, name), 'latin1')).not.toContain(operator.secret);
  expect(JSON.stringify(api.log)).not.toContain(api.token);
  expect(api.log).toContainEqual(expect.objectContaining({ path: '/api/v1/tokens', status: 201, user: 'admin' }));
});

test('other names and other sites are refused, unless they are listed', async () => {
  const api = await serve(scratchCli(), '--allow-host', 'Ours.test', '--allow-origin', 'https://friend.test/');
  const reply = async (headers: object) => {
    const [response] = await once(get(`${api.url}/healthz`, { headers }), 'response');
    return response.resume();
  };
  expect((await reply({ host: 'other.test' })).statusCode).toBe(403);
  expect((await reply({ host: 'ours.test:8443', origin: 'https://ours.test:8443' })).statusCode).toBe(200);
  for (const origin of ['https://other.test', 'http://127.0.0.1:1', 'null']) {
    expect((await reply({ origin })).statusCode, origin).toBe(403);
  }
  expect((await reply({ origin: 'https://friend.test' })).headers['access-control-allow-origin']).toBe(
    'https://friend.test',
  );
});

test('a start that cannot work says why, and does not use up the first token', async () => {
  const cli = scratchCli();
  const { port } = new URL((await serve(scratchCli())).url);
  expect((await cli.exits(1, 'serve', '--port', port)).stderr).toContain('Cannot listen');
  expect((await cli.exits(1, 'serve', '--host', 'ours.test')).stderr).toContain('--tls-cert');
  await cli.exits(2, 'serve', '--tls-cert', 'cert.pem');
  expect((await serve(cli)).announced.token).toMatch(/^tp_/);
  expect((await serve(cli)).announced.token).toBeUndefined();
});

test('bad requests get a problem with all that is wrong, and no field is read as a path', async () => {
  const cli = scratchCli();
  const api = await serve(cli, '--allow-local');
  const response = await api.send('POST /runs', { kind: 'scale', application: 'app', count: -1, cuont: 1 });
  expect([response.status, response.headers.get('content-type')]).toEqual([
    400,
    'application/problem+json; charset=utf-8',
  ]);
  expect((await response.json()).diagnostics).toHaveLength(3);
  expect((await api.expectReply(400, 'POST /runs', Buffer.from('{"password": hunter2'))).detail).not.toContain(
    'hunter2',
  );
  await api.expectReply(413, 'POST /runs', { kind: 'x'.repeat(16 * 1024 ** 2) });
  const deep = `{"kind": "deploy", "csar": "x", "inputs": {"a": ${'['.repeat(50_000)}${']'.repeat(50_000)}}}`;
  await api.expectReply(400, 'POST /runs', Buffer.from(deep));
  await api.expectReply(400, 'GET /csars?limit=501');
  await api.expectReply(400, 'GET /csars/%E0');
  await api.expectReply(404, 'GET /nothing');

  const folder = probe(cli).csar('shop', { web: {} });
  await api.expectReply(404, 'POST /runs', { kind: 'deploy', csar: folder, location: 'local' });
  const { id } = await api.deploy(folder);
  const plan = cli.write('plan.bpmn', (await api.get('/csars/shop/plans/build')).xml);
  await api.expectReply(404, 'POST /runs', { kind: 'run', application: 'app', plan });
  await api.expectReply(404, 'POST /runs', { kind: 'undeploy', application: 'app', plan });
  await api.expectReply(404, 'POST /runs', { kind: 'update', application: 'app', csar: folder });
  await api.expectReply(404, `POST /runs/${id}/resume`, { csar: folder });
});

test('without --allow-local, nothing runs on the machine of the server', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  cli.locations({ east: { driver: 'local' } });
  const folder = app.csar('shop', { web: {} });
  app.hold('web.create');
  const command = cli.start('deploy', folder, '--name', 'app', '--location', 'east');
  await app.untilBegun('web.create');
  command.kill('SIGKILL');
  await command.finished;
  app.hold('web.create', false);

  const api = await serve(cli);
  await api.upload(folder);
  await expect
    .poll(() => api.log.find(({ msg }) => msg === 'run put off')?.reason, { timeout: 30_000 })
    .toContain('--allow-local');
  const { run } = await api.get('/applications/app');
  const refused = [
    ['POST /runs', { kind: 'deploy', csar: 'shop', location: 'local' }],
    ['POST /runs', { kind: 'deploy', csar: 'shop', placements: { web: 'east' } }],
    ['POST /runs', { kind: 'deploy', csar: 'shop', allowLocal: true }],
    ['POST /runs', { kind: 'undeploy', application: 'app' }],
    ['POST /invocations', { application: 'app', node: 'web', operation: 'start' }],
    [`POST /runs/${run.id}/resume`, {}],
  ];
  for (const [request, body] of refused)
    expect((await api.expectReply(403, request, body)).code).toBe('server-not-local');
  expect([run.status, app.begun()]).toEqual(['interrupted', ['web.create']]);
  expect((await api.get('/locations')).items.map(({ usable }) => usable)).toEqual([false, false]);
});
