import { describe, expect, test, vi } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { definitions, declaredInterface, LIFECYCLE, node, properties, service } from '../../support/tosca-xml.js';
import { envelope, post, replyAddress, serve, wsdl, yamlCsar } from './services.js';

const ANSWER = envelope('<createVMResponse><VMIP>10.0.0.7</VMIP></createVMResponse>');
const rest = (values) => yamlCsar({ type: 'topoplan.artifacts.Rest', properties: values });

function xmlCsar(type, values, references = '') {
  return definitions(`<NodeType name="Thing"><Interfaces>
  ${declaredInterface(LIFECYCLE, { install: ['Name', 'Size', '>VMIP'] })}</Interfaces></NodeType>
<ArtifactTemplate id="Call" type="my:${type}">${properties(values)}${references}</ArtifactTemplate>
<NodeTypeImplementation name="Impl" nodeType="my:Thing"><ImplementationArtifacts>
  <ImplementationArtifact artifactType="my:${type}" artifactRef="my:Call"/>
</ImplementationArtifacts></NodeTypeImplementation>
${service(node('vm', 'my:Thing', { Name: 'get_input: Name', Size: 2, VMIP: '' }))}`);
}

async function killDeployment(cli, csar, when, ...options) {
  const deploying = cli.start('deploy', csar, '--name', 'app', '--allow-local', ...options);
  await vi.waitUntil(when, { timeout: 20_000 });
  deploying.kill('SIGKILL');
  await deploying.finished;
}

describe('REST', { timeout: 60_000 }, () => {
  test.each(['127.0.0.1', 'localhost'])(
    'a service at %s is called only with the permission for this machine',
    async (host) => {
      const cli = scratchCli();
      const provider = await serve(() => [200, {}]);
      const csar = cli.write('app.yaml', rest({ url: provider.url.replace('127.0.0.1', host) }));
      expect((await cli.exits(1, 'deploy', csar)).stderr).toContain('--allow-local');
      expect(provider.requests).toEqual([]);
      await cli.run('resume', 'app', '--allow-local');
      expect(provider.requests).toHaveLength(1);
    },
  );

  test('from XML keeps a typed input as text, and the token out of what is shown', async () => {
    const cli = scratchCli();
    const provider = await serve(({ headers }, count) =>
      count === 1 ? [500, headers.authorization] : [201, { vm: { ips: ['10.0.0.7'] } }],
    );
    const values = {
      Url: `${provider.url}/vms`,
      Token: 'sesame-open',
      Body: '<name>{{Name}}</name><again>get_input: Name</again><size>{{Size:integer}}</size>',
      Outputs: '<VMIP>vm.ips.0</VMIP>',
    };
    const csar = cli.write('app.tosca', xmlCsar('Rest', values));
    const name = '"{{Size}}" {{{{ {{{x}}';
    const { stderr } = await cli.exits(1, 'deploy', csar, '--name', 'app', '--allow-local', '--input', `Name=${name}`);
    expect(stderr).toContain('answered 500: Bearer ********');
    await cli.run('resume', 'app');
    expect(JSON.parse(provider.requests[1].body)).toEqual({ name, again: name, size: 2 });
    const shown = JSON.stringify([await cli.json('status', 'app'), await cli.run('logs', 'app', '--json'), stderr]);
    expect(shown).toContain('10.0.0.7');
    expect(shown).not.toContain('sesame');
  });

  test('killed during a POST is repeated only on request', async () => {
    const cli = scratchCli();
    const provider = await serve((_, count) => (count === 1 ? 'hang' : [200, { VMIP: '10.0.0.7' }]));
    await killDeployment(cli, cli.write('app.yaml', rest({ url: provider.url })), () => provider.requests.length);
    expect((await cli.exits(1, 'resume', 'app')).stderr).toContain('resume app --retry');
    expect(provider.requests).toHaveLength(1);
    await cli.run('resume', 'app', '--retry');
    expect(await cli.json('outputs', 'app')).toEqual({ address: '10.0.0.7' });
  });

  test('killed during an idempotent POST sends the same key again', async () => {
    const cli = scratchCli();
    const provider = await serve((_, count) => (count === 1 ? 'hang' : [200, { VMIP: '10.0.0.7' }]));
    const csar = cli.write('app.yaml', rest({ url: provider.url, idempotent: true }));
    await killDeployment(cli, csar, () => provider.requests.length);
    await cli.run('resume', 'app');
    const [first, second] = provider.requests.map(({ headers }) => headers['idempotency-key']);
    expect([second, first]).toEqual([first, expect.any(String)]);
  });

  test('cancelled during a POST is not repeated by resume', async () => {
    const cli = scratchCli();
    const provider = await serve(() => 'hang');
    const deploying = cli.exits(
      1,
      'deploy',
      cli.write('app.yaml', rest({ url: provider.url })),
      '--name',
      'app',
      '--allow-local',
    );
    await vi.waitUntil(() => provider.requests.length, { timeout: 20_000 });
    await cli.run('cancel', 'app');
    await deploying;
    expect((await cli.exits(1, 'resume', 'app')).stderr).toContain('resume app --retry');
    expect(provider.requests).toHaveLength(1);
  });

  test('killed while polling goes on polling', async () => {
    const cli = scratchCli();
    let job = [202];
    const provider = await serve(({ method }) => (method === 'POST' ? [202, '', { location: '/jobs/1' }] : job));
    await killDeployment(cli, cli.write('app.yaml', rest({ url: provider.url })), () => provider.sent('GET').length);
    job = [200, { VMIP: '10.0.0.7' }];
    await cli.run('resume', 'app');
    expect(await cli.json('outputs', 'app')).toEqual({ address: '10.0.0.7' });
    expect(provider.sent('POST')).toHaveLength(1);
  });
});

describe('SOAP', { timeout: 60_000 }, () => {
  test('from YAML uses the WSDL in the CSAR, and prints no warning', async () => {
    const cli = scratchCli();
    const provider = await serve(() => [200, ANSWER]);
    cli.write('app/provider.wsdl', wsdl({ address: provider.url }));
    const artifact = { type: 'topoplan.artifacts.Soap', file: 'provider.wsdl', properties: { operation: 'createVM' } };
    cli.write('app/service.yaml', yamlCsar(artifact));
    expect((await cli.run('deploy', 'app', '--name', 'app', '--allow-local')).stderr).not.toMatch(/warning/i);
    expect(await cli.json('outputs', 'app')).toEqual({ address: '10.0.0.7' });
  });

  test('from XML, killed while it waits for a callback, listens at the same address again', async () => {
    const cli = scratchCli();
    const provider = await serve(({ method }) => (method === 'GET' ? [200, wsdl({ oneWay: true })] : [202]));
    const csar = cli.write('app.tosca', xmlCsar('Soap', { ServiceEndpoint: provider.url, Operation: 'createVM' }));
    await killDeployment(cli, csar, () => provider.sent('POST').length, '--input', 'Name=web');
    const resuming = cli.run('resume', 'app');
    const address = replyAddress(provider.sent('POST')[0]);
    expect(await vi.waitFor(() => post(address, ANSWER), { timeout: 20_000 })).toBe(200);
    await resuming;
    expect(JSON.stringify(await cli.json('status', 'app'))).toContain('10.0.0.7');
    expect(provider.sent('POST')).toHaveLength(1);
  });
});
