import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { describe, expect, it } from 'vitest';
import type { InvocationRecord } from '../../service-tasks/run-context.js';
import { list } from '../../src/index.js';
import { loadInvocations } from '../../src/store/runs.js';
import { finishDespiteKills, randomMoment, seeded } from '../support/crashes.js';
import { eventually } from '../support/eventually.js';
import { DOWN, stepsOf, UP } from '../support/probe.js';
import { application, jobFolders, kill, refused, rig } from './rig.js';

describe('after kill -9', () => {
  it('runs each script exactly once, wherever a deploy or an undeploy is hit', async () => {
    const { cli, trace, platform, states } = await rig();
    const pause = 0.05;
    const csar = trace.csar('csar', {
      db: { pause },
      cache: { pause },
      web: { pause, needs: ['db', 'cache'], links: ['add_target', 'remove_target'] },
    });
    const moment = randomMoment(seeded(20_417), 150);
    const finish = (...command: string[]) => {
      let left = 4;
      return finishDespiteKills(cli, application, command, (progress) => (left-- > 0 ? moment(progress) : undefined));
    };
    const [nodes, links] = [
      ['db', 'cache', 'web'],
      ['web>db', 'web>cache'],
    ];

    expect(await finish('deploy', csar, '-n', application, '-l', 'local')).toBeGreaterThan(0);
    trace.expectRan([...stepsOf(nodes, UP), ...stepsOf(links, ['add_target'])]);
    trace.expectOrder('db.start', 'web.start');
    expect(new Set(Object.values(await states()))).toEqual(new Set(['started']));
    expect(jobFolders(cli.home)).toEqual([]);

    trace.clear();
    expect(await finish('undeploy', application, '--yes')).toBeGreaterThan(0);
    trace.expectRan([...stepsOf(nodes, DOWN), ...stepsOf(links, ['remove_target'])]);
    expect(await list(platform)).toEqual([]);
    expect(readdirSync(join(cli.home, 'hosts'))).toEqual([]);
    await cli.run('resume', application);
  }, 120_000);

  it('has done nothing if it died during its first commit', async () => {
    const { cli, trace, platform, startDeploy, deploy } = await rig();
    const csar = trace.csar('csar', { web: {} });
    const { db } = platform.store;
    const forever = 'with recursive n(i) as (select 1 union all select i from n) select count(*) from n';
    await sql.raw(`create trigger stall after insert on runs begin select (${forever}); end`).execute(db);
    const child = startDeploy(csar);
    await eventually(() => db.selectFrom('chunks').select('name').execute()).not.toEqual([]);
    await sleep(200);
    await kill(child);
    await sql`drop trigger stall`.execute(db);
    expect((await cli.exits(1, 'resume', application)).stderr).toContain('There is no application');
    expect((await deploy(csar)).status).toBe('done');
    trace.expectRan(stepsOf(['web'], UP));
  });

  it('picks up the outputs of a script in flight, and removes the folders that the crash left', async () => {
    const { cli, trace, startDeploy, resume, status, invocations } = await rig();
    const csar = trace.csar(
      'csar',
      { web: {} },
      { script: '[ $STEP != web.start ] || echo count=7 >>"$TOPOPLAN_OUTPUTS"' },
    );
    trace.hold('web.start');
    const child = startDeploy(csar);
    await trace.untilBegun('web.start');
    await kill(child);
    expect((await status()).state).toBe('interrupted');
    expect(jobFolders(cli.home).length).toBeGreaterThan(1);

    const resumed = resume();
    trace.hold('web.start', false);
    expect((await resumed).status).toBe('done');
    trace.expectRan(stepsOf(['web'], UP));
    expect((await status()).nodes.find(({ node }) => node === 'web')?.attributes.count).toBe(7);
    expect((await invocations()).filter(({ label }) => label === 'web')).toHaveLength(3);
    expect(jobFolders(cli.home)).toEqual([]);
  });
});

describe('an unknown outcome', () => {
  /** Leaves `web.configure` as a restart of its host would. */
  async function afterRestart() {
    const all = await rig();
    const { cli, trace, startDeploy, invocations, status } = all;
    trace.hold('web.configure');
    const child = startDeploy(trace.csar('csar', { web: {} }));
    await trace.untilBegun('web.configure');
    await kill(child);
    const { number } = (await invocations()).at(-1)!;
    const folder = join(cli.home, jobFolders(cli.home).find((path) => path.endsWith(`-${number}`))!);
    process.kill(-Number(readFileSync(`${folder}.claim`, 'utf8')), 'SIGKILL');
    trace.hold('web.configure', false);
    return { ...all, folder, run: (await status()).run.id };
  }

  it('is said to be so, is never guessed, and is run again on request', async () => {
    const { cli, trace, resume } = await afterRestart();
    const { stderr } = await cli.exits(1, 'resume', application);
    expect(stderr).toMatch(/web\.configure has an unknown outcome[^]*--retry[^]*--skip/);
    await expect(resume()).rejects.toMatchObject(refused('outcome-unknown'));
    trace.expectRan(['web.create', 'web.configure']);
    expect((await resume({ retry: true })).status).toBe('done');
    trace.expectRan(['web.configure', ...stepsOf(['web'], UP)]);
  });

  it('follows when a power cut may have erased the claim, and can be skipped', async () => {
    const { trace, platform, resume, folder, run, states } = await afterRestart();
    for (const path of [folder, `${folder}.claim`]) rmSync(path, { recursive: true });
    const { db, vault } = platform.store;
    const [record] = await loadInvocations<InvocationRecord>(platform.store, run, 'running');
    const [machine] = Object.keys(record.boots!);
    const earlier = vault.seal({ ...record, boots: { [machine]: 'an-earlier-boot' } });
    await db.updateTable('invocations').set({ record: earlier }).where('status', '=', 'running').execute();

    expect((await resume()).failures).toMatchObject([{ outcome: 'unknown' }]);
    expect((await resume({ skip: ['web.configure'] })).status).toBe('done');
    trace.expectRan(stepsOf(['web'], UP));
    await eventually(states).toMatchObject({ web: 'started' });
  });
});
