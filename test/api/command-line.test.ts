import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildPlan } from '../../src/bpmn/builder/build-plan.js';
import { type Cli, scratchCli } from '../support/cli.js';
import { DOWN, probe, stepsOf, UP } from '../support/probe.js';
import { serve } from '../support/server.js';

const LOCAL = ['--name', 'app', '--location', 'local'];

async function connected() {
  const [there, cli] = [scratchCli(), scratchCli()];
  const api = await serve(there, '--allow-local');
  Object.assign(cli.env, { TOPOPLAN_SERVER: api.url, TOPOPLAN_TOKEN: api.token });
  return { there, cli, api };
}

/** What a user sees of an application's life, without what differs from one time to the next. */
async function transcript(cli: Cli): Promise<string[]> {
  const app = probe(cli);
  const topology = { inputs: { size: { type: 'integer' } }, outputs: { size: { value: { get_input: 'size' } } } };
  app.csar('shop', { web: { operations: [...UP, ...DOWN, 'work'] } }, { script: 'echo "I am $STEP"', topology });
  cli.write(
    'inner.bpmn',
    buildPlan({ name: 'inner' }, (plan) => plan.operation('web', 'work')),
  );
  cli.write(
    'outer.bpmn',
    buildPlan({ name: 'outer' }, (plan) => plan.approval('Go?').call('inner')),
  );
  const lines = [];
  const tell = async (expected: number, ...args: string[]) => {
    const { stdout, stderr } = await cli.exits(expected, ...args);
    const steady = `${stdout}\n${stderr}`.replaceAll(/\d+\.\d s|\d\d:\d\d:\d\d/g, 'TIME').replaceAll(cli.folder, '');
    lines.push(`${args.join(' ')}\n${steady}`);
  };
  await tell(1, 'deploy', 'shop', ...LOCAL);
  app.fail('web.start');
  await tell(1, 'deploy', 'shop', ...LOCAL, '--input', 'size=3');
  app.fail('web.start', false);
  await tell(0, 'resume', 'app');
  await tell(0, 'status', 'app');
  await tell(3, 'run', 'app', 'outer.bpmn');
  await tell(0, 'approve', 'app', '--verbose');
  await tell(0, 'logs', 'app', '--run', '1', '--operation', 'start');
  await tell(1, 'undeploy', 'app');
  await tell(0, 'undeploy', 'app', '--yes');
  await tell(1, 'outputs', 'app');
  return lines;
}

test('commands say the same on a server as on the data folder', { timeout: 120_000 }, async () => {
  const { cli } = await connected();
  const [remote, local] = await Promise.all([transcript(cli), transcript(scratchCli())]);
  expect(remote).toEqual(local);
  expect(existsSync(join(cli.home, 'topoplan.db'))).toBe(false);
});

test('a command follows its run over a restart of the server, and Ctrl-C cancels one', async () => {
  const { there, cli, api } = await connected();
  const app = probe(cli);
  const folder = app.csar('shop', { web: {} });
  app.hold('web.configure');
  const deploying = cli.start('deploy', join(folder, 'service.yaml'), ...LOCAL);
  await app.untilBegun('web.configure');
  api.child.kill('SIGKILL');
  await api.child.finished;
  app.hold('web.configure', false);
  await serve(there, '--allow-local', '--port', new URL(api.url).port);
  const { status, stderr } = await deploying.finished;
  expect(status, stderr).toBe(0);
  app.expectRan(stepsOf(['web'], UP));

  app.hold('web.stop');
  const undeploying = cli.start('undeploy', 'app', '--yes');
  await app.untilBegun('web.stop');
  undeploying.kill('SIGINT');
  expect(await undeploying.finished).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('undeploy cancelled'),
  });
});

test('a missing token, a wrong one and an absent server are each named', async () => {
  const { cli, api } = await connected();
  delete cli.env.TOPOPLAN_SERVER;
  delete cli.env.TOPOPLAN_TOKEN;
  const list = ['list', '--server', api.url];
  expect((await cli.exits(1, ...list)).stderr).toContain('TOPOPLAN_TOKEN');
  expect((await cli.exits(1, ...list, '--token-file', cli.write('token', 'tp_wrong'))).stderr).toContain('not known');
  const file = cli.write('token', `${api.token}\r\n`);
  expect(await cli.json(...list, '--token-file', file)).toEqual([]);
  api.child.kill('SIGTERM');
  await api.child.finished;
  const { stderr } = await cli.exits(1, ...list, '--token-file', file);
  expect(stderr).toContain('ECONNREFUSED');
  expect(stderr).not.toContain(readFileSync(file, 'utf8').trim());
});
