import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { scratchCli } from '../support/cli.js';

/** Each operation signs the journal. Files in `control/` make it fail, wait, or do nothing. */
const SCRIPT = `set -eu
step=$TOPOPLAN_NODE.$TOPOPLAN_OPERATION@$TOPOPLAN_LOCATION
echo "$step" >>"$FOLDER/journal"
while [ -e "$FOLDER/control/hold $step" ]; do sleep 0.02; done
[ ! -e "$FOLDER/control/fail $step" ]
[ ! -e "$FOLDER/control/idle $step" ] || exit 0
case $step in
db.create@*) : >records ;;
db.backup@*) cat records >"$TOPOPLAN_STATE" ;;
db.restore@*) cat "$TOPOPLAN_STATE" >records ;;
db.delete@*) rm records ;;
esac
`;

/** `web` writes to `db`, which shares its machine with `cache`. `queue` holds data that it cannot hand over. */
function topology(folder: string, overrides: object) {
  const operations = (...names: string[]) => ({
    inputs: { FOLDER: folder },
    operations: Object.fromEntries(names.map((name) => [name, overrides[name] ?? 'step.sh'])),
  });
  const Standard = operations('create', 'start', 'stop', 'delete');
  const type = 'tosca.nodes.SoftwareComponent';
  const on = (host: string, more = {}) => ({ type, requirements: [{ host }], interfaces: { Standard }, ...more });
  return {
    tosca_definitions_version: 'tosca_simple_yaml_1_3',
    interface_types: { State: { derived_from: 'tosca.interfaces.Root', operations: { backup: {}, restore: {} } } },
    node_types: { Store: { derived_from: type, interfaces: { State: { type: 'State' } } } },
    topology_template: {
      node_templates: {
        front: { type: 'tosca.nodes.Compute' },
        back: { type: 'tosca.nodes.Compute' },
        web: on('front', { requirements: [{ host: 'front' }, { dependency: 'db' }] }),
        queue: on('front', { metadata: { stateful: true } }),
        cache: on('back', { artifacts: { code: { type: 'tosca.artifacts.Deployment', file: 'step.sh' } } }),
        db: on('back', { type: 'Store', interfaces: { Standard, State: operations('backup', 'restore') } }),
      },
    },
  };
}

/** A small application, deployed as `app` in `east` with one record, and an empty journal. */
export async function deployedNotebook(operations = {}) {
  const cli = scratchCli();
  const paas = { driver: 'cloudfoundry', api: 'http://127.0.0.1:1', org: 'o', space: 's', cfHome: cli.folder };
  const dead = { driver: 'ssh', hosts: ['127.0.0.1:1'], password: 'unused' };
  cli.locations({ east: { driver: 'local' }, west: { driver: 'local' }, paas, dead });
  cli.write('csar/step.sh', SCRIPT);
  cli.write('csar/service.yaml', topology(cli.folder, operations));
  await cli.run('deploy', 'csar', '--name', 'app', '--location', 'east');

  const hosts = () => readdirSync(join(cli.home, 'hosts')).map((name) => join(cli.home, 'hosts', name));
  const recordFiles = () =>
    hosts()
      .map((host) => join(host, 'records'))
      .filter(existsSync);
  const journal = () => readFileSync(join(cli.folder, 'journal'), 'utf8').split('\n').filter(Boolean);
  cli.write(recordFiles()[0], 'first');
  cli.write('journal', '');
  return {
    cli,
    hosts,
    journal,
    /** What each copy of the database holds. */
    records: () => recordFiles().map((file) => readFileSync(file, 'utf8')),
    setRecords: (text: string) => cli.write(recordFiles()[0], text),
    reached: (step: string) => expect.poll(journal, { timeout: 30_000 }).toContain(step),
    /** Returns a function that ends it. */
    arrange: (what: 'hold' | 'fail' | 'idle', step: string) => {
      const file = cli.write(`control/${what} ${step}`, '');
      return () => rmSync(file);
    },
    /** Each instance as `node@location`, if it runs. */
    running: async (): Promise<string[]> => {
      const { nodes } = await cli.json('status', 'app');
      return nodes
        .flatMap(({ node, location, state }) => (state === 'started' ? `${node}@${location}` : []))
        .toSorted();
    },
  };
}

export const AS_DEPLOYED = ['back@east', 'cache@east', 'db@east', 'front@east', 'queue@east', 'web@east'];
