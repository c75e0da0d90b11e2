import { expect, it } from 'vitest';
import { eventually } from '../support/eventually.js';
import { application, rig } from './rig.js';

it('keeps every invocation on record, and filters them', async () => {
  const { cli, trace, platform, deploy } = await rig();
  trace.fail('web.start');
  const script = 'echo "hello from $STEP"; echo count=2 >>"$TOPOPLAN_OUTPUTS"';
  await deploy(trace.csar('csar', { db: {}, web: { needs: ['db'] } }, { script }));
  const { run, invocations } = await cli.json('logs', application, '--node', 'db', '--operation', 'create');
  expect(run.startedBy).toBe(platform.user);
  expect(invocations).toMatchObject([
    {
      label: 'db',
      status: 'done',
      startedAt: expect.stringMatching(/^\d{4}-/),
      seconds: expect.any(Number),
      host: 'this machine',
      location: 'local',
      artifact: 'record.sh',
      inputs: { STEP: 'db.create' },
      outputs: { count: 2 },
      exitStatus: 0,
      log: 'hello from db.create\n',
    },
  ]);
  expect((await cli.json('logs', application, '--failed')).invocations).toMatchObject([
    { label: 'web', operation: 'start', exitStatus: 3, log: 'web.start was asked to fail\n' },
  ]);
});

it('follows a run from another process until it ends', async () => {
  const { cli, trace, deploy } = await rig();
  trace.hold('web.configure');
  const deploying = deploy(trace.csar('csar', { web: {} }, { script: 'echo "hello from $STEP"' }));
  await trace.untilBegun('web.configure');
  const follower = cli.start('logs', application, '--follow');
  let shown = '';
  follower.stdout?.on('data', (text) => (shown += text));
  await eventually(() => shown).toContain('hello from web.create');
  trace.hold('web.configure', false);
  await deploying;
  expect(await follower.finished).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/from web.start[^]*run done\n$/),
  });
});

it.each([
  ['lines', 'yes 0123456789'],
  ['one line', "yes 0123456789 | tr -d '\\n'"],
])('keeps both ends of a flood of %s, and says that it left some out', async (_, flood) => {
  const { cli, trace, deploy } = await rig();
  const script = `echo first; ${flood} | head -c 20000000; echo last`;
  await deploy(trace.csar('csar', { web: { operations: ['create'] } }, { script }));
  const [{ log }] = (await cli.json('logs', application, '--node', 'web')).invocations;
  expect(log).toMatch(/^first\n[^]*left out][^]*last\n$/);
  expect(log.length).toBeLessThan(1_065_000);
});
