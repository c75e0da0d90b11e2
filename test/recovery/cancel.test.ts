import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { cancel, events, invoke, undeploy } from '../../src/index.js';
import { postRequest } from '../../src/store/requests.js';
import { isRunning, lineIn } from '../hosts/jobs.js';
import { BIN, type Started } from '../support/cli.js';
import { eventually } from '../support/eventually.js';
import { stepsOf, UP } from '../support/probe.js';
import { application, jobFolders, kill, refused, rig } from './rig.js';

/** The first time, `web.configure` waits for a child that would live long. */
const HANGS = '[ $STEP != web.configure ] || [ -e "$TRACE.child" ] || { sleep 120 & echo $! >"$TRACE.child"; wait; }';

async function hanging() {
  const all = await rig();
  const { cli, trace, status, resume } = all;
  const child = () => lineIn(join(cli.folder, 'trace.child'));
  return {
    ...all,
    child,
    csar: trace.csar('csar', { web: {} }, { script: HANGS }),
    expectEndedAndResumable: async (state = 'cancelled') => {
      expect(isRunning(await child())).toBe(false);
      expect((await status()).state).toBe(state);
      expect(jobFolders(cli.home)).toEqual([]);
      expect((await resume()).status).toBe('done');
      trace.expectRan(['web.configure', ...stepsOf(['web'], UP)]);
    },
  };
}

describe('the process group ends, and the run can be resumed,', () => {
  it('on cancel from a second process', async () => {
    const { platform, csar, child, startDeploy, expectEndedAndResumable } = await hanging();
    const owner = startDeploy(csar);
    await child();
    expect((await cancel(platform, application)).status).toBe('cancelled');
    expect((await owner.finished).status).toBe(1);
    await expectEndedAndResumable();
    await expect(cancel(platform, application)).rejects.toMatchObject(refused('nothing-to-cancel'));
  });

  it('on cancel with no owner, and a request that the dead owner never read is void', async () => {
    const { cli, platform, csar, child, startDeploy, status, expectEndedAndResumable } = await hanging();
    const owner = startDeploy(csar);
    await child();
    await kill(owner);
    await postRequest(platform.store, (await status()).run.application, { kind: 'cancel', revision: 1 });
    await cli.run('cancel', application);
    await expectEndedAndResumable();
  });

  it('on Ctrl-C', async () => {
    const { cli, csar, child, expectEndedAndResumable } = await hanging();
    const words = [BIN, 'deploy', csar, '-n', application, '-l', 'local'];
    const owner = spawn(process.execPath, words, { env: cli.env, detached: true, stdio: 'ignore' });
    onTestFinished(() => void owner.kill('SIGKILL'));
    await child();
    process.kill(-owner.pid!, 'SIGINT');
    expect(await once(owner, 'exit')).toEqual([1, null]);
    await expectEndedAndResumable();
  });

  it('at a timeout', async () => {
    const { cli, csar, deploy, expectEndedAndResumable } = await hanging();
    const service = JSON.parse(readFileSync(`${csar}/service.yaml`, 'utf8'));
    const { configure } = service.topology_template.node_templates.web.interfaces.Standard.operations;
    configure.implementation = { primary: 'record.sh', timeout: 1 };
    cli.write('csar/service.yaml', service);
    expect((await deploy(csar)).failures).toMatchObject([{ code: 'timeout' }]);
    await expectEndedAndResumable('failed');
  });
});

it('lets the daemon of a finished script live on, through a cancel and the end of the process', async () => {
  const { cli, trace, platform, startDeploy } = await rig();
  trace.hold('web.start');
  const script = '[ $STEP != web.configure ] || { sleep 120 & echo $! >"$TRACE.daemon"; }';
  const owner = startDeploy(trace.csar('csar', { web: {} }, { script }));
  const daemon = await lineIn(join(cli.folder, 'trace.daemon'));
  onTestFinished(() => void process.kill(Number(daemon)));
  await trace.untilBegun('web.start');
  await cancel(platform, application);
  await owner.finished;
  expect(isRunning(daemon)).toBe(true);
});

describe('one changing run at a time', () => {
  it('refuses others while the owner lives, and lets one of two take over when it dies', async () => {
    const { trace, platform, startDeploy, resume, deploy } = await rig();
    const csar = trace.csar('csar', { web: {} });
    trace.hold('web.configure');
    const owner = startDeploy(csar);
    await trace.untilBegun('web.configure');
    await expect(resume()).rejects.toThrow(`process ${owner.pid}`);
    await expect(undeploy(platform, { application })).rejects.toMatchObject(refused('busy'));
    await expect(invoke(platform, { application, node: 'web', operation: 'stop' })).rejects.toMatchObject(
      refused('busy'),
    );
    await expect(deploy(csar)).rejects.toMatchObject(refused('name-taken'));

    await kill(owner);
    const rivals = [resume(), resume()];
    await expect(Promise.race(rivals)).rejects.toMatchObject(refused('busy'));
    trace.hold('web.configure', false);
    expect((await Promise.any(rivals)).status).toBe('done');
    trace.expectRan(stepsOf(['web'], UP));
  });

  /** Freezes it between two commits, and moves its claim's end into the past rather than wait for that. */
  function freeze(owner: Started, home: string) {
    const database = new Database(join(home, 'topoplan.db'));
    database
      .transaction(() => {
        owner.kill('SIGSTOP');
        database.exec("update applications set owned_until = '2000-01-01T00:00:00.000Z'");
      })
      .immediate();
    database.close();
  }

  it('lets an owner that wakes late write and start nothing', async () => {
    const { cli, trace, platform, startDeploy, resume, status, invocations } = await rig();
    trace.hold('web.create');
    const owner = startDeploy(trace.csar('csar', { web: {} }));
    await trace.untilBegun('web.create');
    freeze(owner, cli.home);
    trace.hold('web.create', false);
    trace.fail('web.configure');
    expect((await resume()).status).toBe('failed');
    const stored = async () => {
      const all = [];
      for await (const event of events(platform, { application })) all.push(event);
      return [all, await status(), await invocations()];
    };
    const before = await stored();

    trace.fail('web.configure', false);
    owner.kill('SIGCONT');
    expect(await owner.finished).toMatchObject({ status: 1, stderr: expect.stringContaining('taken this run over') });
    await eventually(stored).toEqual(before);
    trace.expectRan(['web.create', 'web.configure']);
  });
});
