import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { definitions, element, end, path, process as drawn, start, timer } from '../engine/drawing.js';
import { jobFolders } from '../recovery/rig.js';
import { scratchCli } from '../support/cli.js';
import { cluster } from '../support/cluster.js';
import { type Postgres, startPostgres } from '../support/postgres.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';
import { sentEvents } from '../support/server.js';

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

const PATIENTLY = { timeout: 120_000, interval: 100 };
const deployOf = (name: string) => ({ kind: 'deploy', csar: 'shop', name, location: 'lab' });

/** Stops `web` if nobody has approved within that time. */
const unlessApproved = (time: string) =>
  definitions(
    drawn(
      'plan',
      start(),
      element('userTask', 'ask', { name: 'Go?' }),
      element('boundaryEvent', 'late', { attachedToRef: 'ask' }, timer(time)),
      element('task', 'stop', { name: 'web.stop' }),
      end(),
      end('gaveUp'),
      path('start', 'ask', 'end'),
      path('late', 'stop', 'gaveUp'),
    ),
  );

it('finishes 100 runs, each script once, while servers are killed and frozen and the database crashes', async () => {
  const { pool, env, member, server } = await cluster(postgres, 100);
  const query = (text: string) => postgres.query(env.TOPOPLAN_DATABASE_URL, text);
  const count = async (status: string) =>
    (await query(`select count(*)::int from topoplan.runs where status = '${status}'`))[0].count;
  const cli = member();
  const app = probe(cli);
  const script = 'echo "${SSH_CONNECTION#* * } $STEP" >> "$TRACE.hosts"';
  const limit = ['--max-runs', 4];
  const servers = [await server(...limit), ...(await Promise.all([server(...limit), server(...limit)]))];
  await servers[0].upload(app.csar('shop', { web: { pause: 0.3 } }, { script }));
  // Each fault below then finds every server in the middle of its runs.
  app.hold('web.start');
  for (let index = 0; index < 100; index += 5) {
    const five = [0, 1, 2, 3, 4].map((offset) => index + offset);
    await Promise.all(five.map((n) => servers[n % 3].expectReply(202, 'POST /runs', deployOf(`app${n}`))));
  }
  app.hold('web.start', false);
  const untilDone = (runs: number) => expect.poll(() => count('done'), PATIENTLY).toBeGreaterThanOrEqual(runs);

  await untilDone(10);
  servers[0].kill();
  servers[0] = await server(...limit);
  await untilDone(20);
  servers[1].freeze();
  await untilDone(30);
  await postgres.crash();
  expect((await fetch(`${servers[2].url}/readyz`)).status).toBe(503);
  expect((await servers[2].send('GET /applications')).status).toBe(503);
  await sleep(3000);
  await postgres.start();
  await untilDone(50);
  servers[2].kill();
  servers[2] = await server(...limit);
  await untilDone(70);
  servers[1].freeze(false);
  await untilDone(100);

  app.expectRan(
    stepsOf(
      Array.from({ length: 100 }, () => 'web'),
      UP,
    ),
  );
  const ended = readFileSync(join(cli.folder, 'trace.hosts'), 'utf8').split('\n');
  for (const host of pool.location.hosts.map((address) => address.replace(':', ' '))) {
    expect(ended.filter((line) => line.startsWith(`${host} `))).toEqual(UP.map((step) => `${host} web.${step}`));
  }
  const [{ taken }] = await query(
    "select count(*)::int as taken from topoplan.leases join topoplan.known_hosts k on k.host = '[' || replace(leases.host, ':', ']:')",
  );
  expect(taken).toBe(100);
  await expect.poll(() => query('select key from topoplan_jobs.jobs where key is not null'), PATIENTLY).toEqual([]);
  for (const { url } of servers) expect((await fetch(`${url}/readyz`)).status).toBe(200);
  expect(pool.servers.flatMap(({ home }) => jobFolders(home))).toEqual([]);
});

it('takes over from a dead and a frozen server within 15 s, with no place free, and the frozen one does no more', async () => {
  const { env, member, server } = await cluster(postgres, 3);
  const app = probe(member());
  const servers = [await server('--max-runs', 1), await server('--max-runs', 1), await server('--max-runs', 1)];
  const [dead, frozen, heir] = servers;
  await dead.upload(app.csar('shop', { web: {} }));
  app.hold('web.configure');
  const runs = [];
  for (const [n, one] of servers.entries()) runs.push(await one.expectReply(202, 'POST /runs', deployOf(`app${n}`)));
  await expect.poll(() => app.begun().length, PATIENTLY).toBe(6);
  const stream = await heir.send(`GET /runs/${runs[1].id}/events`);

  dead.kill();
  frozen.freeze();
  const lostAt = Date.now();
  await expect.poll(() => heir.logged('taking up a run').length, PATIENTLY).toBe(2);
  for (const { time } of heir.logged('taking up a run')) expect(Date.parse(time) - lostAt).toBeLessThan(15_000);
  app.hold('web.configure', false);
  for (const { id } of runs) expect((await heir.atRest(id)).status).toBe('done');
  const events = [];
  for await (const { event, data } of sentEvents(stream)) if (event !== 'end') events.push(data);
  expect(events.map(({ position }) => position)).toEqual(events.map((_, index) => index + 1));
  expect(events.at(-1)).toMatchObject({ type: 'run', status: 'done' });

  const stored = () => postgres.query(env.TOPOPLAN_DATABASE_URL, 'select * from topoplan.applications order by id');
  const before = await stored();
  frozen.freeze(false);
  await expect
    .poll(() => frozen.logged('run put off'), PATIENTLY)
    .toMatchObject([{ reason: expect.stringContaining('taken this run over') }]);
  expect(await stored()).toEqual(before);
  app.expectRan(stepsOf(['web', 'web', 'web'], UP));
});

it('lets any server or command steer any run, and fires the timers of a server that is gone', async () => {
  const { env, member, server } = await cluster(postgres, 1);
  const cli = member();
  const app = probe(cli);
  const [first, second] = [await server('--allow-local'), await server()];
  const csar = app.csar('shop', { web: {} });
  await second.upload(csar);
  const local = await first.expectReply(422, 'POST /runs', { ...deployOf('app'), location: 'local' });
  expect(local.code).toBe('local-in-cluster');
  expect((await cli.exits(1, 'deploy', csar, '--location', 'local')).stderr).toContain('other servers of a cluster');
  expect((await cli.json('locations', 'list')).map(({ name }) => name)).toEqual(['lab']);
  const stranger = member();
  stranger.env.TOPOPLAN_KEY = randomBytes(32).toString('base64');
  expect((await stranger.exits(1, 'serve', '--port', 0)).stderr).toContain('need the same one');

  app.hold('web.configure');
  const key = { 'idempotency-key': 'one' };
  const [{ id }, twin] = await Promise.all(
    [first, second].map((one) => one.expectReply(202, 'POST /runs', deployOf('app'), key)),
  );
  expect(twin.id).toBe(id);
  await app.untilBegun('web.configure');
  expect(await cli.json('cancel', 'app')).toMatchObject({ status: 'cancelled' });
  app.hold('web.configure', false);
  await second.expectReply(200, `POST /runs/${id}/resume?wait=50`, {});

  const plan = (time: string) => ({
    kind: 'run',
    application: 'app',
    plan: { file: 'ask.bpmn', xml: unlessApproved(time) },
  });
  const asked = await first.run(plan('PT1H'), 'waiting');
  expect(await second.expectReply(200, `POST /runs/${asked.id}/approvals?wait=50`, {})).toMatchObject({
    status: 'done',
  });
  const late = await first.run(plan('PT3S'), 'waiting');
  first.kill();
  await expect.poll(async () => (await second.get(`/runs/${late.id}`)).status, PATIENTLY).toBe('done');
  app.expectRan([...stepsOf(['web'], UP), 'web.configure', 'web.stop']);

  await postgres.query(env.TOPOPLAN_DATABASE_URL, "update topoplan.known_hosts set line = line || 'x'");
  const { stderr } = await cli.exits(1, 'invoke', 'app', 'web', 'start');
  await cli.run('locations', 'forget-key', /forget-key '(.*)'/.exec(stderr)[1]);
  await cli.run('invoke', 'app', 'web', 'start');
  expect(existsSync(join(cli.home, 'topoplan.db'))).toBe(false);
  second.child.kill('SIGTERM');
  expect((await second.child.finished).status).toBe(0);
});

it('moves an installation from SQLite to PostgreSQL and back, with a timer that is still to fire', async () => {
  const { pool, env, member, server } = await cluster(postgres, 1);
  const old = scratchCli();
  const app = probe(old);
  old.locations({ lab: pool.location });
  const csar = app.csar('shop', { web: {} });
  await old.run('deploy', csar, '--name', 'app', '--location', 'lab');
  await old.run('deploy', app.csar('other', { here: { operations: [] } }), '--name', 'here', '--location', 'local');
  const cli = member();
  const refused = await cli.exits(1, 'restore', (await old.json('backup', 'first')).file);
  expect(refused.stderr).toContain('these have some: here');

  await old.run('undeploy', 'here', '--yes');
  env.TOPOPLAN_TOKEN = (await old.json('token', 'create', 'ci')).secret;
  await old.exits(3, 'run', 'app', old.write('ask.bpmn', unlessApproved('PT3S')));
  await cli.run('restore', (await old.json('backup', 'second')).file);
  expect(await cli.json('status', 'app')).toEqual(await old.json('status', 'app'));
  const api = await server();
  await expect.poll(async () => (await api.get('/applications/app')).run.status, PATIENTLY).toBe('done');

  const back = scratchCli();
  const keyFile = back.write('key', env.TOPOPLAN_KEY);
  await back.run('restore', (await cli.json('backup', 'third')).file, '--key-file', keyFile);
  const [known, knownBefore] = [back, old].map(({ home }) => readFileSync(join(home, 'known_hosts'), 'utf8'));
  expect(known).toBe(knownBefore);
  expect(await back.json('logs', 'app')).toEqual(await cli.json('logs', 'app'));
  await back.run('undeploy', 'app', '--yes');
  app.expectRan(stepsOf(['web'], [...UP, ...DOWN]));
});
