import { expect, test } from 'vitest';
import { buildPlan } from '../../src/bpmn/builder/build-plan.js';
import { scratchCli } from '../support/cli.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';
import { sentEvents, serve } from '../support/server.js';

const DEPLOY = { kind: 'deploy', csar: 'shop', name: 'app', location: 'local' };
const operations = [...UP, ...DOWN, 'work'];

async function served(script = '') {
  const cli = scratchCli();
  const app = probe(cli);
  const api = await serve(cli, '--allow-local');
  await api.upload(app.csar('shop', { db: { operations }, web: { operations, needs: ['db'] } }, { script }));
  return { cli, app, api };
}

test('a run is accepted at once, and shows its elements, plan and invocations', async () => {
  const { app, api } = await served('echo "hello from $STEP"');
  const preview = await api.expectReply(200, 'POST /previews', DEPLOY);
  expect(preview.steps.map(({ label }) => label)).toContain('start web');
  expect(await api.get('/applications')).toEqual({ items: [] });

  app.hold('web.create');
  const response = await api.send('POST /runs', DEPLOY);
  const { id, startedBy } = await response.json();
  expect([response.status, response.headers.get('location'), startedBy]).toEqual([202, `/api/v1/runs/${id}`, 'admin']);
  await app.untilBegun('web.create');
  const { items: calls } = await api.get(`/runs/${id}/invocations`);
  const stateOf = async (label: string, operation: string) => {
    const { element } = calls.find((one) => one.label === label && one.operation === operation);
    return (await api.get(`/runs/${id}`)).elements.find((one) => one.element === element)?.state;
  };
  await expect.poll(() => stateOf('web', 'create')).toBe('active');
  expect(await stateOf('db', 'start')).toBe('done');
  expect(await api.expectReply(409, 'POST /runs', { kind: 'heal', application: 'app' })).toMatchObject({
    code: 'busy',
  });

  app.hold('web.create', false);
  expect((await api.atRest(id)).status).toBe('done');
  expect(await stateOf('web', 'create')).toBe('done');
  expect((await api.get(`/runs/${id}/plans`)).parts).toMatchObject([{ part: '', xml: preview.plan }]);
  const { items, next } = await api.get(`/runs/${id}/invocations?node=web&limit=2`);
  const { nodes, state } = await api.get('/applications/app');
  const machine = nodes.find(({ node }) => node === 'vm_web').id;
  expect(items).toMatchObject([{ operation: 'create', machine, seconds: expect.any(Number) }, { machine }]);
  expect([next, state]).toEqual([2, 'deployed']);
});

test('events go on after a reconnect, with nothing lost or repeated', async () => {
  const { app, api } = await served('echo "hello from $STEP"');
  app.hold('web.start');
  const { id } = await api.expectReply(202, 'POST /runs', DEPLOY);
  const seen = [];
  for await (const event of sentEvents(await api.send(`GET /runs/${id}/events`))) {
    seen.push(event);
    if (event.data.text?.includes('web.configure')) break;
  }
  const again = await api.send(`GET /runs/${id}/events`, undefined, { 'last-event-id': seen.at(-1).id });
  app.hold('web.start', false);
  for await (const event of sentEvents(again)) seen.push(event);

  expect(seen.pop()).toMatchObject({ event: 'end', data: { status: 'done', application: 'app' } });
  expect(seen.map((event) => Number(event.id))).toEqual(seen.map((_, index) => index + 1));
  expect(seen.filter(({ event }) => event === 'log')).toHaveLength(6);
  await api.run({ kind: 'undeploy', application: 'app' });
});

test('an Idempotency-Key starts one run, however often and closely it is sent', async () => {
  const { app, api } = await served();
  const key = { 'idempotency-key': 'first' };
  const replies = await Promise.all([1, 2, 3].map(() => api.expectReply(200, 'POST /runs?wait=50', DEPLOY, key)));
  expect(new Set(replies.map(({ id }) => id)).size).toBe(1);
  app.expectRan(stepsOf(['db', 'web'], UP));
  const other = await api.expectReply(422, 'POST /runs', { ...DEPLOY, name: 'other' }, key);
  expect(other.code).toBe('key-reused');
});

test('a run can be cancelled, resumed past a failure, and rolled back', async () => {
  const { app, api } = await served();
  app.hold('web.create');
  const { id } = await api.expectReply(202, 'POST /runs', DEPLOY);
  await app.untilBegun('web.create');
  expect((await api.expectReply(200, `POST /runs/${id}/cancel`)).status).toBe('cancelled');

  app.hold('web.create', false);
  app.fail('web.start');
  const failed = await api.expectReply(200, `POST /runs/${id}/resume?wait=50`);
  expect(failed).toMatchObject({ status: 'failed', failures: [{ message: expect.stringContaining('web.start') }] });
  expect((await api.get(`/runs/${id}`)).elements).toContainEqual({
    element: failed.failures[0].element,
    state: 'failed',
  });
  expect((await api.expectReply(200, `POST /runs/${id}/resume?wait=50`, { skip: true })).status).toBe('done');

  await api.run({ kind: 'scale', application: 'app', node: 'db', count: 2 });
  expect((await api.expectReply(409, `POST /runs/${id}/resume`)).code).toBe('earlier-run');
  await api.run({ kind: 'rollback', application: 'app' });
  expect((await api.get('/applications/app')).nodes).toHaveLength(4);
  const { items, next } = await api.get('/applications/app/runs?offset=1&limit=1');
  expect([items[0].title, next]).toEqual(['scale db 2', 2]);
});

test('saved plans run by name, call each other, and take approvals', async () => {
  const { app, api } = await served();
  await api.run(DEPLOY);
  app.clear();
  const inner = buildPlan({ name: 'inner' }, (plan) => plan.operation('db', 'work'));
  const outer = buildPlan({ name: 'outer' }, (plan) => plan.approval('Go?').call('inner').operation('web', 'work'));
  const early = await api.expectReply(200, 'PUT /csars/shop/plans/outer', { xml: outer });
  expect(early).toMatchObject({ valid: false, diagnostics: [{ code: 'unknown-plan', file: 'outer.bpmn' }] });
  expect((await api.expectReply(200, 'PUT /applications/app/plans/inner', { xml: inner })).valid).toBe(true);

  const { id, waits } = await api.run({ kind: 'run', application: 'app', plan: 'outer' }, 'waiting');
  expect(waits).toMatchObject([{ kind: 'approval', name: 'Go?' }]);
  await api.expectReply(409, `POST /runs/${id}/messages`, { message: 'nobody waits for this' });
  app.hold('db.work');
  expect((await api.expectReply(202, `POST /runs/${id}/approvals`, { task: 'Go?' })).status).toBe('running');
  app.hold('db.work', false);
  const { status, elements } = await api.atRest(id);
  expect([status, app.begun()]).toEqual(['done', ['db.work', 'web.work']]);
  expect(elements).toContainEqual(expect.objectContaining({ plan: 'inner', state: 'done' }));
  expect((await api.get(`/runs/${id}/plans`)).parts[0].called).toEqual([{ name: 'inner', xml: inner }]);
});

test('an edited preview runs, unless the application has changed since', async () => {
  const { app, api } = await served();
  await api.run(DEPLOY);
  const scale = { kind: 'scale', application: 'app', node: 'web', count: 2 };
  const stale = await api.expectReply(200, 'POST /previews', scale);
  await api.run({ kind: 'invoke', application: 'app', node: 'db', operation: 'work' });
  expect((await api.expectReply(409, 'POST /runs', { ...scale, ifRevision: stale.revision })).code).toBe('stale-plan');

  const { plan, revision } = await api.expectReply(200, 'POST /previews', scale);
  const xml = plan.replace(/(implementation="tosca:web[^/]*)\/[^"]*configure"/, '$1/Extra/work"');
  app.clear();
  await api.run({ ...scale, ifRevision: revision, plan: { xml } });
  expect(app.begun()).toEqual(['web.create', 'web.work', 'web.start']);
});

test('an update takes the newest CSAR of a name', async () => {
  const { app, api } = await served();
  await api.run(DEPLOY);
  await api.upload(app.csar('shop', { db: { operations }, web: { operations, needs: ['db'] }, cache: {} }));
  app.clear();
  await api.run({ kind: 'update', application: 'app', csar: 'shop' });
  expect(app.begun()).toEqual(stepsOf(['cache'], UP));
});
