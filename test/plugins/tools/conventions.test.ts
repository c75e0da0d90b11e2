import { statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { scratchCli } from '../../support/cli.js';
import { folderWith } from '../../support/csar-files.js';
import { link, node, service } from '../../support/tosca-xml.js';
import { findFile, given, lifecycle, readLocal, standIns, tarred, yamlCsar } from './csars.js';
import {
  artifactTemplate,
  boundaryOutputs,
  deploymentArtifact,
  OPERATING_SYSTEM,
  typeWith,
  xmlFiles,
} from './xml-csars.js';

const onBox = (...names) => names.map((name) => link(name, 'base:HostedOn', 'Box')).join('');
const deploy = (cli, csar, ...more) => cli.run('deploy', csar, '--name', 'shop', '--location', 'local', ...more);
/** Records what it is asked for, and knows no package. */
const APT = { 'dpkg-query': 'echo "no packages found"; exit 1', 'apt-get': 'echo "apt-get $*" >>"$HOME/trace"' };

describe("OpenTOSCA's convention", () => {
  it('finds inputs down the stack and by alias, reads outputs, and stops a node to connect it', async () => {
    const cli = scratchCli();
    const trace = 'echo "$TOPOPLAN_OPERATION $TOPOPLAN_NODE $Zone $IP $DBName $TARGET_Port" | tr -s " " >>~/trace';
    const body =
      typeWith('Db', { install: ['Zone', 'IP', '>Port'] }, [['', 'db.sh']]) +
      typeWith('App', { start: [], stop: [], connectTo: ['DBName', 'TARGET_Port'] }, [['', 'app.sh']]) +
      service(
        node('Box', 'base:Server', { VMIP: '', Zone: 'east' }) +
          node('Db', 'my:Db', { DBName: 'orders', Port: '' }) +
          node('App', 'my:App', { Port: 80 }) +
          onBox('Db', 'App') +
          link('App', 'base:ConnectsTo', 'Db'),
        boundaryOutputs('Db', 'Port'),
      );
    const files = { 'db.sh': `${trace}\r\necho Port=3306\r\necho PortRange=1\r\n`, 'app.sh': trace };
    await deploy(cli, folderWith(xmlFiles(body, files)));
    const lines = readLocal(cli, 'trace').trim().split(/ ?\n/);
    expect(lines).toContain('install Db east 127.0.0.1');
    expect(lines.filter((line) => line.includes('App'))).toEqual([
      'start App',
      'stop App',
      'connectTo App orders 3306',
      'start App',
    ]);
    expect(await cli.json('outputs', 'shop')).toEqual({ Port: '3306' });
  });

  it('refuses to make a machine without the inputs for it, unless a location supplies it', async () => {
    const cli = scratchCli();
    const body =
      typeWith('Cloud', { createVM: ['Size', 'Zone?', '>VMIP'], terminateVM: [] }, [['', 'vm.sh']], {
        interfaceName: 'CloudProviderInterface',
      }) +
      service(
        node('Cloud', 'my:Cloud', { Zone: 'get_input: Region' }) +
          node('Box', 'base:Server', { VMIP: '', Size: 'get_input: Flavor' }) +
          link('Box', 'base:HostedOn', 'Cloud'),
      );
    const csar = folderWith(xmlFiles(body, { 'vm.sh': 'touch ~/made' }));
    const { stderr } = await cli.exits(1, 'deploy', csar, '--allow-local');
    expect(stderr).toContain('Box.createVM needs "Size" to make the machine. Give it with --input Flavor=VALUE');
    expect(stderr).not.toContain('Region');
    expect(await cli.json('list')).toEqual([]);
    await cli.run('deploy', csar, '--allow-local', '--input', 'Flavor=small', '--dry-run');
    await deploy(cli, csar);
    expect(findFile(cli, 'made')).toBeUndefined();
  });
});

describe('the interop convention', () => {
  it('installs packages and unpacks archives first, and passes both ends to a relationship', async () => {
    const cli = scratchCli();
    standIns(cli, APT);
    const script = (operation, name) => [
      operation,
      'scripts',
      'base:ScriptArtifact',
      { PrimaryScript: `scripts/${name}` },
    ];
    const packages =
      '<Properties><P><PackageInformation packageName="php"/><PackageInformation packageName="php-xml"/></P></Properties>';
    const unpacking = `<C><ArchiveDeploymentInformation archiveReference="files/app.tgz">
      <ContentDeploymentLocation path="~/my site"/></ArchiveDeploymentInformation></C>`;
    const body =
      artifactTemplate('php', 'base:OsPackageArtifact', undefined, packages) +
      artifactTemplate('code', 'base:ArchiveArtifact', 'files/app.tgz') +
      typeWith('App', { install: [] }, [script('install', 'install.sh')]) +
      typeWith('Uses', { preConfigureEndpoint: [] }, [script('', 'connect.sh')], {
        kind: 'Relationship',
        parent: 'base:ConnectsTo',
      }) +
      '<NodeType name="Plain"/>' +
      service(
        node('Box', 'base:Server') +
          node('Php', 'my:Plain', { Version: 8 }, deploymentArtifact('php', 'base:OsPackageArtifact')) +
          node('App', 'my:App', { Title: 'Shop' }, deploymentArtifact('code', 'base:ArchiveArtifact', unpacking)) +
          onBox('Php', 'App') +
          link('App', 'my:Uses', 'Php'),
      );
    const files = {
      'files/app.tgz': tarred({ 'app/index.php': 'page' }),
      'scripts/common.sh': 'note() { echo "$@" >>~/trace; }',
      'scripts/install.sh': '. "$(dirname "$0")/common.sh"; note "$Title $PublicIP $(cat ~/"my site"/app/index.php)"',
      'scripts/connect.sh': '. "$(dirname "$0")/common.sh"; note "$Source_Title $Target_Version $Target_PublicIP"',
    };
    const { stderr } = await deploy(cli, folderWith(xmlFiles(body, files)));
    expect(stderr).not.toContain('warning');
    expect(readLocal(cli, 'trace').trim().split('\n')).toEqual([
      'apt-get update -q',
      expect.stringMatching(/^apt-get install .* php php-xml$/),
      'Shop 127.0.0.1 page',
      'Shop 8 127.0.0.1',
    ]);
  });
});

describe("TOSCA YAML's convention", () => {
  it('reads exported variables with get_operation_output, and places files for get_artifact', async () => {
    const cli = scratchCli();
    const output = (name) => ({ get_operation_output: ['SELF', 'Standard', 'create', name] });
    const inputs = given({ motd: output('MOTD'), page: { get_artifact: ['SELF', 'page'] } });
    const csar = yamlCsar(
      {
        artifacts: { page: { type: 'File', file: 'content/page.html' } },
        ...lifecycle({ create: 'create.sh', configure: { implementation: 'configure.sh', inputs } }),
      },
      {
        'content/page.html': 'Hello',
        'create.sh': 'export MOTD="two\nlines" PORT=80\nexit 0',
        'configure.sh': 'cd /; echo "$motd $(cat "$page")" >~/result',
      },
      { outputs: { port: { value: { get_operation_output: ['app', 'Standard', 'create', 'PORT'] } } } },
    );
    await deploy(cli, csar);
    expect(readLocal(cli, 'result')).toBe('two\nlines Hello\n');
    expect(await cli.json('outputs', 'shop')).toEqual({ port: '80' });
  });
});

describe('several artifacts on one operation', () => {
  it('runs the most specific that can run, and shows it beforehand', async () => {
    const cli = scratchCli();
    const operations = { install: [], configure: [], start: [] };
    const body =
      typeWith('Base', operations, [
        ['', 'base.sh'],
        ['start', 'base-start.sh'],
      ]) +
      typeWith(
        'App',
        operations,
        [
          ['', 'all.sh'],
          ['install', 'install.sh'],
          ['configure', 'setup.exe', 'my:Windows'],
          ['start', 'absent.sh'],
        ],
        { parent: 'my:Base' },
      ) +
      service(node('Box', 'base:Server') + node('App', 'my:App') + onBox('App'));
    const names = ['base.sh', 'base-start.sh', 'all.sh', 'install.sh', 'setup.exe'];
    const csar = folderWith(xmlFiles(body, Object.fromEntries(names.map((name) => [name, `echo ${name} >>~/trace`]))));
    const { stdout } = await deploy(cli, csar, '--dry-run');
    expect(stdout.match(/shell \S+/g)).toEqual(['shell install.sh', 'shell all.sh', 'shell all.sh']);
    await deploy(cli, csar);
    expect(readLocal(cli, 'trace')).toBe('install.sh\nall.sh\nall.sh\n');
  });
});

describe('OperatingSystemInterface', () => {
  it.each([
    ['a WAR', [['', 'os.war', 'my:WAR']]],
    ['nothing', []],
  ])('is native where the CSAR names %s for it', async (_, artifacts) => {
    const cli = scratchCli();
    standIns(cli, APT);
    const body =
      typeWith('Ubuntu', OPERATING_SYSTEM, artifacts, { interfaceName: 'OperatingSystemInterface' }) +
      service(node('Box', 'my:Ubuntu', { VMIP: 'get_input: VMIP' }));
    await deploy(cli, folderWith(xmlFiles(body, { 'os.war': 'x', 'my files/hello.sh': 'echo "hello $1"\r\n' })));
    const call = (operation, inputs = {}) => [
      'invoke',
      'shop',
      'Box',
      operation,
      ...Object.entries(inputs).flatMap((pair) => ['--input', pair.join('=')]),
    ];
    const transfer = (source) => call('transferFile', { SourceURLorLocalPath: source, TargetAbsolutePath: '~/bin/' });

    await cli.run(...call('waitForAvailability'));
    await cli.run(...transfer('/my%20files/hello.sh'));
    expect(statSync(findFile(cli, 'bin/hello.sh')).mode & 0o100).toBeTruthy();
    expect(JSON.stringify(await cli.json(...call('runScript', { Script: '~/bin/hello.sh you' })))).toContain(
      '"ScriptResult":"hello you"',
    );
    await cli.run(...call('installPackage', { PackageNames: 'curl, git' }));
    expect(readLocal(cli, 'trace')).toMatch(/install .* curl git\n$/);
    if (artifacts.length > 0) return;

    const outside = cli.write('private.txt', 'not for hosts');
    for (const source of [outside, `../../..${outside}`, `file://${outside}`]) {
      expect((await cli.exits(1, ...transfer(source))).stderr).toContain('reads only from the CSAR');
    }
    expect((await cli.exits(1, ...call('installPackage', { PackageNames: '--purge' }))).stderr).toContain(
      'not the name of a package',
    );
    expect((await cli.exits(1, ...call('runScript'))).stderr).toContain('needs the input "Script"');
  });
});
