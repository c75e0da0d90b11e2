import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { attributeOutputs, given, lifecycle, readLocal, yamlCsar } from './csars.js';

const charm = (file, properties) => ({ primary: { type: 'topoplan.artifacts.Juju', file, properties } });
const hook = (body) => `#!/bin/sh\nset -e\nexec >>"$HOME/trace"\n${body}\n`;

it('runs the hooks of two related charms, and answers their tools', async () => {
  const cli = scratchCli();
  const title = 'A "quoted"\\\n\tcafé';
  const web = charm('charms/web');
  const relation = (file, name, rest) => ({ implementation: charm(file, { relation: name }), ...rest });
  const csar = yamlCsar(
    {
      attributes: { opened_ports: { type: 'string' }, workload_status: { type: 'string' } },
      requirements: [{ db: { capability: 'Node', relationship: 'Uses' } }],
      ...lifecycle({
        create: { implementation: web, inputs: given({ title, debug: true }) },
        configure: { implementation: web },
        start: { implementation: web },
        modify: { implementation: web, inputs: given({ port: 81 }) },
      }),
    },
    {
      'charms/web/config.yaml':
        'options:\n  port: {type: int, default: 80}\n  title: {default: none}\n  theme: {type: string}',
      'charms/web/hooks/install': hook(`config-get --all --format=json >"$HOME/config.json"
juju-log -l INFO installing; echo "$JUJU_UNIT_NAME $(config-get debug) $(config-get theme --format json) $(is-leader)"`),
      'charms/web/hooks/start': hook('open-port "$(config-get port)"; open-port 53/UDP; status-set active Ready'),
      'charms/web/hooks/config-changed':
        hook(`for id in $(relation-ids db); do for unit in $(relation-list -r "$id"); do
  echo "port $(config-get port), $unit as $(relation-get -r "$id" user "$unit")"; done; done`),
      'charms/web/hooks/db-relation-changed': hook(
        'echo "changed $JUJU_REMOTE_UNIT $(relation-get --format=json -) $(relation-list --format json)"',
      ),
      'charms/web/hooks/db-relation-broken': hook('echo broken >"$FAREWELL"'),
      'charms/db/hooks/clients-relation-joined': hook(
        'relation-set user="${JUJU_REMOTE_UNIT%/*}-user" "host=$(unit-get private-address)"',
      ),
    },
    {
      sections: {
        relationship_types: {
          Uses: {
            derived_from: 'ConnectsTo',
            attributes: { user: { type: 'string' }, host: { type: 'string' } },
            interfaces: {
              Configure: {
                operations: {
                  add_source: relation('charms/db', 'clients'),
                  add_target: relation('charms/web', 'db', {
                    inputs: given({
                      user: { get_attribute: ['SELF', 'user'] },
                      host: { get_attribute: ['SELF', 'host'] },
                    }),
                  }),
                  remove_target: relation('charms/web', 'db'),
                },
              },
            },
          },
        },
      },
      template: { requirements: [{ host: 'box' }, { db: 'store' }] },
      nodes: { store: { type: 'SoftwareComponent', requirements: [{ host: 'box' }] } },
      outputs: attributeOutputs('opened_ports', 'workload_status'),
    },
  );
  await cli.run('deploy', csar, '--name', 'shop', '--location', 'local');
  await cli.run('invoke', 'shop', 'app', 'modify');
  expect(JSON.parse(readLocal(cli, 'config.json'))).toEqual({ title, debug: true, port: 80 });
  expect(readLocal(cli, 'trace').trim().split('\n')).toEqual([
    'app/0 True null True',
    'changed store/0 {"host":"127.0.0.1","user":"app-user"} ["store/0"]',
    'port 81, store/0 as app-user',
  ]);
  expect(await cli.json('outputs', 'shop')).toEqual({ opened_ports: '53/udp,80/tcp', workload_status: 'active' });

  cli.env.FAREWELL = cli.write('farewell', '');
  await cli.run('undeploy', 'shop', '--yes');
  expect(readFileSync(cli.env.FAREWELL, 'utf8')).toBe('broken\n');
});

it('runs an action, and fails with a hook or an action that fails', async () => {
  const cli = scratchCli();
  const implementation = charm('web');
  const csar = yamlCsar(
    {
      attributes: { dump: { type: 'string' } },
      interfaces: {
        Standard: { operations: { modify: { implementation: charm('web/hooks/upgrade-charm') } } },
        Tasks: {
          type: 'tosca.interfaces.Root',
          operations: {
            export: { implementation, inputs: given({ to: 'tape' }) },
            purge: { implementation },
            absent: { implementation },
          },
        },
      },
    },
    {
      'web/hooks/upgrade-charm': hook('relation-get user'),
      'web/actions/export': hook('action-set "dump=$(action-get to)"'),
      'web/actions/purge': hook('action-fail "Nothing to purge"'),
    },
    { outputs: attributeOutputs('dump') },
  );
  await cli.run('deploy', csar, '--name', 'shop', '--location', 'local');
  await cli.run('invoke', 'shop', 'app', 'export');
  expect(await cli.json('outputs', 'shop')).toEqual({ dump: 'tape' });
  const failure = async (operation) => (await cli.exits(1, 'invoke', 'shop', 'app', operation)).stderr;
  expect(await failure('purge')).toContain('Nothing to purge');
  expect(await failure('absent')).toContain('has no hook or action "absent"');
  expect(await failure('modify')).toContain('no relation id specified');
});
