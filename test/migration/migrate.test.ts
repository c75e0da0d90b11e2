import { chmodSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { editPlan } from '../../src/bpmn/builder/edit-plan.js';
import { listen } from '../support/cloud-foundry/cell.js';
import { AS_DEPLOYED, deployedNotebook } from './notebook.js';

const MOVE_DB = ['migrate', 'app', 'db=west', '--yes'];

/** Saves the plan that moves the database, and returns the file with the edit. */
async function editedPlan(cli, edit) {
  await cli.run(...MOVE_DB, '--save-plan', 'move.bpmn');
  const plan = await editPlan(readFileSync(join(cli.folder, 'move.bpmn'), 'utf8'));
  edit(plan);
  return cli.write('edited.bpmn', await plan.toXml());
}

test('a request that cannot succeed is refused before anything stops', async () => {
  const { cli, journal, running } = await deployedNotebook();
  for (const [placement, words] of [
    ['queue=west', '--discard-data queue'],
    ['wbe=west', 'Did you mean "web"?'],
    ['web=wets', 'Did you mean "west"?'],
    ['web=paas', 'no deployment artifact to push'],
    ['cache=paas', 'folder, zip, war or jar'],
    ['cache=dead', 'Location "dead", 127.0.0.1:1: '],
  ]) {
    const { stderr } = await cli.exits(1, 'migrate', 'app', 'db=west', placement, '--strategy', 'stop-first', '--yes');
    expect(stderr).toContain(words);
  }
  expect([journal(), await running()]).toEqual([[], AS_DEPLOYED]);
});

test('an old host stays while something else lives on it', async () => {
  const { cli, hosts, journal, running } = await deployedNotebook();
  const before = hosts();
  await cli.run('migrate', 'app', 'cache=west', '--yes');
  expect(journal()).toEqual(['cache.create@west', 'cache.start@west', 'cache.stop@east', 'cache.delete@east']);
  expect(hosts()).toEqual(expect.arrayContaining(before));
  expect(await running()).toEqual(expect.arrayContaining(['back@east', 'back@west']));

  await cli.run(...MOVE_DB);
  expect(await running()).toEqual(['back@west', 'cache@west', 'db@west', 'front@east', 'queue@east', 'web@east']);
  expect(hosts()).toHaveLength(2);
});

test.each(['start-first', 'stop-first'])(
  '%s saves after writers stop, and deletes after the restore',
  async (strategy) => {
    const { cli, journal, records } = await deployedNotebook();
    await cli.run(...MOVE_DB, '--strategy', strategy);
    const order = ['web.stop@east', 'db.backup@east', 'db.restore@west', 'db.delete@east'];
    expect(journal().filter((step) => order.includes(step))).toEqual(order);
    expect(journal().indexOf('web.start@east')).toBeGreaterThan(journal().indexOf('db.restore@west'));
    expect(records()).toEqual(['first']);
  },
);

test('a migration is previewed, saved, edited, run, and rolled back with the newest data', async () => {
  const { cli, journal, records, setRecords, running } = await deployedNotebook();
  const { stdout } = await cli.run(...MOVE_DB, '--dry-run');
  expect(stdout).toContain('moves from east to west');
  expect(stdout).toContain('its state is handed over');
  const plan = await editedPlan(cli, (steps) => steps.insert('cache', 'start', { before: 'db.backup' }));
  expect(journal()).toEqual([]);

  await cli.run(...MOVE_DB, '--plan', plan);
  expect(journal().join(' ')).toContain('cache.start@east db.backup@east');
  expect(await running()).toContain('db@west');

  setRecords('first, second');
  await cli.run('rollback', 'app', '--yes');
  expect([await running(), records()]).toEqual([AS_DEPLOYED, ['first, second']]);
});

test.each(['db.backup@east', 'db.restore@west', 'db.stop@east'])('killed during %s, it resumes', async (step) => {
  const { cli, arrange, reached, journal, records } = await deployedNotebook();
  const letGo = arrange('hold', step);
  const migration = cli.start(...MOVE_DB);
  await reached(step);
  migration.kill('SIGKILL');
  await migration.finished;
  letGo();

  await cli.run('resume', 'app');
  expect(records()).toEqual(['first']);
  expect(journal()).toEqual([...new Set(journal())]);
  expect(journal()).toContain('db.delete@east');
});

test('killed once the state is stored and its file is removed, it resumes with that state', async () => {
  const { cli, reached, journal, records } = await deployedNotebook();
  const { PATH } = cli.env;
  const slowRm = `#!/bin/sh
PATH='${PATH}' rm "$@"
case $* in */state/*) echo removed >>'${cli.folder}/journal'; while [ -e "$0" ]; do sleep 0.02; done ;; esac`;
  const shim = cli.write('bin/rm', slowRm);
  chmodSync(shim, 0o755);
  cli.env.PATH = `${cli.folder}/bin:${PATH}`;
  const migration = cli.start(...MOVE_DB);
  await reached('removed');
  migration.kill('SIGKILL');
  await migration.finished;
  rmSync(shim);

  await cli.run('resume', 'app');
  expect(records()).toEqual(['first']);
  expect(journal()).toEqual([...new Set(journal())]);
});

test('a backup by a service cannot carry the state, so the old copy stays', async () => {
  const service = createServer((_request, response) => response.end('{}'));
  onTestFinished(() => service.close().closeAllConnections());
  const properties = { url: `http://127.0.0.1:${await listen(service)}` };
  const backup = { implementation: { primary: { type: 'topoplan.artifacts.Rest', properties } } };
  const { cli, records } = await deployedNotebook({ backup });
  await cli.run('invoke', 'app', 'db', 'backup');
  expect((await cli.exits(1, ...MOVE_DB)).stderr).toContain('calls a service');
  expect(records()).toContain('first');
});

test('if the restore fails, the old copy keeps its data and rollback removes the new one', async () => {
  const { cli, arrange, hosts, journal, records, running } = await deployedNotebook();
  arrange('fail', 'db.restore@west');
  await cli.exits(1, ...MOVE_DB);
  expect(readdirSync(cli.home, { recursive: true }).filter((path) => path.includes('/state/'))).toEqual([]);
  await cli.run('rollback', 'app', '--yes');
  expect(journal()).not.toContain('db.stop@east');
  expect([await running(), records(), hosts().length]).toEqual([AS_DEPLOYED, ['first'], 2]);
});

test('a backup that writes nothing fails the move, even if there is an earlier one', async () => {
  const { cli, arrange, journal, records, setRecords } = await deployedNotebook();
  await cli.run('invoke', 'app', 'db', 'backup');
  setRecords('first, second');
  const repair = arrange('idle', 'db.backup@east');
  expect((await cli.exits(1, ...MOVE_DB)).stderr).toContain('wrote nothing to the file $TOPOPLAN_STATE');
  expect(journal()).not.toContain('db.stop@east');

  repair();
  await cli.run('resume', 'app');
  expect(records()).toEqual(['first, second']);
});

test('an empty backup does not replace the stored one', async () => {
  const { cli, records, setRecords } = await deployedNotebook();
  await cli.run('invoke', 'app', 'db', 'backup');
  setRecords('');
  expect((await cli.run('invoke', 'app', 'db', 'backup', '--verbose')).stderr).toContain('nothing was stored');
  await cli.run('invoke', 'app', 'db', 'restore', '--yes');
  expect(records()).toEqual(['first']);
});

test('a plan without its backup does not restore an earlier one', async () => {
  const { cli, records, setRecords } = await deployedNotebook();
  await cli.run('invoke', 'app', 'db', 'backup');
  setRecords('first, second');
  const plan = await editedPlan(cli, (steps) => steps.remove('db.backup'));
  await cli.exits(1, ...MOVE_DB, '--plan', plan, '--discard-data', 'db');
  expect(records()).toContain('first, second');
});

test('a plan that leaves out the hand-over is refused, and so is a writer that cannot stop', async () => {
  const { cli, journal } = await deployedNotebook();
  const plan = await editedPlan(cli, (steps) => ['db.backup', 'db.restore'].map((step) => steps.remove(step)));
  expect((await cli.exits(1, ...MOVE_DB, '--plan', plan)).stderr).toMatch(/leaves out "backup db.*--discard-data db/);
  expect(journal()).toEqual([]);

  const other = await deployedNotebook({ stop: {} });
  expect((await other.cli.exits(1, ...MOVE_DB)).stderr).toContain('"web" uses "db" and cannot be stopped');
});

test('a local host whose folder was removed stays unreachable, although checks make the folder again', async () => {
  const { cli, hosts } = await deployedNotebook();
  rmSync(
    hosts().find((host) => host.includes('back')),
    { recursive: true },
  );
  await cli.exits(1, 'invoke', 'app', 'back', 'check');
  await cli.run('invoke', 'app', 'cache', 'start');
  expect((await cli.exits(1, 'status', 'app', '--refresh')).stdout).toMatch(/back +unreachable/);
});
