import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { folderWith, readAndClose } from '../../support/csar-files.js';
import {
  declaredInterface,
  definitions,
  implementedType,
  LIFECYCLE,
  link,
  node,
  policy,
  properties,
  readXml,
  service,
} from '../../support/tosca-xml.js';

describe('types and properties', () => {
  test('come through imports that refer to each other, with defaults from both forms of definition', async () => {
    const { codes, named, topology, valueOf } = await readXml(
      `<Import location="../types/web%20types.xml"/>
      <NodeType name="Shop"><DerivedFrom typeRef="my:Web"/><wy:PropertiesDefinition>
        <wy:properties><wy:key>Title</wy:key></wy:properties><wy:properties><wy:key>Url</wy:key></wy:properties>
      </wy:PropertiesDefinition></NodeType>
      ${service(node('Shop', 'my:Shop', { Title: '\n get_input:Name ', Paths: '<Path>a</Path><Path>b</Path>' }))}`,
      {
        'types/web types.xml': definitions(`<Import location="../Definitions/shop.tosca"/>
          <Import location="web.xsd" importType="http://www.w3.org/2001/XMLSchema"/>
          <NodeType name="Web"><DerivedFrom typeRef="base:WebServer"/><PropertiesDefinition element="my:Web"/></NodeType>`),
        'types/web.xsd': `<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="urn:shop" xmlns:my="urn:shop">
          <element name="Web" type="my:tWeb"/><complexType name="tWeb"><sequence>
          <element name="Port" default="080"/><element name="Paths"/></sequence></complexType></schema>`,
      },
    );
    const values = Object.entries(named('Shop').properties).map(([name, { value }]) => [
      name,
      value && valueOf(value, 'Shop', { inputs: { Name: 'Books' } }),
    ]);
    expect(codes).toEqual([]);
    expect(named('Shop').types).toEqual(['{urn:shop}Shop', '{urn:shop}Web', expect.stringMatching(/}WebServer$/)]);
    expect(Object.fromEntries(values)).toEqual({
      Port: '080',
      Paths: { Path: ['a', 'b'] },
      Title: 'Books',
      Url: undefined,
    });
    expect(topology.inputs).toMatchObject([{ name: 'Name', required: true }]);
  });

  test.each([
    ['', ['start', 'install']],
    [' targetNamespace="urn:shop"', ['start']],
  ])('an inherited interface is merged, unless Winery wrote the type (%j)', async (mark, names) => {
    const { named } = await readXml(
      `${implementedType('Base', { [LIFECYCLE]: { install: [], start: [] } })}
      <NodeType name="App"${mark}><DerivedFrom typeRef="my:Base"/>
      <Interfaces>${declaredInterface(LIFECYCLE, { start: [] })}</Interfaces></NodeType>${service(node('App', 'App'))}`,
    );
    expect(named('App').operations.map(({ name }) => name)).toEqual(names);
  });

  test('all problems are reported at once', async () => {
    const { codes } = await readXml(
      `<Import location="https://types.test/web.xml"/><NodeType name="A"><DerivedFrom typeRef="my:A"/></NodeType><NodeType name="A"/>
      ${service(`${node('a', 'my:A')}${node('b', 'oops:B')}${node('c', 'my:C')}<Nodetemplate/>
        <NodeTemplate id="d" type="base:Server" minInstances="two"/>${link('a', 'base:HostedOn', 'e')}
        ${link('b', 'base:HostedOn', 'c')}${link('c', 'base:HostedOn', 'b')}`)}`,
    );
    expect(codes).toEqual([
      'duplicate-definition',
      'remote-import',
      'unknown-element',
      'inheritance-cycle',
      'unknown-prefix',
      'unknown-type',
      'scaling-bounds',
      'unknown-node',
      'dependency-cycle',
    ]);
  });
});

test('a relationship may end at a requirement and a capability', async () => {
  const { topology, named } = await readXml(
    service(`${link('needs', 'base:DeployedOn', 'offers')}
      ${node('App', 'base:WebServer', {}, '<Requirements><Requirement id="needs" name="host"/></Requirements>')}
      <NodeTemplate id="Box" type="base:Server" minInstances="2" maxInstances="unbounded">
        <Capabilities><Capability id="offers" name="os" type="my:Os"/></Capabilities></NodeTemplate>`),
  );
  expect(topology.relationships).toMatchObject([
    { source: 'App', target: 'Box', requirement: 'host', capability: 'os', kind: 'hosting' },
  ]);
  expect([named('App').scaling, named('Box').scaling]).toEqual([undefined, { min: 2, initial: 2 }]);
});

describe('artifacts', () => {
  const template = (id, references, content = '') =>
    `<ArtifactTemplate id="${id}" type="my:Files">${content}<ArtifactReferences>${references}</ArtifactReferences></ArtifactTemplate>`;

  test('the most specific implementation comes first', async () => {
    const { operation } = await readXml(
      `${implementedType('Base', { [LIFECYCLE]: { install: [] } })}
      <NodeType name="App"><DerivedFrom typeRef="my:Base"/></NodeType>
      ${template('Call', '', properties({ Method: 'GET', Url: 'http://shop.test' }))}
      <NodeTypeImplementation name="AppImpl" nodeType="my:App"><ImplementationArtifacts>
        <ImplementationArtifact name="whole" artifactType="my:WAR" interfaceName="${LIFECYCLE}"/>
        <ImplementationArtifact name="exact" artifactRef="my:Call" operationName="install"><Method>PUT</Method></ImplementationArtifact>
      </ImplementationArtifacts></NodeTypeImplementation>${service(node('App', 'my:App'))}`,
    );
    const artifacts = operation('App', 'create').implementations.map(({ artifact }) => artifact);
    expect(artifacts.map(({ name }) => name)).toEqual(['exact', 'whole', 'BaseCode']);
    expect(artifacts[0].properties).toMatchObject({ Method: { value: 'PUT' }, Url: { value: 'http://shop.test' } });
  });

  test('references are decoded once, patterns are expanded, and files get their places', async () => {
    const { named } = await readXml(
      template(
        'Site',
        `<ArtifactReference reference="at/urn%253Ashop/100%25.txt"/>
        <ArtifactReference reference="www"><Include pattern="*.php"/><Exclude pattern="test*"/></ArtifactReference>`,
      ) +
        service(
          node(
            'App',
            'base:WebServer',
            {},
            `<DeploymentArtifacts><DeploymentArtifact name="site" artifactRef="my:Site">
          <Context><FileDeploymentInformation fileReference="www/a.php"><DeploymentLocation path="/srv/a.php"/>
          </FileDeploymentInformation></Context></DeploymentArtifact></DeploymentArtifacts>`,
          ),
        ),
      { 'www/a.php': '', 'www/test.php': '', 'www/a.css': '', 'www/lib/b.php': '' },
    );
    expect(named('App').artifacts.map(({ files, deployPath }) => [files, deployPath])).toEqual([
      [['at/urn%3Ashop/100%.txt'], undefined],
      [['www/a.php'], '/srv/a.php'],
    ]);
  });

  test.each([
    [
      'unsupported',
      'base:WebServer',
      '<FileDeploymentInformation><DeploymentLocation path="/srv/key"><segment name="key" permissions="600"/></DeploymentLocation></FileDeploymentInformation>',
    ],
    ['artifact-not-installed', 'my:Service', '<PackageInformation packageName="php"/>'],
  ])('a file that would not be deployed as declared blocks the deploy: %s', async (code, type, information) => {
    const artifact = `<DeploymentArtifacts><DeploymentArtifact name="site" artifactRef="my:Site">${information}</DeploymentArtifact></DeploymentArtifacts>`;
    const { diagnostics } = await readXml(
      implementedType('Service', { [LIFECYCLE]: { install: [] } }, { file: 'service.war' }) +
        template('Site', '<ArtifactReference reference="key"/>') +
        service(node('App', type, {}, artifact)),
    );
    expect(diagnostics).toMatchObject([{ code, blocksDeployment: true }]);
  });
});

test('boundary mappings are outputs, and plans are found from the definitions file', async () => {
  const mapping = (name, target) =>
    `<PropertyMapping serviceTemplatePropertyRef="/*[local-name()='${name}']" targetObjectRef="Box" targetPropertyRef="${target}"/>`;
  const { topology, valueOf, codes } = await readXml(
    service(
      node('Box', 'base:Server', { VMIP: '', Port: 80 }) + node('App_1.0', 'base:WebServer', { Path: 'a,b' }),
      `<BoundaryDefinitions><Properties><PropertyMappings>
        ${mapping('url', "concat('http://', Box.Properties.VMIP, '/, ', App_1.0.Properties.Path)")}
        ${mapping('port', "/*[local-name()='Values' and namespace-uri()='http://a/b']/my:Port")}${mapping('lost', '/Prot')}
      </PropertyMappings></Properties></BoundaryDefinitions>
      <Plans><Plan id="up" planType="x/PlanTypes/BuildPlan" planLanguage="http://www.omg.org/spec/BPMN/20100524/MODEL">
        <InputParameters><InputParameter name="CorrelationID"/><InputParameter name="Size"/></InputParameters>
        <PlanModelReference reference="../plans/urn%253Ashop/up.zip"/></Plan></Plans>`,
    ),
  );
  const state = { attributes: { 'Box.public_address': '10.0.0.7' } };
  expect(topology.outputs.map(({ name, value }) => [name, valueOf(value, undefined, state)])).toEqual([
    ['url', 'http://10.0.0.7/, a,b'],
    ['port', '80'],
  ]);
  expect(codes).toEqual(['unresolved-mapping']);
  expect(topology.plans).toMatchObject([
    { name: 'up', kind: 'build', language: 'bpmn', file: 'plans/urn%3Ashop/up.zip', inputs: [{ name: 'Size' }] },
  ]);
});

describe('policies', () => {
  const app = implementedType('App', { [LIFECYCLE]: { install: [], start: [] } });
  const withPolicy = (own, general = '') =>
    readXml(
      app +
        service(
          node('App', 'my:App', {}, own) +
            node('A', 'base:Server') +
            node('B', 'base:Server') +
            link('App', 'base:HostedOn', 'A'),
          `<BoundaryDefinitions>${general}</BoundaryDefinitions>`,
        ),
    );

  test("a node's location goes to its machine, and the boundary's to the others", async () => {
    const { named } = await withPolicy(policy('Place', { Location: 'east' }), policy('Place', { location: 'west' }));
    expect(['App', 'A', 'B'].map((name) => named(name).location?.name)).toEqual([undefined, 'east', 'west']);
  });

  test('order and retry policies use the names of operations', async () => {
    const { topology, operation } = await withPolicy(
      policy('Retry', { retries: 2, delay: '0.5 s', backoff: 3, operations: 'install' }),
      policy('Order', { first: 'configure', next: 'connectTo' }),
    );
    expect(topology.orderingRules).toEqual([{ first: 'configure', next: 'add_target', at: expect.anything() }]);
    expect(operation('App', 'create').retry).toEqual({ retries: 2, delaySeconds: 0.5, backoff: 3 });
    expect(operation('App', 'start').retry).toBeUndefined();
  });

  test.each([
    policy('Order', { first: 'confgure', next: 'start' }),
    policy('Retry', { retries: 'often' }),
    policy('Retry', { operations: 'instal' }),
    policy('Place', { location: 'get_input: Where' }),
  ])('bad policy %# is an error', async (bad) => {
    expect((await withPolicy(bad)).codes).toEqual(['bad-policy']);
  });

  test('a node is stateful by ancestry, name, operation or policy', async () => {
    const { topology } = await readXml(
      `<NodeType name="Ledger"><DerivedFrom typeRef="base:Database"/></NodeType><NodeType name="Shop-DB_w1"/>
      ${implementedType('Queue', { State: { freeze: [] } })}${app}
      ${service(
        node('a', 'my:Ledger') +
          node('b', 'my:Shop-DB_w1') +
          node('c', 'my:Queue') +
          node('d', 'my:App', {}, policy('StatefulComponent', {})) +
          node('e', 'my:App'),
      )}`,
    );
    expect(topology.nodes.map(({ stateful }) => stateful)).toEqual([true, true, true, true, false]);
  });
});

test('a stack of 5,000 nodes finds what lies at its bottom', async () => {
  const layers = Array.from(
    { length: 5000 },
    (_, i) => node(`n${i + 1}`, 'my:App') + link(`n${i + 1}`, 'base:HostedOn', `n${i}`),
  );
  const { codes, operation } = await readXml(
    implementedType('App', { [LIFECYCLE]: { install: ['>Zone'] } }) +
      service(node('n0', 'base:Server', { Zone: '' }) + layers.join('')),
  );
  expect(codes).toEqual([]);
  expect(operation('n5000', 'create').outputs[0].to).toEqual({ of: 'self', node: 'n0', attribute: 'Zone' });
});

test('any change to definitions gives a topology of plain JSON, or an error', async () => {
  const words = definitions(
    implementedType('App', { [LIFECYCLE]: { install: ['IP', '>Port'] }, Links: { connectTo: ['TARGET_IP'] } }) +
      service(
        node('App', 'my:App', { Port: 'get_input: P' }, policy('Retry', { retries: 1 })) +
          node('Box', 'base:Server', { IP: '' }) +
          link('App', 'base:HostedOn', 'Box') +
          link('App', 'base:ConnectsTo', 'App'),
      ),
  ).split(/("[^"]*")/);
  const values = [
    ...words.filter((word) => word.startsWith('"')),
    '""',
    '"__proto__"',
    '"constructor"',
    '"%"',
    '"{"',
    '',
  ];
  const edits = fc.array(fc.tuple(fc.nat(words.length / 2 - 1.5), fc.constantFrom(...values)), { maxLength: 4 });
  const property = fc.asyncProperty(edits, async (changes) => {
    const changed = [...words];
    for (const [at, value] of changes) changed[at * 2 + 1] = value;
    const { csar, diagnostics } = await readAndClose(folderWith({ 'a.xml': changed.join('') }));
    expect(csar ?? diagnostics.find(({ severity }) => severity === 'error')).toBeDefined();
    expect(JSON.parse(JSON.stringify(csar?.topology ?? null))).toStrictEqual(csar?.topology ?? null);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
