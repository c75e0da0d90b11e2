import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { stepsOf, UP } from '../support/probe.js';
import { definitions, implementedType, LIFECYCLE, link, service } from '../support/tosca-xml.js';
import { JOIN, teams, watcher } from './teams.js';

describe('a split that runs again', () => {
  it('is copied, tells existing sources, and stays through an update until it is scaled in', async () => {
    const { cli, app, source, links, started, expectSettled } = teams();
    await cli.run('deploy', source, '-n', 'shop', '-l', 'local');
    app.clear();
    await cli.run('run', 'shop', 'data');
    app.expectRan([...stepsOf(['db'], UP), ...stepsOf(['web>db'], JOIN)]);
    await cli.run('run', 'shop', 'front');
    await cli.run('run', 'shop', 'front', '-i', 'db_instance=db[1]');
    expect(await links('web_to_db')).toEqual(['web_0>db_0', 'web_0>db_1', 'web_1>db_0', 'web_2>db_1']);
    await expectSettled();
    expect((await cli.exits(1, 'run', 'shop', 'front', '-i', 'db_instance=4')).stderr).toContain('It has: 0, 1.');
    await cli.run('scale', 'shop', 'web', 1, '--yes');
    expect(await started()).toEqual(['db_0', 'db_1', 'vm_db_0', 'vm_db_1', 'vm_web_0', 'web_0']);
  });

  it('rolls a failed copy back, or finishes it without adding another', async () => {
    const { cli, app, source, started, expectSettled } = teams();
    await cli.run('deploy', source, '-n', 'shop', '-l', 'local');
    const before = await started();
    app.fail('web.start');
    await cli.exits(1, 'run', 'shop', 'front');
    await cli.run('rollback', 'shop', '--yes');
    expect(await started()).toEqual(before);
    await expectSettled();
    await cli.exits(1, 'run', 'shop', 'front');
    app.fail('web.start', false);
    await cli.run('run', 'shop', 'front');
    expect(await started()).toEqual(['db_0', 'vm_db_0', 'vm_web_0', 'vm_web_1', 'web_0', 'web_1']);
  });
});

function workers(selection) {
  const cli = scratchCli();
  const node = (id, type, more) => `<NodeTemplate id="${id}" type="${type}" ${more}/>\n`;
  const tags = `<Tags><Tag name="scalingplans" value="more"/><Tag name="more" value="Worker;Worker_Box;${selection}"/></Tags>`;
  const topology = [
    node('Box', 'base:Server', 'minInstances="2" maxInstances="2" wy:location="undefined"'),
    node('Worker', 'my:Job', 'maxInstances="2" wy:location="Back"'),
    node('Helper', 'my:Job', 'wy:location="*"'),
    link('Worker', 'base:HostedOn', 'Box'),
    link('Helper', 'base:HostedOn', 'Box'),
  ];
  const text = definitions(implementedType('Job', { [LIFECYCLE]: { install: [] } }) + service(topology.join(''), tags));
  cli.write('source/Definitions/shop.tosca', text.replaceAll('\n', '\r\n'));
  cli.write('source/Job.sh', `echo "$TOPOPLAN_INSTANCE" >> ${JSON.stringify(join(cli.folder, 'installed'))}\n`);
  const installed = () => readFileSync(join(cli.folder, 'installed'), 'utf8').trim().split('\n');
  return { cli, installed, ...watcher(cli, undefined) };
}

describe("OpenTOSCA's scaling plan", () => {
  it('adds to the first or the chosen host, within the bounds', async () => {
    const { cli, installed, links } = workers('FirstInstance[Box]');
    const { splits } = await cli.json('split', 'source', '-o', 'shop');
    expect(splits).toMatchObject([
      { name: 'Back', nodes: ['Box', 'Worker', 'Helper'] },
      { name: 'more', kind: 'region', nodes: ['Worker'], boundary: ['Box'], steps: 1 },
    ]);
    const [before, after] = ['source', 'shop'].map((folder) =>
      readFileSync(join(cli.folder, folder, 'Definitions/shop.tosca'), 'utf8'),
    );
    expect(after.replace(/\r\n<Plans .*<\/Plans>/s, '')).toBe(before);

    await cli.run('deploy', 'shop', '-l', 'local');
    await cli.run('run', 'shop', 'more');
    expect((await cli.exits(1, 'run', 'shop', 'more')).stderr).toContain('allows 2 of "Worker" on Box[0]');
    await cli.run('run', 'shop', 'more', '-i', 'Box_instance=1');
    await cli.run('update', 'shop');
    expect(installed().slice(4)).toEqual(['Worker_2', 'Worker_3']);
    expect(await links('Worker_Box')).toEqual(['Worker_0>Box_0', 'Worker_1>Box_1', 'Worker_2>Box_0', 'Worker_3>Box_1']);
  });

  it('asks for an instance that the user has to provide', async () => {
    const { cli } = workers('UserProvided[Box]');
    await cli.run('deploy', 'source', '-n', 'shop', '-l', 'local');
    expect((await cli.exits(1, 'run', 'shop', 'more')).stderr).toContain('--input Box_instance=NUMBER. It has: 0, 1.');
  });

  it('is left out with a warning if it names no node', async () => {
    const [{ valid, diagnostics }] = await workers('FirstInstance[Bax]').cli.json('validate', 'source');
    expect(valid).toBe(true);
    expect(diagnostics).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('Did you mean "Box"?') }),
    );
  });
});
