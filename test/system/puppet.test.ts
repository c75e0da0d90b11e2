import { describe, expect, it } from 'vitest';
import {
  attributeOutputs,
  cliWithSshd,
  given,
  lifecycle,
  readLocal,
  yamlCsar,
  zipped,
} from '../plugins/tools/csars.js';
import { scratchCli } from '../support/cli.js';

const sections = { artifact_types: { Puppet: { derived_from: 'tosca.artifacts.Implementation' } } };

describe('Puppet', () => {
  it('applies a manifest with facts and the modules beside it, and fails with a resource', async () => {
    const { cli, sshd, onHost } = await cliWithSshd();
    const inputs = given({ Home: sshd.home, DBName: 'Café $x', site: { ports: [80, 443] }, name: 'shop' });
    const csar = yamlCsar(
      {
        attributes: { url: { type: 'string' } },
        ...lifecycle({ create: { implementation: 'manifests/site.pp', inputs }, modify: 'manifests/broken.pp' }),
      },
      {
        'manifests/site.pp': `include shop
file { $facts['topoplan_outputs']: content => "url=http://shop:\${facts['site']['ports'][0]}\\n" }`,
        'modules/shop/manifests/init.pp': `class shop {
  file { "\${facts['home']}/shop.conf":
    content => "\${facts['dbname']} \${facts['topoplan_inputs']['name']} \${facts['topoplan_node']}" }
}`,
        'manifests/broken.pp': `exec { '/bin/true': } exec { '/bin/false': }`,
      },
      { outputs: attributeOutputs('url') },
    );
    await cli.run('deploy', csar, '--name', 'shop', '--location', 'lab');
    expect(onHost('shop.conf')).toBe('Café $x shop app');
    expect(await cli.json('outputs', 'shop')).toEqual({ url: 'http://shop:80' });
    expect((await cli.exits(1, 'invoke', 'shop', 'app', 'modify')).stderr).toContain('broken.pp exited with status 6');
  });

  it("gives a packed module's class the inputs that it declares", async () => {
    const cli = scratchCli();
    const csar = yamlCsar(
      lifecycle({
        create: {
          implementation: { primary: { type: 'Puppet', file: 'acme-shop-1.2.0.zip' } },
          inputs: given({ port: 80, 'db-password': '%{facts.kernel}%', undeclared: true }),
        },
      }),
      {
        'acme-shop-1.2.0.zip': await zipped({
          'acme-shop-1.2.0/manifests/init.pp': `class shop(Integer $port, String $db_password, $user = 'www') {
  file { "\${facts['topoplan_home']}/shop.conf": content => "\${$port + 1} \${db_password} \${user}" }
}`,
        }),
      },
      { sections },
    );
    await cli.run('deploy', csar, '--location', 'local');
    expect(readLocal(cli, 'shop.conf')).toBe('81 %{facts.kernel}% www');
  });
});
