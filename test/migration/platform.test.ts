import { expect, onTestFinished, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { startCloudFoundry } from '../support/cloud-foundry/index.js';

const SERVER = "require('http').createServer((_, to) => to.end(JSON.stringify(process.env))).listen(process.env.PORT);";

const service = (...targets: string[]) => ({
  type: 'Service',
  artifacts: { code: { type: 'tosca.artifacts.Deployment', file: 'code' } },
  requirements: [{ host: 'vm' }, ...targets.map((node) => ({ dependency: { node, relationship: 'Calls' } }))],
});

const TOPOLOGY = {
  tosca_definitions_version: 'tosca_simple_yaml_1_3',
  node_types: {
    Service: {
      derived_from: 'tosca.nodes.SoftwareComponent',
      attributes: { url: { type: 'string' } },
      interfaces: {
        Standard: {
          operations: { start: { implementation: 'never.sh', inputs: { MODE: { type: 'string', default: 'live' } } } },
        },
      },
    },
  },
  relationship_types: {
    Calls: {
      derived_from: 'tosca.relationships.DependsOn',
      interfaces: {
        Configure: {
          operations: {
            add_target: {
              implementation: 'never.sh',
              inputs: {
                URL: { type: 'string', default: { get_attribute: ['TARGET', 'url'] } },
                FORMAT: { type: 'string', default: 'json' },
              },
            },
          },
        },
      },
    },
  },
  topology_template: {
    node_templates: {
      vm: { type: 'Compute' },
      web: service('search', 'price-list'),
      search: service(),
      'price-list': service(),
    },
  },
};

test('on a platform no host is made and no script runs, and each target has variables of its own', async () => {
  const cf = await startCloudFoundry();
  onTestFinished(() => cf.stop());
  const cli = scratchCli();
  cli.locations({ paas: cf.location });
  cli.write('csar/service.yaml', TOPOLOGY);
  cli.write('csar/never.sh', 'exit 1');
  cli.write('csar/code/Procfile', 'web: node server.js');
  cli.write('csar/code/server.js', SERVER);
  await cli.run('deploy', 'csar', '--name', 'app', '--location', 'paas');

  const { nodes } = await cli.json('status', 'app');
  const urls = Object.fromEntries(nodes.map(({ node, attributes }) => [node, attributes.url]));
  expect(Object.keys(urls).toSorted()).toEqual(['price-list', 'search', 'web']);
  const variables = await (await fetch(urls.web)).json();
  expect(variables).toMatchObject({
    MODE: 'live',
    FORMAT: 'json',
    SEARCH_URL: urls.search,
    PRICE_LIST_URL: urls['price-list'],
  });
  expect(variables).not.toHaveProperty('URL');
});
