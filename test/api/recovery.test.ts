import { expect, test } from 'vitest';
import { definitions, element, end, path, process as drawn, start, timer } from '../engine/drawing.js';
import { scratchCli } from '../support/cli.js';
import { probe, stepsOf, UP } from '../support/probe.js';
import { serve } from '../support/server.js';

const deployOf = (name: string) => ({ kind: 'deploy', csar: 'shop', name, location: 'local' });

/** A server whose run `first` is held in the middle of a script. */
async function underWay(...options: (string | number)[]) {
  const cli = scratchCli();
  const app = probe(cli);
  const api = await serve(cli, '--allow-local', ...options);
  await api.upload(app.csar('shop', { web: {} }));
  app.hold('web.configure');
  const first = await api.expectReply(202, 'POST /runs', deployOf('first'), { 'idempotency-key': 'one' });
  await app.untilBegun('web.configure');
  return { cli, app, api, first };
}

test('after kill -9, a restart finishes the running and the queued, and remembers their keys', async () => {
  const { cli, app, api, first } = await underWay('--max-runs', 1, '--max-queued', 2);
  const second = await api.expectReply(202, 'POST /runs', deployOf('second'), { 'idempotency-key': 'two' });
  const third = await api.expectReply(202, 'POST /runs', deployOf('third'));
  expect([second.status, (await api.get('/applications/second')).state]).toEqual(['queued', 'queued']);
  const full = await api.send('POST /runs', deployOf('fourth'));
  expect([full.status, full.headers.get('retry-after')]).toEqual([429, '1']);
  const metrics = await fetch(`${api.url}/metrics`, { headers: { authorization: `Bearer ${api.token}` } });
  expect(await metrics.text()).toContain('topoplan_runs_open{state="queued"} 2');
  expect((await api.expectReply(200, `POST /runs/${third.id}/cancel`)).status).toBe('cancelled');
  expect(app.begun()).toEqual(['web.create', 'web.configure']);

  api.child.kill('SIGKILL');
  await api.child.finished;
  app.hold('web.configure', false);
  const barred = await serve(cli);
  const putOff = () => new Set(barred.log.filter(({ msg }) => msg === 'run put off').map(({ run }) => run));
  await expect.poll(putOff, { timeout: 30_000 }).toEqual(new Set([first.id, second.id]));
  barred.child.kill('SIGTERM');
  await barred.child.finished;
  const again = await serve(cli, '--allow-local');
  const repeated = await again.expectReply(200, 'POST /runs?wait=50', deployOf('second'), { 'idempotency-key': 'two' });
  expect(repeated).toMatchObject({ id: second.id, status: 'done' });
  expect((await again.atRest(first.id)).status).toBe('done');
  expect((await again.get(`/runs/${third.id}`)).status).toBe('cancelled');
  app.expectRan(stepsOf(['web', 'web'], UP));
});

test('SIGTERM ends streams and waits, and leaves the script running', async () => {
  const { cli, app, api, first } = await underWay();
  const stream = await api.send(`GET /runs/${first.id}/events`);
  expect((await fetch(`${api.url}/readyz`)).status).toBe(200);
  api.child.kill('SIGTERM');
  expect(await stream.text()).not.toContain('event: end');
  expect((await api.child.finished).status).toBe(0);
  expect((await cli.json('status', 'first')).state).toBe('interrupted');

  app.hold('web.configure', false);
  await expect
    .poll(app.events, { timeout: 30_000 })
    .toContainEqual(expect.objectContaining({ phase: 'end', step: 'web.configure' }));
  expect((await (await serve(cli, '--allow-local')).atRest(first.id)).status).toBe('done');
  app.expectRan(stepsOf(['web'], UP));
});

test('the runs of a worker that dies go on in another, and the queue moves on', async () => {
  const { app, api, first } = await underWay('--max-runs', 1);
  const second = await api.expectReply(202, 'POST /runs', deployOf('second'));
  for (const { worker } of api.log.filter(({ msg }) => msg === 'worker started')) process.kill(worker, 'SIGKILL');
  app.hold('web.configure', false);
  for (const { id } of [first, second]) expect((await api.atRest(id)).status).toBe('done');
  app.expectRan(stepsOf(['web', 'web'], UP));
});

test('a timer fires when it is due, in a run that the command line left waiting', async () => {
  const cli = scratchCli();
  const app = probe(cli);
  const api = await serve(cli, '--allow-local');
  await api.deploy(app.csar('shop', { web: {} }));
  // With an approval open beside it, even a near timer leaves the run to wait without a process.
  const xml = definitions(
    drawn(
      'plan',
      start(),
      element('userTask', 'ask', { name: 'Go?' }),
      element('boundaryEvent', 'late', { attachedToRef: 'ask' }, timer('PT2S')),
      element('task', 'stop', { name: 'web.stop' }),
      end(),
      end('gaveUp'),
      path('start', 'ask', 'end'),
      path('late', 'stop', 'gaveUp'),
    ),
  );
  await cli.exits(3, 'run', 'app', cli.write('late.bpmn', xml));
  await expect.poll(async () => (await api.get('/applications/app')).run.status, { timeout: 30_000 }).toBe('done');
  expect(app.begun().at(-1)).toBe('web.stop');
});
