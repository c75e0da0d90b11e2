import { expect, test } from 'vitest';
import { exampleCli, expectRemoves, inPackage } from './examples.js';

const STORM = inPackage('csars/storm');
const ORDERED = inPackage('csars/storm/ordered.yaml');
const LOCALLY = ['--name', 'storm', '--location', 'local'];

async function membersAt(url: string): Promise<string[]> {
  return (await (await fetch(url)).json()).members;
}

test('the generated plan fails, because it connects before it configures', async () => {
  const cli = exampleCli();
  const { stderr } = await cli.exits(1, 'deploy', STORM, ...LOCALLY);
  expect(stderr).toMatch(/error: .*pre_configure_source/);
  expect(stderr).toContain('storm.yaml');
  await expectRemoves(cli.home, 1, () => cli.run('undeploy', 'storm', '--yes'));
});

test('the reordered plan works', async () => {
  const cli = exampleCli();
  const { outputs } = await cli.json('deploy', STORM, ...LOCALLY, '--plan', inPackage('plans/storm/build.bpmn'));
  expect(await membersAt(outputs.url)).toEqual(['nimbus_0', 'supervisor_0', 'supervisor_1']);
  await expectRemoves(cli.home, 4, () => cli.run('undeploy', 'storm', '--yes'));
});

test('with the ordering rule, generated plans work for deploying and for scaling', async () => {
  const cli = exampleCli();
  const { outputs } = await cli.json('deploy', ORDERED, ...LOCALLY);
  await cli.run('scale', 'storm', 'vm_supervisor', 3, '--yes');
  expect(await membersAt(outputs.url)).toEqual(['nimbus_0', 'supervisor_0', 'supervisor_1', 'supervisor_2']);
  await expectRemoves(cli.home, 5, () => cli.run('undeploy', 'storm', '--yes'));
});
