import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Invocation, ReleaseFiles } from '../../service-tasks/plugin.js';
import { shellPlugin } from '../../service-tasks/plugins/shell.js';
import type { Artifact, Implementation } from '../../src/tosca/topology.js';
import { file, testHosts, textOf } from '../hosts/jobs.js';
import { folderWith } from '../support/csar-files.js';

function releaseOf(contents: Record<string, string>): ReleaseFiles {
  const all = new Map(Object.entries(contents).map(([path, content]) => [path, file(path, content)]));
  return {
    list: [...all.values()],
    get: (path) => all.get(path),
    stream: (path) => all.get(path)!.open(),
    digest: (path) => all.get(path)!.digest,
  };
}

const artifact = (files: string[], rest: Partial<Artifact> = {}): Artifact => ({
  name: 'a',
  types: [],
  files,
  properties: {},
  ...rest,
});
const implementationOf = (files: string[], rest: Partial<Implementation> = {}): Implementation => ({
  artifact: artifact(files),
  dependencies: [],
  runsOn: 'self',
  convention: 'tosca',
  ...rest,
});

/** Runs the first of the files, unless told otherwise. */
async function invoke(
  contents: Record<string, string>,
  { outputs = [], ...rest }: Partial<Invocation> & { outputs?: string[] } = {},
) {
  const access = { transport: 'local', home: folderWith() } as const;
  const host = testHosts().get(access);
  let log = '';
  const result = await shellPlugin.invoke({
    id: randomUUID(),
    resumed: false,
    operation: {
      interface: 'Standard',
      name: 'create',
      inputs: [],
      outputs: outputs.map((name) => ({ name })),
      implementations: [],
    },
    implementation: implementationOf(Object.keys(contents).slice(0, 1)),
    properties: {},
    inputs: {},
    context: { TOPOPLAN_NODE: 'web' },
    csar: { name: 'Shop', folder: 'apps/shop', files: releaseOf(contents) },
    deploymentArtifacts: [],
    attachments: [],
    target: () => ({ host, access }),
    orchestrator: () => host,
    checkpoint: undefined,
    saveCheckpoint: async () => {},
    log: (text) => (log += text),
    signal: new AbortController().signal,
    ...rest,
  });
  return { ...result, log, read: (path: string) => textOf(join(access.home, path)) };
}

describe('choosing the plugin', () => {
  it.each([
    ['a.sh', 'tosca.artifacts.File', true],
    ['a.BASH', '', true],
    ['install', 'tosca.artifacts.Implementation.Bash', true],
    ['install', '{http://opentosca.org/artifacttypes}ScriptArtifact', true],
    ['install', '{http://opentosca.org/artifacttypes}ScriptArtifact_w1-wip1', true],
    ['a.py', '{http://opentosca.org/artifacttypes}ScriptArtifact', false],
    ['install', '{http://opentosca.org/artifacttypes}PythonScriptArtifact', false],
    ['install', 'tosca.artifacts.File', false],
  ])('%s of type %s: %s', (path, type, accepted) => {
    expect(shellPlugin.accepts(artifact([path], { types: ['Own', type] }))).toBe(accepted);
  });

  it('names every obstacle', () => {
    const obstacle = (implementation: Implementation) =>
      shellPlugin.obstacle?.(implementation, releaseOf({ 'lib/a.sh': '' }));
    const dependencies = [artifact(['https://example.org/b.sh']), artifact(['lib'])];
    expect(obstacle(implementationOf(['c.sh'], { dependencies }))).toMatch(/no file c\.sh.*b\.sh is a URL/);
    expect(obstacle(implementationOf(['lib']))).toContain('is a folder');
    expect(obstacle(implementationOf(['lib/a.sh']))).toBeUndefined();
  });
});

describe('a script', () => {
  it('gets its inputs and context', async () => {
    const inputs = {
      n: 1,
      list: [1, 'a'],
      map: { a: true },
      'db-port': 5,
      PWD: 'x',
      OLDPWD: null,
      TOPOPLAN_NODE: 'no',
    };
    const { stdout } = await invoke(
      { 'a.sh': 'echo "$n $list $map $db_port ${OLDPWD-unset} $TOPOPLAN_NODE"' },
      { inputs },
    );
    expect(stdout).toBe('1 [1,"a"] {"a":true} 5 unset web\n');
  });

  it('sets outputs, of which the last counts', async () => {
    const { outputs } = await invoke({
      'a.sh': String.raw`printf 'a=1\nnoise\nurl=x?y=z\r\na=2\nempty=' >>"$TOPOPLAN_OUTPUTS"`,
    });
    expect(outputs).toEqual({ a: '2', url: 'x?y=z', empty: '' });
  });

  it('fails with its exit status', async () => {
    await expect(invoke({ 'a.sh': 'exit 7' })).rejects.toMatchObject({ code: 'script-failed', exitStatus: 7 });
    await expect(invoke({ 'a.sh': '#!/bin/sh -e\nfalse\ntrue' })).rejects.toMatchObject({ exitStatus: 1 });
    await expect(invoke({ 'a.sh': '#!/bin/no-such-shell\n' })).rejects.toMatchObject({ exitStatus: 127 });
  });

  it.each(['#!/bin/bash', '#!/usr/bin/env bash', '#! /opt/elsewhere/bash -u'])(
    'saved on Windows runs under %s',
    async (line) => {
      const script = `\uFEFF${line}\r\nwords=(é b)\r\necho "\${words[0]} $PATH"\r\n`;
      expect((await invoke({ "it's.sh": script }, { inputs: { PATH: '/srv', HOME: '/srv' } })).stdout).toBe('é /srv\n');
    },
  );

  it('can be interrupted like any other', async () => {
    const script = `sh -c 'trap "echo caught" INT; kill -INT $$'`;
    expect((await invoke({ 'a.sh': script })).stdout).toBe('caught\n');
  });

  it('loses nothing by writing to /dev/stderr, nor waits for a daemon', async () => {
    const script = 'echo one >/dev/stderr; echo two >/dev/stderr; sleep 120 & echo $! >/dev/stdout; echo >/dev/stdout';
    const { log, stdout } = await invoke({ 'a.sh': script });
    onTestFinished(() => void process.kill(parseInt(stdout ?? '')));
    expect(stdout).toMatch(/^\d+\n\n$/);
    expect(log).toContain('one\ntwo\n');
  });

  it('finds its dependencies, artifacts and attachments', async () => {
    const { stdout, read } = await invoke(
      {
        'bin/a.sh': '"$(dirname "$0")/../lib/b.sh"',
        'lib/b.sh': '#!/bin/sh\r\necho b\r\n',
        'app.txt': 'app\r\n',
        'site/x/y': 'y',
      },
      {
        implementation: implementationOf(['bin/a.sh'], { dependencies: [artifact(['lib'])] }),
        deploymentArtifacts: [
          artifact(['app.txt'], { deployPath: '~/named.txt' }),
          artifact(['app.txt'], { deployPath: 'into/' }),
          artifact(['site'], { deployPath: 'www' }),
        ],
        attachments: [file('extra', 'extra')],
      },
    );
    expect(stdout).toBe('b\n');
    expect(['apps/shop/app.txt', 'named.txt', 'into/app.txt', 'www/x/y', 'extra'].map(read)).toEqual([
      'app\r\n',
      'app\r\n',
      'app\r\n',
      'y',
      'extra',
    ]);
  });
});

describe.each(['sh', 'bash'])('the variables that an operation declares, in %s', (shell) => {
  const run = (script: string) => invoke({ 'a.sh': `#!/bin/${shell}\n${script}` }, { outputs: ['A', 'B'] });

  it.each([
    'export A="1\n2" C=3',
    'set -eu; cd /; export A="1\n2"; exit 0',
    'trap "echo bye" EXIT; export A="1\n2"',
    'trap "echo bye" EXIT; export A="1\n2"; false && exit 1; exit 0',
    'export A="1\n2"; (B=sub; exit 0)',
  ])('are collected from %j', async (script) => {
    expect((await run(script)).outputs).toEqual({ A: '1\n2' });
  });

  it('yield to the outputs file, and stay out of a trace', async () => {
    const { outputs, log } = await run('export A=1 B=hidden; set -x; echo A=2 >>"$TOPOPLAN_OUTPUTS"');
    expect(outputs).toEqual({ A: '2', B: 'hidden' });
    expect(log).not.toContain('hidden');
  });

  it.each(['exit 3', '(exit 3)', '(exit 3) || exit', 'set -e; (exit 3); true'])(
    'leave the status of %j alone',
    async (script) => {
      await expect(run(script)).rejects.toMatchObject({ exitStatus: 3 });
    },
  );
});

describe('other conventions', () => {
  it('opentosca runs every reference, in the layout that its scripts search', async () => {
    const scripts = {
      'ns%3A/one.sh': 'echo "$CSAR $DAs"; echo Port=1',
      'ns%3A/notes.txt': 'exit 1',
      'ns%3A/two.sh': 'cat ~/Shop.csar/da%253A/app.zip; echo Port=2; echo PortRange=3',
    };
    const { stdout, outputs } = await invoke(
      { ...scripts, 'da%3A/app.zip': 'zip\n' },
      {
        implementation: implementationOf(Object.keys(scripts), { convention: 'opentosca' }),
        deploymentArtifacts: [artifact(['da%3A/app.zip'], { name: 'App' })],
        outputs: ['Port'],
      },
    );
    expect(stdout).toBe('Shop.csar App,/da%253A/app.zip;\nPort=1\nzip\nPort=2\nPortRange=3\n');
    expect(outputs).toEqual({ Port: '2' });
  });

  it('opentosca stops at the first failure', async () => {
    const implementation = implementationOf(['a.sh', 'b.sh'], { convention: 'opentosca' });
    await expect(invoke({ 'a.sh': 'exit 4', 'b.sh': 'true' }, { implementation })).rejects.toMatchObject({
      exitStatus: 4,
    });
  });

  it('interop runs the first file and copies the rest', async () => {
    const implementation = implementationOf(['a.sh', 'b.sh'], { convention: 'interop' });
    const { stdout, read } = await invoke({ 'a.sh': 'echo a', 'b.sh': 'echo b' }, { implementation });
    expect([stdout, read('apps/shop/b.sh')]).toEqual(['a\n', 'echo b']);
  });
});
