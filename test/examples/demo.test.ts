import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { daemonsIn, exampleCli, expectDashboard, expectEnded, expectRemoves, inPackage } from './examples.js';

test('the demo prints a URL that answers, may be run again, and can be taken down', async () => {
  const { env, home } = exampleCli();
  const demo = async (...args: string[]) =>
    (await promisify(execFile)('npm', ['run', '-s', 'demo', '--', ...args], { cwd: inPackage('.'), env })).stdout;

  const said = await demo();
  const url = /http:\S+/.exec(said)?.[0] ?? '';
  expect(said).toContain('npm run demo -- down');
  await expectDashboard(url);
  expect(await demo()).toBe(said);

  // As after a reboot.
  const pids = Object.values(daemonsIn(home));
  for (const pid of pids) process.kill(pid, 'SIGKILL');
  await expectEnded(...pids);
  await expectDashboard(/http:\S+/.exec(await demo())?.[0] ?? '');

  await expectRemoves(home, 7, () => demo('down'));
  expect(await demo('down')).toContain('not deployed');
});
