import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { DOWN, stepsOf, UP } from '../support/probe.js';
import { JOIN, PART, teams } from './teams.js';

const FRONT = [...stepsOf(['web'], UP), ...stepsOf(['web>db'], JOIN)];
const DATA_ONLY = ['db_0', 'vm_db_0'];

async function halfDeployed(options = {}) {
  const shop = teams(options);
  await shop.cli.run('split', shop.source, '-o', 'shop');
  await shop.cli.run('deploy', 'shop', '-l', 'local', '--split', 'data');
  shop.app.expectRan(stepsOf(['db'], UP));
  shop.app.clear();
  return shop;
}

describe('two teams', () => {
  it('deploy their halves one after the other, each with its own inputs and location', async () => {
    const { cli, app, started, expectSettled } = await halfDeployed({
      web: { template: { properties: { revision: { get_input: 'revision' } } } },
      topology: { inputs: { revision: { type: 'integer' } } },
    });
    cli.locations({ west: { driver: 'local' } });
    expect(await started()).toEqual(DATA_ONLY);
    await expectSettled();
    expect((await cli.exits(1, 'run', 'shop', 'front')).stderr).toContain('"revision" needs a value');

    await cli.run('run', 'shop', 'split-front', '-i', 'revision=7', '-l', 'west');
    app.expectRan(FRONT);
    expect(app.events().find(({ step }) => step === 'web.create').location).toBe('west');
    expect(app.events().find(({ step }) => step === 'web>db.add_source').location).toBe('local');
    expect(await started()).toEqual([...DATA_ONLY, 'vm_web_0', 'web_0']);
    await expectSettled();
    await cli.run('undeploy', 'shop', '--yes');
    app.expectRan([...stepsOf(['db', 'web'], DOWN), ...stepsOf(['web>db'], PART)]);
  });

  it('are refused while the boundary does not run', async () => {
    const { cli, app, source } = teams();
    const { stderr } = await cli.exits(1, 'deploy', source, '-l', 'local', '--split', 'front');
    expect(stderr).toContain('"front" needs "db" to run already. Deploy the split "data" first');
    expect((await cli.exits(1, 'deploy', source, '--split', 'frnt')).stderr).toContain('Did you mean "front"?');
    app.fail('db.start');
    await cli.exits(1, 'deploy', source, '-n', 'shop', '-l', 'local', '--split', 'data');
    expect((await cli.exits(1, 'run', 'shop', 'front')).stderr).toContain('"front" needs "db" to run');
    expect(app.begun()).not.toContain('web.create');
  });

  it('resume the second half, and roll it back alone', async () => {
    const { cli, app, started, expectSettled } = await halfDeployed();
    app.fail('web.start');
    await cli.exits(1, 'run', 'shop', 'front');
    app.fail('web.start', false);
    await cli.run('resume', 'shop');
    app.expectRan([...FRONT, 'web.start']);
    app.clear();
    await cli.run('rollback', 'shop', '--yes');
    app.expectRan([...stepsOf(['web'], DOWN), ...stepsOf(['web>db'], PART)]);
    expect(await started()).toEqual(DATA_ONLY);
    await expectSettled();
  });

  it('run the shipped partial plan as it was edited', async () => {
    const { cli, app, source } = teams();
    await cli.run('split', source, '-o', 'shop');
    const file = join(cli.folder, 'shop/Plans/splits/split-front.bpmn');
    cli.write(file, readFileSync(file, 'utf8').replace('tosca:web/Standard/configure', 'tosca:web/Standard/create'));
    await cli.run('deploy', 'shop', '-l', 'local', '--split', 'data');
    await cli.run('run', 'shop', 'front');
    expect(app.begun().filter((step) => step.startsWith('web.'))).toEqual(['web.create', 'web.create', 'web.start']);
  });

  it('run a partial plan from its file only where it fits', async () => {
    const { cli, app } = await halfDeployed();
    await cli.run('run', 'shop', 'shop/Plans/splits/split-front.bpmn');
    const { stderr } = await cli.exits(1, 'run', 'shop', 'shop/Plans/splits/split-front.bpmn');
    expect(stderr).toContain('for other instances');
    app.expectRan(FRONT);
  });

  it.each([
    [[], ['web_0>db_0', 'web_0>db_1']],
    [['-i', 'db_instance=1'], ['web_0>db_1']],
  ])('relate to a boundary that has grown, given %j', async (choice, expected) => {
    const { cli, app, links, expectSettled } = await halfDeployed();
    await cli.run('scale', 'shop', 'db', 2);
    await cli.run('run', 'shop', 'front', ...choice);
    expect(await links('web_to_db')).toEqual(expected);
    expect(app.begun().filter((step) => step === 'web>db.add_source')).toHaveLength(expected.length);
    await expectSettled();
  });
});
