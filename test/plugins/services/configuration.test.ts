import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configuredPlugins, loadConfiguration } from '../../../src/platform/configuration/configuration.js';
import { scratchCli } from '../../support/cli.js';
import { folderWith } from '../../support/csar-files.js';
import { yamlCsar } from './services.js';

describe('config.yaml', () => {
  test('need not exist, and may be empty', async () => {
    const home = join(folderWith({}), 'home');
    expect((await configuredPlugins(home)).map(({ name }) => name)).toContain('rest');
    expect(existsSync(home)).toBe(false);
    for (const text of ['', '# nothing yet\n']) {
      expect(await loadConfiguration(folderWith({ 'config.yaml': text }))).toEqual({ plugins: [], drivers: [] });
    }
  });

  test('is read as people save it', async () => {
    const text =
      '\uFEFFtomcat:\r\n  url: http://cat:8080\r\n  user: ann\r\n  password: 007\r\ncallback: { port: 87 }\r\n';
    expect(await loadConfiguration(folderWith({ 'config.yaml': text }))).toMatchObject({
      tomcat: { url: 'http://cat:8080/', user: 'ann', password: '007' },
      callback: { port: 87 },
    });
  });

  test('has all its mistakes reported with their lines', async () => {
    const home = folderWith({
      'config.yaml': `tomcat:
  url: cat:8080
  user: ann
  pasword: sesame
callback: { port: many }
extensions:
  - absent.mjs
  - broken.mjs
  - empty.mjs
  - partial.mjs`,
      'broken.mjs': 'throw new Error("no licence");',
      'empty.mjs': 'export default {};',
      'partial.mjs': 'export const plugins = [{ name: "half" }];',
    });
    const { diagnostics } = await loadConfiguration(home).catch((error) => error);
    expect(diagnostics.map(({ line, message }) => `${line} ${message}`).toSorted()).toEqual(
      [
        /^1 .*needs password/,
        /^10 .*runsOn/,
        /^2 .*http:/,
        /^4 .*Did you mean "password"/,
        /^5 .*65535/,
        /^7 .*does not exist/,
        /^8 .*no licence/,
        /^9 .*has to export/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });
});

describe('an extension', { timeout: 60_000 }, () => {
  const EXTENSION = `export const plugins = [{
    name: 'ticket',
    runsOn: 'service',
    accepts: ({ types }) => types.includes('acme.Ticket'),
    async invoke({ properties, inputs, checkpoint, saveCheckpoint }) {
      if (checkpoint) return { outputs: { VMIP: [properties.desk, inputs.Name, checkpoint].join('/') } };
      await saveCheckpoint('filed');
      throw Object.assign(new Error('The desk is closed.'), { code: 'closed', outcome: 'pending' });
    },
  }];
  export const drivers = [{
    name: 'acme',
    create({ region }) {
      if (!region) throw new Error('It needs a region.');
      return { level: 'machine', obtain: async () => ({ attributes: { public_address: region } }), async release() {} };
    },
  }];`;

  function extended() {
    const cli = scratchCli();
    cli.write('home/acme.mjs', EXTENSION);
    cli.write('home/config.yaml', 'extensions: [./acme.mjs]');
    return cli;
  }

  test('gives the command line a plugin', async () => {
    const cli = extended();
    const csar = cli.write('app.yaml', {
      ...yamlCsar({ type: 'acme.Ticket', properties: { desk: 'north' } }),
      artifact_types: { 'acme.Ticket': { derived_from: 'tosca.artifacts.Implementation' } },
    });
    expect((await cli.exits(1, 'deploy', csar, '--name', 'app')).stderr).toContain('The desk is closed.');
    await cli.run('resume', 'app');
    expect(await cli.json('outputs', 'app')).toEqual({ address: 'north/web/filed' });
  });

  test('gives the command line a driver', async () => {
    const cli = extended();
    const csar = cli.write('app.yaml', {
      tosca_definitions_version: 'tosca_simple_yaml_1_3',
      topology_template: {
        node_templates: { vm: { type: 'Compute' } },
        outputs: { address: { value: { get_attribute: ['vm', 'public_address'] } } },
      },
    });
    const deploy = ['deploy', csar, '--name', 'app', '--location', 'far'];
    cli.locations({ far: { driver: 'acme' } });
    expect((await cli.exits(1, ...deploy)).stderr).toContain('Location "far": It needs a region.');
    cli.locations({ far: { driver: 'acme', region: 'north' } });
    await cli.run(...deploy);
    expect(await cli.json('outputs', 'app')).toEqual({ address: 'north' });
  });
});
