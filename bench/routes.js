// Every REST route, SOAP, OpenTOSCA's routes and the library's reading calls, at a usual size and at ten times that.
import { randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as library from '../dist/index.js';
import { Trace, writeCsar } from './support/applications.js';
import { atBothScales, zipOf } from './support/estate.js';
import { median, write } from './support/measure.js';
import { demand } from './support/server.js';

const SHAPES = ['wide', 'chain', 'dense', 'copies'];
const ARTIFACT_MB = 20;
const MOST_ROUNDS = 3;
const ENOUGH_MS = 100;

/**
 * `repeat` takes the median of a few rounds after a first, which may start a worker or fill a cache.
 * `once` is for what changes something, and for such a first time. Both give the result.
 */
function stopwatch(note, title) {
  const time = (rounds) => async (row, work) => {
    const times = [];
    let result = rounds > 1 && (await work());
    do {
      const began = performance.now();
      result = await work();
      times.push(performance.now() - began);
    } while (times.length < rounds && times.reduce((sum, one) => sum + one) < ENOUGH_MS);
    note(title, row, median(times));
    return result;
  };
  return { once: time(1), repeat: time(MOST_ROUNDS) };
}

/** Reads the reply to its end. A stream or a file is only counted. */
async function exchange(url, { body, ...options } = {}) {
  const sent = body === undefined || Buffer.isBuffer(body) || typeof body === 'string' ? body : JSON.stringify(body);
  const response = await fetch(url, { ...options, body: sent });
  if (!response.ok) throw new Error(`${url}: ${response.status} ${(await response.text()).slice(0, 500)}`);
  const type = response.headers.get('content-type') ?? '';
  if (type.includes('json')) return response.json();
  if (/plain|xml/.test(type)) return response.text();
  let bytes = 0;
  for await (const piece of response.body ?? []) bytes += piece.length;
  return bytes;
}

/** A client that tells which of the OpenAPI document's routes it has not timed. */
async function restClient({ server, note }) {
  const { paths } = await server.call('openapi.json');
  const untimed = new Set(
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((one) => `${one.toUpperCase()} ${path.replace('/api/v1', '')}`),
    ),
  );
  const headers = { authorization: `Bearer ${server.token}` };
  const { once, repeat } = stopwatch(note, 'REST');
  const timing = (time) => (request, body, remark) => {
    const [method, path] = request.split(' ');
    for (const route of untimed)
      if (new RegExp(`^${route.replaceAll(/\{\w+\}/g, '[^/]+')}$`).test(request.split('?')[0])) untimed.delete(route);
    const row = request.replace(/\?(wait|name)=.*/, '').replace(/[0-9a-f]{16}/, 'ID') + (remark ? ` (${remark})` : '');
    return time(row, () => exchange(`${server.url}/api/v1${path}`, { method, headers, body }));
  };
  return { read: timing(repeat), once: timing(once), untimed };
}

async function reading({ read, once }, { runs }) {
  await read('GET /applications/veteran');
  for (const path of ['applications/wide', 'csars/chain/topology'])
    await once(`GET /${path}`, undefined, 'the first time');
  for (const path of ['me', 'tokens', 'locations', 'examples', 'csars?limit=500', 'csars/wide'])
    await read(`GET /${path}`);
  for (const path of [
    '?limit=10',
    '?limit=500',
    '/wide/outputs',
    '/veteran/runs?limit=10',
    '/veteran/runs?limit=500',
    '/veteran/runs/last',
  ])
    await read(`GET /applications${path}`);
  for (const shape of SHAPES) await read(`GET /applications/${shape}`);
  for (const path of ['', '/plans', '/invocations?limit=100', '/invocations?node=n0', '/events'])
    await read(`GET /runs/${runs.wide}${path}`, undefined, 'wide');
  for (const path of ['', '/events']) await read(`GET /runs/${runs.chatty}${path}`, undefined, 'chatty');
}

async function plans({ read, once }) {
  const built = {};
  for (const shape of SHAPES) built[shape] = { xml: (await read(`GET /csars/${shape}/plans/build`)).xml };
  for (const subject of ['/csars/wide', '/applications/wide']) {
    await read(`GET ${subject}/topology`);
    await read(`GET ${subject}/plans`);
    await read(`POST ${subject}/plan-checks`, built.wide);
    await once(`PUT ${subject}/plans/drawn`, built.wide);
    await once(`DELETE ${subject}/plans/drawn`);
  }
  await read('GET /applications/wide/plans/termination');
  await read('POST /csars/chain/plan-checks', built.chain);
  await read('POST /plan-metrics', built.wide);
  for (const shape of ['wide', 'chain'])
    await read('POST /plan-comparisons', { plans: [built[shape], built[shape]] }, shape);
}

async function catalogue({ once }, { folder, scale }) {
  const heavy = writeCsar(join(folder, 'heavy'), new Trace(folder), [{ name: 'n0', host: 'vm' }]);
  writeFileSync(join(heavy, 'artifact.bin'), randomBytes(ARTIFACT_MB * scale * 2 ** 20));
  await once('POST /csars?name=heavy.csar', await zipOf(heavy), `a ${ARTIFACT_MB} MB artifact`);
  await once('GET /csars/heavy/archive');
  await once('DELETE /csars/heavy');
  for (const shape of ['wide', 'dense'])
    await once(`POST /csars?name=${shape}2.csar`, await zipOf(join(folder, shape)), shape);
  await once('POST /examples/softcare');
  await once('POST /locations/local/check');
  await once('POST /tokens', { name: 'guest', role: 'viewer' });
  await once('DELETE /tokens/guest');
}

const waitingFor = (
  element,
) => `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" targetNamespace="bench">
  <message id="message" name="go"/><process id="plan"><startEvent id="start"/>${element}<endEvent id="end"/>
  <sequenceFlow id="in" sourceRef="start" targetRef="wait"/><sequenceFlow id="out" sourceRef="wait" targetRef="end"/>
  </process></definitions>`;

async function changes({ read, once }, { server, gate }) {
  const expect = (status, run) => (demand(run.status === status, `A run is ${run.status}, not ${status}`), run);
  for (const shape of SHAPES)
    await read('POST /previews', { kind: 'undeploy', application: shape }, `undeploy ${shape}`);
  await read('POST /previews', { kind: 'deploy', csar: 'wide', name: 'next', location: 'local' }, 'deploy wide');
  expect(
    'done',
    await once('POST /runs?wait=200', { kind: 'scale', application: 'wide', node: 'n0', count: 2 }, 'scale wide'),
  );
  for (const application of ['veteran', 'wide']) {
    const call = { application, node: 'n0', operation: 'start' };
    const { id } = expect('done', await read('POST /invocations?wait=200', call, application));
    await read(`GET /invocations/${id}`, undefined, application);
  }

  const approval = '<userTask id="wait" name="Go?"/>';
  const answers = [
    { route: 'approvals?wait=200', element: approval, body: {} },
    { route: 'messages?wait=200', element: '<receiveTask id="wait" messageRef="message"/>', body: { message: 'go' } },
    { route: 'cancel', element: approval, status: 'cancelled' },
  ];
  for (const { route, element, body, status = 'done' } of answers) {
    const plan = { xml: waitingFor(element) };
    const { id } = expect('waiting', await server.call('runs?wait=200', { kind: 'run', application: 'dense', plan }));
    expect(status, await once(`POST /runs/${id}/${route}`, body, 'dense'));
  }
  rmSync(gate);
  const failed = await server.call('runs?wait=200', { kind: 'scale', application: 'veteran', node: 'n0', count: 2 });
  write(gate, '');
  expect('done', await once(`POST /runs/${expect('failed', failed).id}/resume?wait=200`, {}, 'veteran'));
}

async function soap({ server, note }) {
  const { once, repeat } = stopwatch(note, 'SOAP');
  const url = `${server.url}/api/v1/soap`;
  const namespace = /targetNamespace="(.*?)"/.exec(await repeat('WSDL', () => exchange(`${url}?wsdl`)))[1];
  const call = (time, name, fields) => {
    const message = `<${name} xmlns="${namespace}">${fields}</${name}>`;
    const body = `<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body>${message}</Body></Envelope>`;
    const headers = { authorization: `Bearer ${server.token}` };
    return time(`${name} (wide)`, () => exchange(url, { method: 'POST', headers, body }));
  };
  const operation = '<application>wide</application><node>n1</node><operation>start</operation>';
  await call(repeat, 'invokeOperation', operation);
  const [, id] = /<id>(\w+)/.exec(await call(once, 'invokeOperationAsync', operation));
  await server.finish([{ id }]);
  await call(repeat, 'getInvocation', `<id>${id}</id>`);
}

async function openTosca({ server, note }) {
  const { once, repeat } = stopwatch(note, "OpenTOSCA's routes");
  const shown = (url) =>
    url
      .slice(server.containerUrl.length)
      .replace(/^\/csars\/(\w+)\.csar\/servicetemplates\/\w+/, '$1:')
      .replaceAll(/\/([0-9a-f]{16}|\d{6,})\b/g, '/ID');
  const get = (url) => repeat(`GET ${shown(url)}`, () => exchange(url));
  const getAll = async (url, ...paths) => {
    for (const path of paths) await get(url + path);
  };
  const lastOf = (list) => list.at(-1)._links.self.href;
  const template = (name) => `${server.containerUrl}/csars/${name}.csar/servicetemplates/${name}`;
  await getAll(
    `${server.containerUrl}/csars`,
    '',
    '/wide.csar',
    '/wide.csar/content',
    '/wide.csar/content/service.yaml',
  );
  await getAll(
    template('wide'),
    '',
    '/buildplans',
    '/boundarydefinitions/interfaces',
    '/nodetemplates',
    '/nodetemplates/n0',
  );
  for (const name of ['wide', 'crowd']) {
    const instance = lastOf((await get(`${template(name)}/instances`)).service_template_instances);
    await getAll(instance, '/state', '/properties', '/managementplans');
    const run = lastOf((await get(`${template(name)}/buildplans/${name}_buildPlan/instances`)).plan_instances);
    await getAll(run, '/state', '/logs');
    await getAll(
      lastOf((await get(`${template(name)}/nodetemplates/n0/instances`)).node_template_instances),
      '/properties',
    );
  }
  const start = `${template('crowd')}/buildplans/crowd_buildPlan/instances`;
  await server.finish([
    { id: await once(`POST ${shown(start)}`, () => exchange(start, { method: 'POST', body: [] })) },
  ]);
  await once('DELETE /csars/other0.csar', () =>
    exchange(`${server.containerUrl}/csars/other0.csar`, { method: 'DELETE' }),
  );
}

async function libraryCalls({ platform, folder, runs, note }) {
  const { repeat } = stopwatch(note, 'Library');
  const drain = async (events) => {
    for await (const _ of events);
  };
  await repeat('list', () => library.list(platform));
  await repeat('history (veteran)', () => library.history(platform, 'veteran'));
  for (const name of ['status', 'outputs']) await repeat(`${name} (wide)`, () => library[name](platform, 'wide'));
  await repeat('invocations (wide)', () => library.invocations(platform, { id: runs.wide }));
  await repeat('events (chatty)', () => drain(library.events(platform, { id: runs.chatty })));
  await repeat('validate (dense)', () => library.validate(join(folder, 'dense')));
  const { topology } = await repeat('readTopology (dense)', () => library.readTopology(join(folder, 'dense')));
  await repeat('generatePlan (dense)', () => library.generatePlan(topology));
  await repeat('update, not started (wide)', () =>
    library.update(platform, { application: 'wide', csar: join(folder, 'wide') }),
  );
}

await atBothScales(async (estate) => {
  const rest = await restClient(estate);
  for (const group of [reading, plans, catalogue, changes]) await group(rest, estate);
  demand(rest.untimed.size === 0, `These routes were not timed: ${[...rest.untimed].join(', ')}`);
  for (const group of [soap, openTosca, libraryCalls]) await group(estate);
});
