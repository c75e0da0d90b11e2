import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { DOWN, type Part, type ProbeOptions, probe, stepsOf, UP } from '../support/probe.js';

const LIFECYCLE = [...UP, ...DOWN];
const TOLD = ['add_target', 'remove_target'];
const STATEFUL = { metadata: { stateful: 'true' } };

/** Keeps a line of data in the host's folder, and can hand it over. */
const KEEPS_DATA = `case $TOPOPLAN_OPERATION in
  write) echo precious > data ;;
  read) cat data ;;
  backup) cp data "$TOPOPLAN_STATE" ;;
  restore) cp "$TOPOPLAN_STATE" data ;;
  delete) rm -f data ;;
esac`;

async function deployed(parts: Record<string, Part>, options?: ProbeOptions) {
  const cli = scratchCli();
  const app = probe(cli);
  cli.locations({ west: { driver: 'local' } });
  await cli.run('deploy', app.csar('v1', parts, options), '--name', 'app', '--location', 'local');
  app.clear();
  return { cli, app };
}

test('update says what changes and why, does only that, and then has nothing to do', async () => {
  const { cli, app } = await deployed({ db: {}, web: { needs: ['db'] }, old: {}, idle: {} });
  const next = app.csar('v2', {
    db: { revision: 2, template: { properties: { revision: 2, password: 'hunter22' } } },
    web: { needs: ['db'] },
    fresh: {},
    idle: {},
  });
  const { stdout } = await cli.run('update', 'app', next, '--dry-run');
  expect(stdout).toMatch(/reconfigure db\n +property revision: 1 -> 2\n +property password: \*+ -> \*+/);
  expect(stdout).toMatch(/restart web\n +it depends on db/);
  expect(stdout).toMatch(/remove old[^]*add fresh[^]*This deletes: vm_old, old/);
  app.expectRan([]);

  await cli.run('update', 'app', next, '--yes');
  app.expectRan([
    ...stepsOf(['fresh'], UP),
    ...stepsOf(['old'], DOWN),
    'web.stop',
    'db.stop',
    'db.configure',
    'db.start',
    'web.start',
  ]);
  app.clear();
  await cli.run('update', 'app', next);
  app.expectRan([]);

  appendFileSync(join(next, 'record.sh'), '\n# mended\n');
  expect((await cli.run('update', 'app', next, '--dry-run')).stdout).toMatch(
    /reconfigure idle\n +script record\.sh changed/,
  );
});

test('update with new inputs alone keeps the others, and can be rolled back', async () => {
  const inputs = { size: { type: 'integer', default: 1 }, colour: { type: 'string', default: 'red' } };
  const outputs = { size: { value: { get_property: ['db', 'revision'] } }, colour: { value: { get_input: 'colour' } } };
  const { cli, app } = await deployed(
    { db: { template: { properties: { revision: { get_input: 'size' } } } }, web: {} },
    { topology: { inputs, outputs } },
  );
  await cli.run('update', 'app', '--input', 'colour=blue');
  app.expectRan([]);
  expect((await cli.json('update', 'app', '--input', 'size=5')).outputs).toEqual({ size: 5, colour: 'blue' });
  app.expectRan(['db.stop', 'db.configure', 'db.start']);
  expect((await cli.json('rollback', 'app')).outputs).toEqual({ size: 1, colour: 'blue' });
});

test('an update after a failed one goes on towards its CSAR and inputs', async () => {
  const { cli, app } = await deployed({ db: {} });
  const topology = { inputs: { size: { type: 'integer' } }, outputs: { size: { value: { get_input: 'size' } } } };
  app.fail('db.stop');
  await cli.exits(1, 'update', 'app', app.csar('v2', { db: { revision: 2 } }, { topology }), '--input', 'size=3');
  app.fail('db.stop', false);
  app.clear();
  expect((await cli.json('update', 'app')).outputs).toEqual({ size: 3 });
  app.expectRan(['db.stop', 'db.configure', 'db.start']);
});

test('scaling gives each instance its own attributes, and outlasts an update as a migration does', async () => {
  const parts = { db: {}, web: { needs: ['db'], links: TOLD } };
  const { cli, app } = await deployed(parts, { script: 'echo "note=$TOPOPLAN_INSTANCE" >> "$TOPOPLAN_OUTPUTS"' });
  await cli.run('scale', 'app', 'db', 3);
  app.expectRan([...stepsOf(['db', 'db'], UP), 'web>db.add_target', 'web>db.add_target']);
  await cli.run('migrate', 'app', 'web=west', '--yes');
  expect((await cli.exits(1, 'scale', 'app', 'db', 6)).stderr).toContain('1 to 5');

  app.clear();
  await cli.run(
    'update',
    'app',
    app.csar('v2', { ...parts, extra: {} }, { script: 'echo "note=$TOPOPLAN_INSTANCE" >> "$TOPOPLAN_OUTPUTS"' }),
  );
  app.expectRan(stepsOf(['extra'], UP));
  const { nodes } = await cli.json('status', 'app');
  const of = (name: string) => nodes.filter(({ node }) => node === name);
  expect(of('db').map(({ attributes }) => attributes.note)).toEqual(['db_0', 'db_1', 'db_2']);
  expect(of('web')).toMatchObject([{ location: 'west' }]);
});

test('a saved plan is refused for another change, and once the application has changed', async () => {
  const { cli, app } = await deployed({ db: {}, web: {} });
  await cli.run('scale', 'app', 'web', 2, '--save-plan', 'more.bpmn');
  expect((await cli.exits(1, 'scale', 'app', 'web', 3, '--plan', 'more.bpmn')).stderr).toContain('another change');
  await cli.run('scale', 'app', 'db', 2);
  app.clear();
  expect((await cli.exits(1, 'scale', 'app', 'web', 2, '--plan', 'more.bpmn')).stderr).toContain('has changed since');
  app.expectRan([]);
  await cli.run('scale', 'app', 'web', 2, '--save-plan', 'more.bpmn');
  await cli.run('scale', 'app', 'web', 2, '--plan', 'more.bpmn');
  app.expectRan(stepsOf(['web'], UP));
});

test('nothing deletes a stateful node as a side effect', async () => {
  const { cli, app } = await deployed({ db: { template: STATEFUL }, web: {} });
  await cli.run('scale', 'app', 'db', 2);
  app.clear();
  const without = app.csar('v2', { web: {} });
  for (const command of [
    ['update', 'app', without],
    ['scale', 'app', 'db', 1],
    ['rollback', 'app'],
  ]) {
    expect((await cli.exits(1, ...command, '--yes')).stderr).toContain('--discard-data db');
  }
  app.expectRan([]);
  await cli.run('update', 'app', without, '--yes', '--discard-data', 'db');
  app.expectRan(stepsOf(['db', 'db'], DOWN));
});

test('a replaced node hands its data to the new one on the same host', async () => {
  const operations = [...LIFECYCLE, 'backup', 'restore', 'write', 'read'];
  const version = (file: string) => ({
    db: { operations, template: { artifacts: { code: { type: 'tosca.artifacts.File', file } } } },
  });
  const { cli, app } = await deployed(version('service.yaml'), { script: KEEPS_DATA });
  await cli.run('invoke', 'app', 'db', 'write');
  app.clear();
  const { stderr } = await cli.run(
    'update',
    'app',
    app.csar('v2', version('record.sh'), { script: KEEPS_DATA }),
    '--yes',
  );
  expect(stderr).toMatch(/replace db\n[^]*artifact record\.sh changed[^]*its state is handed over/);
  app.expectOrder('db.backup', 'db.stop', 'db.delete', 'db.create', 'db.start', 'db.restore');
  expect((await cli.json('invoke', 'app', 'db', 'read')).outputs.stdout).toBe('precious\n');
});

test('backup, test, freeze and defrost plans are generated where nodes have the operations', async () => {
  const parts = {
    db: { operations: [...LIFECYCLE, 'backup', 'restore', 'test', 'write', 'read'] },
    web: { needs: ['db'], operations: [...LIFECYCLE, 'test'], template: { metadata: { stateful: 'false' } } },
  };
  const { cli, app } = await deployed(parts, { script: KEEPS_DATA });
  await cli.run('invoke', 'app', 'db', 'write');
  app.clear();
  await cli.run('run', 'app', 'test');
  await cli.run('run', 'app', 'backup');
  expect(app.begun()).toEqual(['db.test', 'web.test', 'db.backup']);

  app.clear();
  await cli.run('run', 'app', 'freeze', '--save-plan', 'freeze.bpmn');
  await cli.run('run', 'app', 'freeze', '--plan', 'freeze.bpmn', '--yes');
  app.expectRan([...stepsOf(['web', 'db'], DOWN), 'db.backup']);
  app.expectOrder('web.stop', 'db.backup', 'db.stop');
  expect(await cli.json('list')).toMatchObject([{ state: 'frozen' }]);
  expect((await cli.exits(1, 'scale', 'app', 'web', 2)).stderr).toContain('is frozen');
  app.clear();
  await cli.run('run', 'app', 'defrost');
  app.expectOrder('db.start', 'db.restore', 'web.create');
  expect((await cli.json('invoke', 'app', 'db', 'read')).outputs.stdout).toBe('precious\n');
  expect((await cli.exits(1, 'run', 'app', 'bakup')).stderr).toContain('Did you mean "backup"?');
});

/** A node is healthy from its start until its file is taken away. */
const CHECKED = `case $TOPOPLAN_OPERATION in
  start) touch "$TRACE.up.$TOPOPLAN_NODE" ;;
  stop) rm "$TRACE.up.$TOPOPLAN_NODE" ;;
  check) test -e "$TRACE.up.$TOPOPLAN_NODE" ;;
  crash) rm "$TRACE.up.$TOPOPLAN_NODE" ;;
esac`;

test('a refresh records drift, and heal restarts only what is down', async () => {
  const operations = [...LIFECYCLE, 'check', 'crash'];
  const { cli, app } = await deployed(
    { db: { operations }, web: { operations, needs: ['db'], links: TOLD }, cache: { operations, needs: ['db'] } },
    { script: CHECKED },
  );
  await cli.run('status', 'app', '--refresh');
  await cli.run('invoke', 'app', 'db', 'crash');
  expect((await cli.exits(1, 'status', 'app', '--refresh')).stdout).toMatch(/db +unhealthy[^]*topoplan heal app/);

  app.clear();
  await cli.run('heal', 'app');
  expect(app.begun().filter((step) => !step.endsWith('.check'))).toEqual([
    'web>db.remove_target',
    'db.stop',
    'db.start',
    'web>db.add_target',
  ]);
  await cli.run('status', 'app', '--refresh');
});

test("a lost host's database is rebuilt from its backup, once the newer data is given up", async () => {
  const operations = [...LIFECYCLE, 'backup', 'restore', 'write', 'read', 'where'];
  const script = `${KEEPS_DATA}\n[ "$TOPOPLAN_OPERATION" != where ] || printf %s "$HOME"`;
  const { cli } = await deployed({ db: { operations } }, { script });
  await cli.run('invoke', 'app', 'db', 'write');
  await cli.run('run', 'app', 'backup');
  const host = (await cli.json('invoke', 'app', 'db', 'where')).outputs.stdout;
  expect(host).toContain(cli.home);
  rmSync(host, { recursive: true });
  expect((await cli.exits(1, 'heal', 'app', '--yes')).stderr).toMatch(/from its backup of .* --discard-data db/);
  await cli.run('heal', 'app', '--yes', '--discard-data', 'db');
  expect((await cli.json('invoke', 'app', 'db', 'read')).outputs.stdout).toBe('precious\n');
});

test('heal fails if the node is still not healthy afterwards', async () => {
  const { cli, app } = await deployed({ db: { operations: [...LIFECYCLE, 'check'] } });
  app.fail('db.check');
  expect((await cli.exits(1, 'heal', 'app')).stderr).toContain('db.check failed');
});
