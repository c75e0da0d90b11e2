import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { probe, stepsOf, UP } from '../support/probe.js';
import { JOIN, labels, teams, watcher } from './teams.js';

describe('split', () => {
  it('writes a zip whose parent plan runs the splits in order, and side by side where it can', async () => {
    const cli = scratchCli();
    const app = probe(cli);
    const parts = {
      db: {},
      web: { needs: ['db'], links: JOIN },
      report: { needs: ['db'] },
      edge: { needs: ['web', 'db'] },
    };
    const topology = labels({ edge: ['edge'], front: ['web'], office: ['report'], data: ['vm_db'] });
    const { splits, orchestrationMap } = await cli.json(
      'split',
      app.csar('source', parts, { topology }),
      '-o',
      'shop.csar',
    );
    expect(Object.fromEntries(splits.map(({ name, after }) => [name, after]))).toEqual({
      data: [],
      front: ['data'],
      office: ['data'],
      edge: ['front'],
    });
    expect(splits.find(({ name }) => name === 'front')).toMatchObject({
      nodes: ['vm_web', 'web'],
      relationships: ['web_to_vm_web', 'web_to_db'],
      boundary: ['db'],
      inputs: [{ name: 'db_instance', required: false }],
    });
    expect(orchestrationMap.db).toEqual({ split: 'data', plan: 'split-data' });
    expect(await cli.json('validate', 'shop.csar')).toMatchObject([{ valid: true, diagnostics: [] }]);
    await cli.run('deploy', 'shop.csar', '-l', 'local', '--save-plan', 'ran.bpmn');
    expect(readFileSync(join(cli.folder, 'ran.bpmn'), 'utf8').match(/<callActivity/g)).toHaveLength(4);

    app.hold('web.create');
    const deploying = cli.start('deploy', 'shop.csar', '-l', 'local');
    await app.untilBegun('report.start');
    app.hold('web.create', false);
    expect((await deploying.finished).status).toBe(0);
    app.expectRan([...stepsOf(Object.keys(parts), UP), ...stepsOf(['web>db'], JOIN)]);
    app.expectOrder('db.start', 'web>db.pre_configure_target', 'web.start', 'web>db.add_target', 'edge.create');
    await watcher(cli, app).expectSettled();
  });

  it('resumes inside a partial plan', async () => {
    const { cli, app, source, started } = teams();
    await cli.run('split', source, '-o', 'shop');
    app.fail('web.configure');
    await cli.exits(1, 'deploy', 'shop', '-l', 'local');
    app.fail('web.configure', false);
    app.clear();
    await cli.run('resume', 'shop');
    expect(app.begun()).not.toContain('db.create');
    expect(await started()).toEqual(['db_0', 'vm_db_0', 'vm_web_0', 'web_0']);
  });

  it('builds every instance, and a host that carries two splits once', async () => {
    const cli = scratchCli();
    const app = probe(cli);
    const twice = { capabilities: { scalable: { properties: { min_instances: 2, max_instances: 2 } } } };
    const parts = {
      box: {
        template: { type: 'tosca.nodes.Compute', properties: {}, requirements: [], interfaces: {}, ...twice },
        host: 'box',
      },
      db: { host: 'box' },
      web: { host: 'box', needs: ['db'], links: ['add_source'] },
    };
    const source = app.csar('source', parts, { topology: labels({ data: ['db'], front: ['web'] }) });
    const { orchestrationMap } = await cli.json('split', source, '-o', 'shop');
    expect(orchestrationMap.box.split).toBe('common');
    await cli.run('deploy', 'shop', '-l', 'local');
    app.expectRan([...stepsOf(['db', 'db', 'web', 'web'], UP), 'web>db.add_source', 'web>db.add_source']);
    expect(await watcher(cli, app).links('web_to_db')).toEqual(['web_0>db_0', 'web_1>db_1']);
  });

  it('gives way to a generated plan where the locations need other steps', async () => {
    const cli = scratchCli();
    const app = probe(cli);
    cli.locations({ west: { driver: 'local' } });
    const parts = { db: { host: 'box' }, web: { host: 'box' } };
    await cli.run(
      'split',
      app.csar('source', parts, { topology: labels({ data: ['db'], front: ['web'] }) }),
      '-o',
      'shop',
    );
    expect((await cli.run('deploy', 'shop', '-l', 'local', '-l', 'web=west')).stderr).toContain(
      'a generated plan runs',
    );
    expect(await watcher(cli, app).started()).toEqual(['box_0', 'box_1', 'db_0', 'web_0']);
  });

  it.each([
    [{ a: ['db'], b: ['vm_db'] }, /service.yaml:\d+.*"db" has the label "a", but is hosted on "vm_db", which has "b"/],
    [{ a: ['db', 'edge'], b: ['web'] }, /"edge" \(a\) needs "web" \(b\), and "web" \(b\) needs "db" \(a\)/],
    [{ a: ['db'], b: ['db'] }, /"db" is in both splits "a" and "b"/],
    [{}, /No node has a target label/],
  ])('refuses the labels %j, and writes nothing', async (splits, message) => {
    const cli = scratchCli();
    const parts = { db: {}, web: { needs: ['db'] }, edge: { needs: ['web'] } };
    const source = probe(cli).csar('source', parts, { topology: labels(splits) });
    expect((await cli.exits(1, 'split', source, '-o', 'out')).stderr).toMatch(message);
    expect(existsSync(join(cli.folder, 'out'))).toBe(false);
  });

  it('only adds to the example, gives the same again, and overwrites nothing', async () => {
    const cli = scratchCli();
    const source = resolve('csars/two-teams');
    const read = (folder, file = 'service.yaml') => readFileSync(resolve(cli.folder, folder, file), 'utf8');
    expect((await cli.run('split', join(source, 'service.yaml'), '-o', 'once')).stdout).toMatch(/boundary +catalogue/);
    expect(read('once').replace(/ {2}workflows:\n( {4}.*\n)+/, '')).toBe(read(source));
    await cli.run('split', 'once', '-o', 'twice');
    expect(read('twice')).toBe(read('once'));
    expect((await cli.exits(1, 'split', source, '-o', 'once')).stderr).toContain('exists already');
    expect(readdirSync(cli.folder).toSorted()).toEqual(['home', 'once', 'twice']);

    const { outputs } = await cli.json('deploy', 'twice', '-l', 'local', '--split', 'data');
    expect(outputs.catalogue_instances).toEqual([0]);
    await cli.run('run', 'twice', 'front', '-i', 'shop_title=Shoes');
    expect(readdirSync(join(outputs.catalogue_folder, 'peers'))).toEqual(['shop_0']);
  });

  it("does not replace the CSAR's own build plan", async () => {
    const { cli, source } = teams({ topology: { workflows: { install: { implementation: 'mine.bpmn' } } } });
    await cli.run('plan', source, '-o', join(source, 'mine.bpmn'));
    expect((await cli.exits(1, 'split', source, '-o', 'out')).stderr).toContain('would take the place of "install"');
  });
});
