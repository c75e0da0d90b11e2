import { describe, expect, test } from 'vitest';
import { implementedType, LIFECYCLE, link, node, properties, readXml, service } from '../../support/tosca-xml.js';

const hostedOn = (guest, host) => link(guest, 'base:HostedOn', host);
const kinds = ({ topology }) => Object.fromEntries(topology.nodes.map(({ name, kind }) => [name, kind]));

describe('parameters of a node', () => {
  const read = (parameters, box = {}) =>
    readXml(
      implementedType('App', { [LIFECYCLE]: { install: parameters } }) +
        service(
          node('App', 'my:App', { Port: 8080, Password: '' }) +
            node('Box', 'base:Server', { Port: 22, Zone: 'a', SSHUser: 'ops', VMPrivateKey: 'KEY', ...box }) +
            node('Java', 'base:WebServer', { Version: 17 }) +
            hostedOn('App', 'Box') +
            link('App', 'base:DependsOn', 'Java'),
        ),
    );

  test('are found on the node, down the stack, by alias and on what it depends on', async () => {
    const { inputsOf } = await read(['Port', 'Zone', 'VMUserName', 'Version', 'Password', 'Absent']);
    expect(inputsOf('App', 'create')).toStrictEqual({
      Port: '8080',
      Zone: 'a',
      VMUserName: 'ops',
      Version: '17',
      Password: '',
      Absent: undefined,
    });
  });

  test.each([
    [{ IP: '10.0.0.1' }, undefined, '10.0.0.1'],
    [{ IP: '10.0.0.1' }, '10.9.9.9', '10.9.9.9'],
    [{ VMIP: '' }, '10.9.9.9', '10.9.9.9'],
    [{}, '10.9.9.9', '10.9.9.9'],
  ])('the address of %j, where a location gave %s', async (declared, supplied, address) => {
    const { inputsOf } = await read(['VMIP'], declared);
    expect(inputsOf('App', 'create', { attributes: { 'Box.public_address': supplied } })).toEqual({ VMIP: address });
  });

  test('outputs go to the nearest property of their name', async () => {
    const { operation } = await read(['>Port', '>Zone', '>Result']);
    expect(operation('App', 'create').outputs.map(({ to }) => to)).toEqual([
      { of: 'self', attribute: 'Port' },
      { of: 'self', node: 'Box', attribute: 'Zone' },
      undefined,
    ]);
  });
});

describe('machines', () => {
  const cloud = implementedType(
    'Cloud',
    {
      CloudProviderInterface: { createVM: ['Secret', 'VMType', '>VMIP', '>VMInstanceID'], terminateVM: ['InstanceId'] },
    },
    { file: 'cloud.war' },
  );
  const onCloud = (lifecycle, appInputs = []) =>
    readXml(
      cloud +
        implementedType('Box', { [LIFECYCLE]: lifecycle }) +
        implementedType('App', { [LIFECYCLE]: { install: appInputs } }) +
        service(
          node('Cloud', 'my:Cloud', { Secret: 'get_input: Secret' }) +
            node('Box', 'my:Box', { VMType: 'get_input: Size', VMUserName: 'ops', VMPort: 2222 }) +
            node('App', 'my:App', { Title: 'get_input: Title' }) +
            hostedOn('Box', 'Cloud') +
            hostedOn('App', 'Box'),
        ),
    );

  test('are known by type or by an address at the bottom of a stack', async () => {
    const result = await readXml(
      `<NodeType name="Ubuntu-VM_22.04-w1"/><NodeType name="Thing"/>${service(
        node('Tier', 'base:Tier') +
          node('Server', 'base:Server') +
          node('Os', 'base:OperatingSystem') +
          node('Stock', 'my:Ubuntu-VM_22.04-w1') +
          node('Pi', 'my:Thing', { IP: 'pi.test' }) +
          node('Saas', 'my:Thing') +
          hostedOn('Server', 'Tier') +
          hostedOn('Os', 'Server'),
      )}`,
    );
    expect(kinds(result)).toEqual({
      Tier: 'provider',
      Server: 'machine',
      Os: 'component',
      Stock: 'machine',
      Pi: 'machine',
      Saas: 'component',
    });
    expect(result.named('Server').operations).toMatchObject([
      { interface: 'Standard', role: 'create', implementations: [] },
      { interface: 'Standard', role: 'delete', implementations: [] },
    ]);
  });

  test('are made and removed by their provider', async () => {
    const result = await onCloud({});
    const state = {
      inputs: { Secret: 's', Size: 'small' },
      attributes: { 'Box.VMIP': '10.0.0.2', 'Box.VMInstanceID': 'i-1' },
    };
    const login = Object.entries(result.named('Box').login).map(([part, value]) => [
      part,
      result.valueOf(value, 'Box', state),
    ]);
    expect(kinds(result)).toEqual({ Cloud: 'provider', Box: 'machine', App: 'component' });
    expect(result.operation('Box', 'create')).toMatchObject({ name: 'createVM', provisions: true });
    expect(result.operation('Box', 'create').outputs[0].to).toEqual({ of: 'self', attribute: 'VMIP' });
    expect(result.inputsOf('Box', 'create', state)).toEqual({ Secret: 's', VMType: 'small' });
    expect(result.inputsOf('Box', 'delete', state)).toEqual({ InstanceId: 'i-1' });
    expect(Object.fromEntries(login)).toEqual({ address: '10.0.0.2', port: '2222', user: 'ops' });
  });

  test.each([
    [[], ['Title']],
    [['VMType'], ['Size', 'Title']],
  ])('inputs that a location makes needless are optional, unless a script reads %j', async (reads, required) => {
    const { topology } = await onCloud({}, reads);
    expect(topology.inputs.filter((input) => input.required).map(({ name }) => name)).toEqual(required);
  });

  test('their own install script still runs once the provider has made them', async () => {
    expect((await onCloud({ install: [] })).operation('Box', 'configure').name).toBe('install');
    expect((await onCloud({ install: [], configure: [] })).codes).toEqual(['lifecycle-clash']);
  });

  test.each([
    ['make.war', true],
    ['prepare.sh', undefined],
  ])('their own install by %s provisions: %s', async (file, provisions) => {
    const { operation } = await readXml(
      implementedType('Box', { [LIFECYCLE]: { install: [] } }, { parent: 'base:Server', file }) +
        service(node('Box', 'my:Box')),
    );
    expect(operation('Box', 'create').provisions).toBe(provisions);
  });

  test('a container without an image is a machine, and its engine is taken to run', async () => {
    const result = await readXml(
      implementedType('Engine', { Docker: { startContainer: [] }, [LIFECYCLE]: { install: [] } }, { file: 'e.war' }) +
        implementedType('Container', { ContainerManagementInterface: { runScript: [] } }, { file: 'c.war' }) +
        service(
          node('Engine', 'my:Engine') +
            node('Container', 'my:Container') +
            node('Web', 'base:WebServer') +
            hostedOn('Container', 'Engine') +
            hostedOn('Web', 'Container'),
        ),
    );
    expect(kinds(result)).toEqual({ Engine: 'provider', Container: 'machine', Web: 'component' });
    expect(result.operation('Container', 'create')).toMatchObject({ name: 'startContainer', provisions: true });
    expect(result.operation('Engine', 'create')).toBeUndefined();
  });
});

describe('connections', () => {
  const connected = (types, { type = 'base:ConnectsTo', rest = '' } = {}) =>
    readXml(
      types +
        service(
          node('App', 'my:App', { Name: 'app', Title: 'Shop' }) +
            node('Db', 'my:Db', { Name: 'db' }) +
            node('A', 'base:Server', { VMIP: '10.0.0.1' }) +
            node('B', 'base:Server', { VMIP: '10.0.0.2' }) +
            hostedOn('App', 'A') +
            hostedOn('Db', 'B') +
            link('App', type, 'Db', properties({ Pool: 5 })) +
            rest,
        ),
    );
  const plainDb = '<NodeType name="Db"/>';

  test('connectTo looks at the relationship, the other end and its own, in that order', async () => {
    const parameters = ['Pool', 'Name', 'Title', 'IP', 'SOURCE_Name', 'SOURCE_IP', 'TARGET_Name'];
    const { inputsOf, operation, named, codes } = await connected(
      implementedType('App', { Links: { connectTo: parameters } }) +
        implementedType('Db', { Links: { connectTo: ['Name'] } }),
      { rest: link('Db', 'base:ConnectsTo', 'App') },
    );
    expect([codes, named('App_Db').kind]).toEqual([[], 'connection']);
    expect(Object.values(inputsOf('App_Db', 'add_target'))).toEqual([
      '5',
      'db',
      'Shop',
      '10.0.0.2',
      'app',
      '10.0.0.1',
      'db',
    ]);
    expect(inputsOf('App_Db', 'add_source')).toEqual({ Name: 'app' });
    expect(['add_target', 'add_source'].map((role) => operation('App_Db', role))).toMatchObject([
      { interface: 'Links', interrupts: true, implementations: [{ runsOn: 'source', convention: 'opentosca' }] },
      { interface: 'Links/target', implementations: [{ runsOn: 'target' }] },
    ]);
  });

  test('the first connectTo that fits the connection is taken', async () => {
    const { named } = await connected(
      plainDb +
        implementedType('App', {
          'c/target': { connectTo: [] },
          'c/source/Cache': { connectTo: [] },
          'c/queue': { connectTo: ['Queue'] },
          'c/source/Db': { connectTo: ['Name', 'Queue?'] },
          'c/nonInterruptive': {},
        }),
    );
    expect(named('App_Db').operations.map((operation) => [operation.interface, operation.interrupts])).toEqual([
      ['c/source/Db', undefined],
    ]);
  });

  test('a connectTo that fits no connection is pointed out', async () => {
    const { diagnostics } = await connected(plainDb + implementedType('App', { Links: { connectTo: ['Queue'] } }));
    expect(diagnostics).toMatchObject([{ code: 'connect-not-run', message: expect.stringContaining('Queue') }]);
  });

  test('interop scripts get all properties, and configuring an endpoint needs the target first', async () => {
    const interop = { file: 'scripts/extra.sh', values: { PrimaryScript: 'scripts/main.sh' } };
    const { inputsOf, operation, named } = await connected(
      plainDb +
        implementedType('App', { [LIFECYCLE]: { install: [] } }, interop) +
        implementedType(
          'Uses',
          { Source: { preConfigureEndpoint: [] } },
          { ...interop, kind: 'Relationship', parent: 'base:ConnectsTo' },
        ),
      { type: 'my:Uses' },
    );
    expect(operation('App', 'create').implementations).toMatchObject([
      { convention: 'interop', artifact: { files: ['scripts/main.sh', 'scripts/extra.sh'] } },
    ]);
    expect(inputsOf('App', 'create')).toEqual({ Name: 'app', Title: 'Shop', PublicIP: '10.0.0.1' });
    expect(named('App_Db').kind).toBe('dependency');
    expect(inputsOf('App_Db', 'pre_configure_source')).toMatchObject({
      Pool: '5',
      Source_Name: 'app',
      Source_PublicIP: '10.0.0.1',
      Target_Name: 'db',
      Target_PublicIP: '10.0.0.2',
    });
  });
});
