import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Cli } from '../support/cli.js';
import { freePort } from '../support/sshd.js';
import { daemonsIn, exampleCli, expectDashboard, expectEnded, expectRemoves, inPackage, post } from './examples.js';

const BACKUP = inPackage('plans/softcare/backup.bpmn');
const ROLLING_RESTART = inPackage('plans/softcare/rolling-restart.bpmn');

async function deployed(...options: string[]) {
  const cli = exampleCli();
  const csar = inPackage('csars/softcare');
  const { outputs } = await cli.json('deploy', csar, '--name', 'app', '--location', 'local', ...options);
  return { cli, url: outputs.url as string };
}

async function urlOf(cli: Cli, name: string): Promise<string> {
  const { nodes } = await cli.json('status', 'app');
  return nodes.find(({ node }) => node === name).attributes.url;
}

async function crash(cli: Cli, instance: string) {
  const pid = daemonsIn(cli.home)[instance];
  process.kill(pid, 'SIGKILL');
  await expectEnded(pid);
}

/** The forum instances that serve the next few pages. */
async function forumsInRotation(url: string) {
  const forums = new Set<string | undefined>();
  for (let count = 0; count < 4; count++) forums.add(/Forum<.*From (\S+)</s.exec(await expectDashboard(url))?.[1]);
  return forums;
}

test('the dashboard shows what the databases hold, and undeploy leaves no process', async () => {
  const port = await freePort();
  const { cli, url } = await deployed('--input', 'title=Care & <home>', '--input', `dashboard_port=${port}`);
  expect(url).toBe(`http://127.0.0.1:${port}`);
  const records = { multimedia_db: { title: 'Tai chi', seconds: 180 }, softcare_db: { time: '06:00', task: 'Wake' } };
  for (const [node, record] of Object.entries(records)) {
    await fetch(await urlOf(cli, node), { method: 'POST', body: JSON.stringify(record) });
  }
  expect(await post(url, '<b>Grüße</b>')).toBe(303);
  expect(await post(url, ' ')).toBe(400);

  const page = await expectDashboard(url);
  expect(page).toContain('<h1>Care &#38; &#60;home&#62;</h1>');
  expect(page).toContain('Tai chi<small>3 min');
  expect(page).toContain('<ul><li>Wake<small>06:00');
  expect(page).toContain('&#60;b&#62;Grüße');
  await expectRemoves(cli.home, 7, () => cli.run('undeploy', 'app', '--yes'));
});

test('an acknowledged post survives a crash of its database, which check notices and heal repairs', async () => {
  const { cli, url } = await deployed();
  const database = await urlOf(cli, 'forum_db');
  expect(await post(url, 'before the crash')).toBe(303);
  await crash(cli, 'forum_db_0');

  expect(await post(url, 'during the outage')).toBe(502);
  await cli.exits(1, 'invoke', 'app', 'forum_db', 'check');
  const { forum_db_0: _crashed, ...others } = daemonsIn(cli.home);
  await cli.run('heal', 'app', '--yes');

  expect(daemonsIn(cli.home)).toMatchObject(others);
  expect(await urlOf(cli, 'forum_db')).toBe(database);
  expect(await expectDashboard(url)).toContain('before the crash');
});

test('stop lets a request in flight finish, and may be repeated', async () => {
  const { cli } = await deployed();
  const forum = await urlOf(cli, 'forum');
  const slow = request(forum, { method: 'POST', headers: { expect: '100-continue' } });
  await once(slow, 'continue');

  const stopping = cli.run('invoke', 'app', 'forum', 'stop');
  await expect.poll(() => fetch(forum).catch(() => 'refused'), { timeout: 30_000 }).toBe('refused');
  const [response] = await once(slow.end('text=last words'), 'response');
  expect(response.statusCode).toBe(201);
  await stopping;
  await cli.run('invoke', 'app', 'forum', 'stop');
});

test("the forum's folder runs alone, as on a platform", async () => {
  const { cli, url } = await deployed();
  const cwd = join(cli.folder, 'pushed');
  cpSync(inPackage('csars/softcare/services/forum'), cwd, { recursive: true });
  const PORT = String(await freePort());
  const env = { ...process.env, PORT, TARGET_URL: await urlOf(cli, 'forum_db') };
  const app = spawn('npm', ['start'], { cwd, env, stdio: 'ignore', detached: true });
  onTestFinished(() => void process.kill(-app.pid!, 'SIGKILL'));

  await expect.poll(() => post(`http://127.0.0.1:${PORT}`, 'from a platform'), { timeout: 30_000 }).toBe(201);
  expect(await expectDashboard(url)).toContain('from a platform');
});

test('the backup plan saves every database, and restore brings that state back', async () => {
  const { cli, url } = await deployed();
  const databases = ['forum_db', 'multimedia_db', 'softcare_db'];
  const urls = await Promise.all(databases.map((node) => urlOf(cli, node)));
  const contents = () => Promise.all(urls.map(async (one) => (await fetch(one)).json()));
  await post(url, 'worth keeping');
  const saved = await contents();

  await cli.run('run', 'app', BACKUP);
  for (const one of urls) await fetch(one, { method: 'POST', body: '{}' });
  expect(await contents()).not.toEqual(saved);
  for (const node of databases) await cli.run('invoke', 'app', node, 'restore', '--yes');

  expect(await contents()).toEqual(saved);
  expect(await expectDashboard(url)).toContain('worth keeping');
});

test('the rolling restart waits for approval, then restarts each forum without failing a request', async () => {
  const { cli, url } = await deployed();
  await cli.run('scale', 'app', 'vm_forum', 2, '--yes');
  const before = daemonsIn(cli.home);

  await cli.exits(3, 'run', 'app', ROLLING_RESTART);
  await cli.run('approve', 'app', '--reject');
  await cli.exits(3, 'run', 'app', ROLLING_RESTART);
  expect(daemonsIn(cli.home)).toEqual(before);

  const approval = cli.start('approve', 'app');
  const posts: string[] = [];
  while (approval.exitCode === null) {
    const text = `post ${posts.length}.`;
    expect(await post(url, text)).toBe(303);
    posts.push(text);
    await expectDashboard(url);
  }
  expect(await approval.finished).toMatchObject({ status: 0 });

  const after = daemonsIn(cli.home);
  expect(
    Object.keys(before)
      .filter((id) => after[id] !== before[id])
      .toSorted(),
  ).toEqual(['forum_0', 'forum_1']);
  expect((await expectDashboard(url)).match(/post \d+\./g)).toEqual(posts.toReversed());
  expect((await forumsInRotation(url)).size).toBe(2);
});

test('the rolling restart undoes its round when a test fails, and leaves the other instance alone', async () => {
  const { cli, url } = await deployed();
  await cli.run('scale', 'app', 'vm_forum', 2, '--yes');
  const before = daemonsIn(cli.home);
  await crash(cli, 'forum_db_0');

  await cli.exits(3, 'run', 'app', ROLLING_RESTART);
  const { stderr } = await cli.exits(1, 'approve', 'app');

  expect(stderr).toContain('restart-failed');
  expect(daemonsIn(cli.home).forum_0).not.toBe(before.forum_0);
  expect(daemonsIn(cli.home).forum_1).toBe(before.forum_1);
  await cli.run('invoke', 'app', 'forum_db', 'start');
  expect((await forumsInRotation(url)).size).toBe(2);
});
