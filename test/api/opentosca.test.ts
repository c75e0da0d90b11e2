import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';
import { serve, zipOf } from '../support/server.js';

const TYPES = 'http://docs.oasis-open.org/tosca/ns/2011/12/PlanTypes';
const SLOWLY = { timeout: 30_000, interval: 200 };

const post = (url: string, body: unknown, headers = {}) =>
  fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });

async function read(url: string) {
  const response = await fetch(url);
  expect(response.status, url).toBe(200);
  return response.headers.get('content-type').includes('json') ? response.json() : response.text();
}

const follow = (resource, link: string) => read(resource._links[link].href);

/** Starts a plan as the clients do, and polls until it has finished. */
async function finished(plan, parameters: object[]) {
  const id = await (await post(plan._links.instances.href, parameters)).text();
  const instance = async () =>
    (await follow(plan, 'instances')).plan_instances.find((one) => one.correlation_id === id);
  await expect.poll(async () => (await instance())?.state, SLOWLY).toBe('FINISHED');
  return follow(await instance(), 'self');
}

test('a client uploads, builds, manages and terminates by following links', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  const api = await serve(cli, '--allow-local', '--opentosca-port', 0, '--opentosca-location', 'local');
  const topology = { inputs: { size: { type: 'integer' } }, outputs: { size: { value: { get_input: 'size' } } } };
  const form = new FormData();
  form.set('enrichment', 'false');
  const folder = app.csar('shop', { web: { operations: [...UP, ...DOWN, 'test'] } }, { topology });
  form.set('file', new Blob([await zipOf(folder)]), 'Shop_w1.csar');
  const uploaded = await fetch(`${api.announced.containerUrl}/csars`, { method: 'POST', body: form });
  expect(uploaded.status).toBe(201);
  const csar = await read(uploaded.headers.get('location'));
  expect(csar.id).toBe('Shop_w1.csar');
  expect(await follow(await follow(csar, 'content'), 'record.sh')).toContain('$TRACE');

  const template = await follow(csar, 'servicetemplate');
  const lifecycle = await read(
    `${template._links.self.href}/boundarydefinitions/interfaces/OpenTOSCA-Lifecycle-Interface`,
  );
  const [build] = (await follow(template, 'buildplans')).plans;
  expect(lifecycle.operations.initiate._embedded.plan).toEqual(build);
  expect(build).toMatchObject({
    plan_type: `${TYPES}/BuildPlan`,
    input_parameters: [{ name: 'size', required: 'YES' }],
  });
  const bookkeeping = [
    { name: 'CorrelationID', type: 'String', required: 'YES' },
    { name: 'csarEntrypoint', value: 'x' },
  ];
  const built = await finished(build, [...bookkeeping, { ...build.input_parameters[0], value: '3' }]);
  expect(built.outputs).toMatchObject([{ name: 'size', value: '3' }]);
  expect(built.logs.map(({ message }) => message)).toContain('web.start: done');

  const instance = await follow(built, 'service_template_instance');
  expect(instance).toMatchObject({ id: built.service_template_instance_id, state: 'CREATED' });
  expect((await follow(instance, 'build_plan_instance')).correlation_id).toBe(built.correlation_id);
  const web = (await follow(template, 'nodetemplates')).node_templates.find(({ id }) => id === 'web');
  const [node] = (await read(`${web._links.instances.href}?serviceInstanceId=${instance.id}`)).node_template_instances;
  expect([await follow(node, 'state'), (await follow(node, 'properties')).revision]).toEqual(['STARTED', '1']);
  expect((await read(`${web._links.instances.href}?state=DELETED`)).node_template_instances).toEqual([]);

  const remove = async (resource) => (await fetch(resource._links.self.href, { method: 'DELETE' })).status;
  expect([await remove(instance), await remove(csar)]).toEqual([409, 409]);
  const { plans } = await follow(instance, 'managementplans');
  await finished(
    plans.find(({ id }) => id === 'test'),
    bookkeeping,
  );
  await finished(
    plans.find(({ plan_type }) => plan_type === `${TYPES}/TerminationPlan`),
    bookkeeping,
  );
  expect(app.begun()).toEqual(stepsOf(['web'], [...UP, 'test', ...DOWN]));
  expect((await follow(template, 'instances')).service_template_instances).toMatchObject([{ state: 'DELETED' }]);
  expect([await remove(instance), await remove(csar), await remove(csar)]).toEqual([204, 204, 304]);
});

test('only listed sites may call, and only listed addresses are fetched', async () => {
  const cli = scratchCli();
  const zip = await zipOf(probe(cli).csar('shop', { web: {} }));
  const asked = [];
  const repository = createServer(({ url, headers }, response) => {
    asked.push([url, headers.authorization]);
    if (url.endsWith('moved')) response.writeHead(302, { location: '/private/shop' });
    response.end(url.endsWith('broken') ? 'no zip' : zip);
  });
  await once(repository.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => repository.close());
  const base = `http://127.0.0.1:${repository.address().port}`;
  const origin = 'http://localhost:4200';
  const api = await serve(
    cli,
    '--opentosca-port',
    0,
    '--opentosca-origin',
    origin,
    '--opentosca-upload-url',
    `${base}/winery`,
  );
  const upload = (path: string, headers?: object) =>
    post(`${api.announced.containerUrl}/csars`, { name: 'shop', url: base + path, enrich: false }, headers);

  for (const path of ['/private/shop', '/winery-other/shop', '/winery/../private/shop']) {
    expect((await upload(path)).status, path).toBe(403);
  }
  expect((await upload('/winery/shop', { origin: 'http://other.test' })).status).toBe(403);
  expect(asked).toEqual([]);
  expect([(await upload('/winery/moved')).status, (await upload('/winery/broken')).status]).toEqual([400, 409]);
  const accepted = await upload('/winery/shop?csar', { origin, authorization: 'Basic abc' });
  expect([accepted.status, accepted.headers.get('access-control-allow-origin')]).toEqual([201, origin]);
  expect(asked.slice(2)).toEqual([['/winery/shop?csar', 'Basic abc']]);
  expect((await fetch(`${api.url}/csars`)).status).toBe(404);
});
