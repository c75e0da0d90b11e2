import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { list, update } from '../../src/index.js';
import { approval, path } from '../engine/drawing.js';
import { DOWN, stepsOf, UP } from '../support/probe.js';
import { freePort } from '../support/sshd.js';
import { application, plan, refused, rig, step } from './rig.js';

const TIERS = { db: {}, web: { needs: ['db'] } };

describe('resume after a failure', () => {
  it('retries the failed operation only', async () => {
    const { trace, deploy, resume, states } = await rig();
    trace.fail('db.configure');
    const { failures } = await deploy(trace.csar('csar', TIERS));
    expect(failures).toMatchObject([{ message: expect.stringMatching(/status 3[^]*asked to fail/) }]);
    expect(await states()).toMatchObject({ db: 'error' });
    trace.fail('db.configure', false);
    expect((await resume()).status).toBe('done');
    trace.expectRan(['db.configure', ...stepsOf(['db', 'web'], UP)]);
    await expect(resume({ inputs: { port: 1 } })).rejects.toMatchObject(refused('nothing-to-resume'));
  });

  it('lists every failed instance, skips the named one, and retries the other', async () => {
    const { cli, trace, deploy, resume } = await rig();
    const script = `[ $STEP != web.work ] || [ -e "$TRACE.mended" ] || {
      until [ "$(grep -c 'begin web.work' "$TRACE")" = 2 ]; do sleep 0.02; done; exit 1; }`;
    await deploy(trace.csar('csar', { web: { operations: ['work'] } }, { script }));
    await cli.run('scale', application, 'vm_web', 2);
    const { stderr } = await cli.exits(1, 'invoke', application, 'web', 'work');
    expect(stderr.match(/error: web\[\d]\.work failed/g)).toHaveLength(2);
    await expect(resume({ skip: ['web[0].wrok'] })).rejects.toThrow('web[0].work');
    cli.write('trace.mended', '');
    await cli.run('resume', application, '--skip', 'web[0].work');
    trace.expectRan(['web.work', 'web.work', 'web.work']);
  });

  it('takes a corrected CSAR, also for taking down, and refuses one of another shape', async () => {
    const { trace, deploy, resume, undeploy } = await rig();
    await deploy(trace.csar('csar', TIERS, { script: 'case $STEP in db.start | db.stop) exit 1;; esac' }));
    await expect(resume({ csar: trace.csar('other', { db: {} }) })).rejects.toMatchObject(refused('other-shape'));
    expect((await resume({ csar: trace.csar('csar', TIERS) })).status).toBe('done');
    expect((await undeploy()).status).toBe('done');
    trace.expectRan(['db.start', ...stepsOf(['db', 'web'], [...UP, ...DOWN])]);
  });

  it("takes corrected inputs: the CSAR's, and the failed operation's own", async () => {
    const { cli, trace, deploy, resume, status } = await rig();
    const script = 'case $STEP in web.configure) [ "$port" = 81 ];; web.start) [ "$PAUSE" = 0.01 ];; esac';
    const csar = trace.csar(
      'csar',
      { web: {} },
      {
        script,
        topology: { inputs: { port: { type: 'integer' } }, outputs: { port: { value: { get_input: 'port' } } } },
      },
    );
    const service = JSON.parse(readFileSync(`${csar}/service.yaml`, 'utf8'));
    service.topology_template.node_templates.web.interfaces.Standard.inputs = { port: { get_input: 'port' } };
    cli.write('csar/service.yaml', service);
    await deploy(csar, { inputs: { port: 80 } });
    await expect(resume({ inputTexts: { prot: '81' } })).rejects.toMatchObject(refused('unknown-input'));
    await expect(resume({ inputTexts: { port: 'many' } })).rejects.toThrow('"port"');
    expect((await resume({ inputTexts: { port: '81' } })).failures[0].message).toContain('web.start');
    await cli.run('resume', application, '--input', 'PAUSE=0.01');
    trace.expectRan(['web.configure', 'web.start', ...stepsOf(['web'], UP)]);
    expect((await status()).outputs).toEqual({ port: 81 });
  });

  it('retries by itself with back-off, as often as declared', async () => {
    const { trace, deploy, invocations } = await rig();
    const policies = [
      { again: { type: 'topoplan.policies.Retry', properties: { retries: 2, delay: 0.1, backoff: 3 } } },
    ];
    const script = '[ $STEP != web.create ] || [ "$(grep -c "end web.create" "$TRACE")" = 2 ]';
    trace.fail('web.configure');
    expect((await deploy(trace.csar('csar', { web: {} }, { script, topology: { policies } }))).failures).toHaveLength(
      1,
    );
    expect(trace.begun()).toEqual(stepsOf(['web'], ['create', 'create', 'configure', 'configure', 'configure']));
    const tries = (await invocations()).filter(({ operation }) => operation === 'configure');
    const pauses = [1, 2].map((at) => Date.parse(tries[at].startedAt) - Date.parse(tries[at - 1].endedAt!));
    expect(pauses[0]).toBeGreaterThanOrEqual(95);
    expect(pauses[1]).toBeGreaterThanOrEqual(295);
  });
});

describe('undeploy', () => {
  async function failedUndeploy() {
    const all = await rig();
    await all.deploy(all.trace.csar('csar', TIERS));
    all.trace.fail('web.delete');
    all.trace.clear();
    expect((await all.undeploy()).status).toBe('failed');
    return all;
  }

  it('goes on past a failure, keeps what is left with its host, and can be given again', async () => {
    const { cli, trace, states, platform, undeploy } = await failedUndeploy();
    trace.expectRan(stepsOf(['db', 'web'], DOWN));
    expect(await states()).toMatchObject({ web: 'error', vm_web: 'started' });
    trace.clear();
    expect((await cli.exits(1, 'undeploy', application, '--yes')).stderr).toMatch(/Not removed[^]*--force/);
    trace.fail('web.delete', false);
    expect((await undeploy()).status).toBe('done');
    trace.expectRan(['web.delete', 'web.delete']);
    expect(await list(platform)).toEqual([]);
  });

  it('can be resumed, and the failed step skipped', async () => {
    const { trace, resume, platform, hostFolders } = await failedUndeploy();
    trace.clear();
    expect((await resume()).failures.map(({ code }) => code)).toEqual(['script-failed', 'not-removed']);
    expect(await resume({ skip: true })).toMatchObject({ status: 'done', failures: [] });
    trace.expectRan(['web.delete']);
    expect([await list(platform), hostFolders()]).toEqual([[], []]);
  });

  it('forgets what is left when forced, and says what failed', async () => {
    const { undeploy, platform, hostFolders } = await failedUndeploy();
    expect(await undeploy(true)).toMatchObject({ status: 'done', failures: [{ code: 'script-failed' }] });
    expect([await list(platform), hostFolders()]).toEqual([[], []]);
  });

  it('still reports a failure from before a crash', async () => {
    const { cli, trace, deploy, killDuring } = await rig();
    await deploy(trace.csar('csar', { web: {} }));
    trace.fail('web.stop');
    await killDuring('web.delete', () => cli.start('undeploy', application, '--yes'));
    const { stderr } = await cli.exits(1, 'resume', application);
    expect(stderr).toContain('web.stop failed');
    expect(stderr).not.toContain('topoplan resume');
  });

  it('needs no host on which nothing ever began', async () => {
    const { cli, trace, deploy, undeploy } = await rig();
    cli.locations({ lab: { driver: 'ssh', password: 'unused', hosts: [`127.0.0.1:${await freePort()}`] } });
    const csar = trace.csar('csar', { web: {} });
    for (let round = 0; round < 2; round++) {
      expect((await deploy(csar, { location: 'lab' })).failures).toMatchObject([{ code: 'unreachable' }]);
      expect((await undeploy()).status).toBe('done');
    }
  });
});

describe('rollback', () => {
  it('deletes half-built nodes, and stops only what was started', async () => {
    const { trace, platform, startDeploy, hostFolders } = await rig();
    trace.fail('web.configure');
    const { status, stdout } = await startDeploy(trace.csar('csar', TIERS), '--rollback-on-failure', '--json').finished;
    expect(status).toBe(1);
    expect(JSON.parse(stdout)).toMatchObject({ status: 'failed', rollback: { status: 'done' } });
    trace.expectRan([...stepsOf(['db'], [...UP, ...DOWN]), 'web.create', 'web.configure', 'web.delete']);
    trace.expectOrder('web.delete', 'db.stop');
    expect([await list(platform), hostFolders()]).toEqual([[], []]);
  });

  it('undoes a failed update only, and can be given again if it fails itself', async () => {
    const { trace, platform, deploy, carryOut, rollback, states } = await rig();
    await deploy(trace.csar('v1', { db: {} }));
    const before = await states();
    trace.clear();
    trace.fail('web.configure');
    trace.fail('web.delete');
    await carryOut(update(platform, { application, csar: trace.csar('v2', TIERS) }));
    expect((await rollback()).status).toBe('failed');
    trace.fail('web.delete', false);
    expect((await rollback()).status).toBe('done');
    trace.expectRan(stepsOf(['web'], ['create', 'configure', 'delete', 'delete']));
    expect(await states()).toEqual(before);
    await expect(rollback()).rejects.toMatchObject(refused('nothing-to-roll-back'));
  });

  it('of an interrupted run counts a script that finished meanwhile', async () => {
    const { cli, trace, platform, startDeploy, killDuring, rollback } = await rig();
    await killDuring('db.start', () => startDeploy(trace.csar('csar', TIERS)));
    await cli.run('rollback', application, '--dry-run');
    expect((await rollback()).status).toBe('done');
    trace.expectRan(stepsOf(['db'], [...UP, ...DOWN]));
    expect(await list(platform)).toEqual([]);
  });

  it('of a waiting run starts what it had stopped', async () => {
    const { cli, trace, deploy, rollback, status, states } = await rig();
    await deploy(trace.csar('csar', { web: {} }));
    trace.clear();
    const file = cli.write('plan.bpmn', plan(step('stop', 'web.stop'), approval('ask'), path('stop', 'ask')));
    await cli.exits(3, 'run', application, file);
    expect((await rollback()).status).toBe('done');
    expect(trace.begun()).toEqual(['web.stop', 'web.start']);
    expect([(await status()).state, (await states()).web]).toEqual(['deployed', 'started']);
  });
});
