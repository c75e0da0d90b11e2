import { readFileSync } from 'node:fs';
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
import {
  artifactTemplate,
  boundaryOutputs,
  deploymentArtifact,
  OPERATING_SYSTEM,
  typeWith,
  xmlFiles,
} from '../plugins/tools/xml-csars.js';
import { scratchCli } from '../support/cli.js';
import { zipWith } from '../support/csar-files.js';
import { link, node, service } from '../support/tosca-xml.js';

const FOLDER = 'artifacttemplates/http%3A%2F%2Fexample.org%2Fartifacttemplates/App/files';
const reference = (name) => encodeURI(`${FOLDER}/${name}`);

describe('a CSAR as Winery exports it', () => {
  it('deploys over SSH with the login that it asks for', async () => {
    const { cli, sshd, onHost } = await cliWithSshd();
    const login = { VMIP: 'get_input: VMIP', VMPort: sshd.port, VMUserName: sshd.user, VMPrivateKey: 'get_input: Key' };
    const body =
      typeWith('Ubuntu-VM_22.04-w1', OPERATING_SYSTEM, [['', reference('os.war'), 'my:WAR']], {
        interfaceName: 'OperatingSystemInterface',
      }) +
      typeWith(
        'App',
        { install: ['SSHUser', '>Page'], configure: ['DBPassword', '>Length'], start: ['Page', '>Url'] },
        [
          ['install', reference('install.sh')],
          ['configure', reference('configure.py'), 'my:PythonScriptArtifact'],
          ['start', reference('start.zip'), 'my:PythonArchiveArtifact'],
        ],
      ) +
      artifactTemplate('page', 'base:ArchiveArtifact', reference('page.html')) +
      service(
        node('VM', 'my:Ubuntu-VM_22.04-w1', login) +
          node(
            'App',
            'my:App',
            { DBPassword: 'top "secret"', Page: '', Length: '', Url: '' },
            deploymentArtifact('page', 'base:ArchiveArtifact'),
          ) +
          link('App', 'base:HostedOn', 'VM'),
        boundaryOutputs('App', 'Page', 'Length', 'Url'),
      );
    const csar = await zipWith(
      xmlFiles(body, {
        [`${FOLDER}/os.war`]: 'not a WAR',
        [`${FOLDER}/page.html`]: 'Hello',
        [`${FOLDER}/install.sh`]: `#!/bin/bash
root=$(find ~ -maxdepth 1 -path '*.csar')
IFS=',;' read -r name path <<<"$DAs"
echo "$SSHUser $CSAR $name" >~/installed
echo "Page=$(cat "$root$path")"`,
        [`${FOLDER}/configure.py`]: `#!/usr/bin/env python
import os, sys
given = dict(argument.split('=', 1) for argument in sys.argv[1:])
os.system('ps -eo args >~/processes')
print('Length=%d %s' % (len(given['DBPassword']), given['DAs'].split(',')[0]))`,
        [`${FOLDER}/start.zip`]: await zipped({
          'start.py':
            "import sys\nfrom lib import urls\nif __name__ == '__main__': print('Url=' + urls.BASE + sys.argv[-1])",
          'lib/urls.py': "BASE = 'http://shop/?'",
        }),
      }),
    );
    const inputs = cli.write('inputs.json', { VMIP: '127.0.0.1', Key: readFileSync(sshd.privateKeyFile, 'utf8') });
    await cli.run('deploy', csar, '--name', 'shop', '--inputs', inputs, '--allow-local');

    expect(onHost('installed')).toBe(`${sshd.user} shop.csar page\n`);
    expect(await cli.json('outputs', 'shop')).toEqual({
      Page: 'Hello',
      Length: '12 page',
      Url: 'http://shop/?Page=Hello',
    });
    expect(onHost('processes')).toContain('configure.py');
    expect(onHost('processes')).not.toContain('top "secret"');
    await cli.run('invoke', 'shop', 'VM', 'runScript', '--input', 'Script=echo $SSH_CONNECTION >~/login');
    expect(onHost('login')).toContain(`127.0.0.1 ${sshd.port}`);
    await cli.run('undeploy', 'shop', '--yes');
  });
});

describe('Python', () => {
  it('gets variables, gives outputs, and fails with its status', async () => {
    const cli = scratchCli();
    const wheel = await zipped({
      'greeting.py': "TEXT = 'from a wheel'",
      'greeting-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n',
      'greeting-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'greeting-1.0.dist-info/RECORD': '',
    });
    const csar = yamlCsar(
      {
        attributes: { ports: { type: 'list' }, note: { type: 'string' }, text: { type: 'string' } },
        ...lifecycle({
          create: {
            implementation: { primary: 'scripts/create.py', dependencies: ['scripts/helper.py'] },
            inputs: given({ site: { ports: [80] } }),
            outputs: { open_ports: ['SELF', 'ports'] },
          },
          start: {
            implementation: { primary: { type: 'Python', file: 'start.zip' } },
            outputs: { TEXT: ['SELF', 'text'] },
          },
          modify: 'scripts/modify.py',
        }),
      },
      {
        'scripts/helper.py': 'TLS = 443',
        'scripts/create.py': `\ufeffimport json, os, sys, helper\r
open_ports = json.loads(os.environ['site'])['ports'] + [helper.TLS]\r
open(os.environ['TOPOPLAN_OUTPUTS'], 'a').write('note=%d arguments\\n' % len(sys.argv[1:]))\r
sys.exit(0)`,
        'scripts/modify.py': "raise ValueError('no luck')",
        'start.zip': await zipped({
          'app/main.py': 'from greeting import TEXT',
          'app/other.py': '',
          'app/requirements.txt': '--no-index\n./greeting-1.0-py3-none-any.whl\n',
          'app/greeting-1.0-py3-none-any.whl': wheel,
        }),
      },
      { outputs: attributeOutputs('ports', 'note', 'text') },
    );
    cli.env.PIP_DISABLE_PIP_VERSION_CHECK = '1';
    await cli.run('deploy', csar, '--name', 'shop', '--location', 'local');
    expect(await cli.json('outputs', 'shop')).toEqual({ ports: [80, 443], note: '0 arguments', text: 'from a wheel' });
    const { stderr } = await cli.exits(1, 'invoke', 'shop', 'app', 'modify');
    expect(stderr).toContain('ValueError: no luck');
    expect(stderr).toContain('modify.py exited with status 1');
  });

  it("runs a plan's script task on its node's host", async () => {
    const cli = scratchCli();
    await cli.run('deploy', yamlCsar({}, {}), '--name', 'shop', '--location', 'local');
    const plan = cli.write(
      'note.bpmn',
      `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="d" targetNamespace="urn:shop"><process id="p">
  <startEvent id="start"/><sequenceFlow id="flow" sourceRef="start" targetRef="note"/>
  <scriptTask id="note" name="app" scriptFormat="python"><script>
import os
with open('note', 'w') as file:
    file.write(os.environ['TOPOPLAN_NODE'])
  </script></scriptTask>
</process></definitions>`,
    );
    await cli.run('run', 'shop', plan);
    expect(readLocal(cli, 'note')).toBe('app');
  });
});
