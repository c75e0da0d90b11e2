import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { dump } from 'js-yaml';
import { scratchCli } from '../../support/cli.js';
import { folderWith, zipWith } from '../../support/csar-files.js';
import { startSshd } from '../../support/sshd.js';

/** A folder with a node `app` on a machine `box`. `app` is the body of its type, and `rest` goes into the topology. */
export function yamlCsar(app, files, { nodes = {}, template = {}, types = {}, sections = {}, ...rest } = {}) {
  const service = {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    ...sections,
    node_types: { App: { derived_from: 'SoftwareComponent', ...app }, ...types },
    topology_template: {
      node_templates: {
        box: { type: 'Compute' },
        app: { type: 'App', requirements: [{ host: 'box' }], ...template },
        ...nodes,
      },
      ...rest,
    },
  };
  return folderWith({ 'service.yaml': dump(service, { noRefs: true, skipInvalid: true }), ...files });
}

export const lifecycle = (operations) => ({ interfaces: { Standard: { operations } } });
export const given = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { type: 'any', value }]));
export const attributeOutputs = (...names) =>
  Object.fromEntries(names.map((name) => [name, { value: { get_attribute: ['app', name] } }]));

export async function zipped(files) {
  return readFileSync(await zipWith(files));
}

/** The command line with the location `lab`, whose one host is behind a real sshd. */
export async function cliWithSshd(location = {}, options = {}) {
  const cli = scratchCli();
  const sshd = await startSshd(options);
  onTestFinished(() => sshd.stop());
  const { user, privateKeyFile, port } = sshd;
  const locate = (more) =>
    cli.locations({ lab: { driver: 'ssh', user, privateKeyFile, hosts: [`127.0.0.1:${port}`], ...more } });
  locate(location);
  return { cli, sshd, locate, onHost: (path) => readFileSync(join(sshd.home, path), 'utf8') };
}

/** The path of the one file of that name in the data folder, where local hosts have their homes. */
export function findFile(cli, name) {
  const found = readdirSync(cli.home, { recursive: true }).find((path) => `/${String(path)}`.endsWith(`/${name}`));
  return found && join(cli.home, String(found));
}

export const readLocal = (cli, name) => readFileSync(findFile(cli, name), 'utf8');

/** Puts shell scripts of the test's own in front of the programs that local hosts find. */
export function standIns(cli, programs) {
  for (const [name, body] of Object.entries<string>(programs))
    chmodSync(cli.write(`bin/${name}`, `#!/bin/sh\n${body}`), 0o755);
  cli.env.PATH = `${join(cli.folder, 'bin')}:${cli.env.PATH}`;
}

export function tarred(files) {
  return execFileSync('tar', ['-czf', '-', '-C', folderWith(files), '.']);
}
