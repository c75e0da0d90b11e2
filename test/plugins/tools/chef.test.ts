import { expect, it } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { attributeOutputs, given, lifecycle, readLocal, standIns, tarred, yamlCsar } from './csars.js';

/** Stands in for Chef: it records how it was called, and what it would have found. */
const CHEF_CLIENT = `run=$HOME/$TOPOPLAN_OPERATION
echo "$@" >"$run.arguments"
cp "$6" "$run.json"
(cd "$(dirname "$4")/cookbooks" && find . -type f | sort) >"$run.files"
[ -z "$7" ] || { cat "$7"; exit 1; }
echo url=http://shop >>"$TOPOPLAN_OUTPUTS"`;

it('hands Chef its cookbooks, run list and attributes', async () => {
  const cli = scratchCli();
  standIns(cli, { 'chef-client': CHEF_CLIENT });
  const chef = (file, properties) => ({ type: 'topoplan.artifacts.Chef', file, properties });
  const csar = yamlCsar(
    {
      attributes: { url: { type: 'string' } },
      ...lifecycle({
        create: {
          implementation: {
            primary: chef('shop-1.0.0.tgz', { recipe: 'shop::web, apache' }),
            dependencies: ['cookbooks'],
          },
          inputs: given({ ports: [80], password: 'hush-hush' }),
        },
        modify: { implementation: { primary: chef('modify.rb') } },
      }),
    },
    {
      'shop-1.0.0.tgz': tarred({ 'shop/metadata.rb': "name 'shop'", 'shop/recipes/web.rb': '' }),
      'cookbooks/apache/recipes/default.rb': '',
      'modify.rb': "raise 'no luck'",
    },
    { outputs: attributeOutputs('url') },
  );
  await cli.run('deploy', csar, '--name', 'shop', '--location', 'local');
  expect(readLocal(cli, 'create.arguments')).toMatch(/^--local-mode --no-color --config \S+ --json-attributes \S+\n$/);
  expect(readLocal(cli, 'create.files')).toBe(
    './apache/recipes/default.rb\n./shop/metadata.rb\n./shop/recipes/web.rb\n',
  );
  const inputs = { ports: [80], password: 'hush-hush' };
  expect(JSON.parse(readLocal(cli, 'create.json'))).toEqual({
    ...inputs,
    shop: inputs,
    run_list: ['recipe[shop::web]', 'recipe[apache]'],
  });
  expect(await cli.json('outputs', 'shop')).toEqual({ url: 'http://shop' });
  expect((await cli.exits(1, 'invoke', 'shop', 'app', 'modify')).stderr).toContain('no luck');
});
