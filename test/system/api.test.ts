import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../../scripts/browser.js';
import { scratchCli } from '../support/cli.js';
import { DOWN, probe, UP } from '../support/probe.js';
import { serve } from '../support/server.js';

const ROOT = resolve(import.meta.dirname, '../..');
// Debian's own, which has its zeep.
const PYTHON = '/usr/bin/python3';

function blocksOf(language: string): string {
  const page = readFileSync(join(ROOT, 'docs/rest-api.md'), 'utf8');
  return [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => text).join('\n');
}

async function served(...options: string[]) {
  const cli = scratchCli();
  const api = await serve(cli, '--allow-local', ...options);
  const env = { ...cli.env, TOPOPLAN_SERVER: api.url, no_proxy: '127.0.0.1' };
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(program, args, { env, cwd: ROOT })).stdout;
  return { cli, api, run };
}

test('the walk-through in the docs does what it says', async () => {
  const { cli, api, run } = await served();
  // Its services would outlive a test that fails halfway.
  onTestFinished(async () => {
    await cli.start('cancel', 'care').finished;
    await cli.start('undeploy', 'care', '--yes', '--force').finished;
  });
  const said = await run('bash', '-euo', 'pipefail', '-c', blocksOf('sh'));
  expect(said.split('\n')).toEqual(
    expect.arrayContaining([
      'start dashboard',
      'event: end',
      'deploy: done',
      expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+/),
      'scale: done',
      'forum[1]: done',
      'valid: true',
      'restart: done',
      'undeploy: done',
    ]),
  );
  expect(await api.get('/csars')).toEqual({ items: [] });
});

test('a Python script is a plan over REST, and zeep calls the same operations over SOAP', async () => {
  const { cli, api, run } = await served();
  const app = probe(cli);
  const script = 'echo "$STEP says <$WORD>"; echo "note=$WORD" >> "$TOPOPLAN_OUTPUTS"';
  const parts = { forum: { operations: [...UP, ...DOWN, 'test'] }, db: { operations: ['start'] } };
  const folder = app.csar('shop', parts, { script });
  const definitions = JSON.parse(readFileSync(join(folder, 'service.yaml'), 'utf8'));
  definitions.topology_template.node_templates.db.interfaces.Standard.operations.start.inputs.WORD = 'plain';
  cli.write('shop/service.yaml', definitions);
  await api.deploy(folder, 'care');
  await api.run({ kind: 'scale', application: 'care', node: 'forum', count: 2 });

  app.clear();
  const restart = () => run(PYTHON, 'docs/examples/rolling_restart.py', 'care', 'forum');
  expect(await restart()).toContain('forum[1] test forum.test says <>');
  expect(app.begun()).toEqual([1, 2].flatMap(() => ['forum.stop', 'forum.start', 'forum.test']));
  expect(new Set(app.events().map(({ instance }) => instance)).size).toBe(2);

  const more = `
import json, time
word = {"name": "WORD", "value": "ä & <b>"}
polled = client.service.invokeOperationAsync("care", "db", "start", [word])
while polled.status != "done":
    time.sleep(0.1)
    polled = client.service.getInvocation(polled.id)
print(json.dumps([[[one.name, one.value] for one in polled.output], polled.stdout.strip(), len(result.instance)]))
try:
    client.service.invokeOperation("care", "db", "strat")
except zeep.exceptions.Fault as fault:
    print(fault.code, fault.detail[0].text)
del session.headers["Authorization"]
try:
    client.service.getInvocation(polled.id)
except zeep.exceptions.Fault as fault:
    print(fault.detail[0].text)
`;
  const [first, polled, ...faults] = (await run(PYTHON, '-c', blocksOf('python') + more)).split('\n').filter(Boolean);
  expect(first).toBe('done forum.test says <>');
  expect(JSON.parse(polled)).toEqual([[['note', 'ä & <b>']], 'db.start says <ä & <b>>', 2]);
  expect(faults).toEqual(['soap:Client unknown-operation', 'unauthenticated']);

  app.clear();
  app.fail('forum.test');
  await expect(restart()).rejects.toThrow('was asked to fail');
  expect(app.begun()).toHaveLength(3);
});

test('the reference page renders with nothing but its own server', async () => {
  const { api } = await served();
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const complaints = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on(
    'request',
    (request) =>
      request.url().startsWith('http') && !request.url().startsWith(api.url) && complaints.push(request.url()),
  );
  await page.goto(`${api.url}/api/reference`);
  await page.getByText('Start a plan instance').click();
  await page.getByText('idempotency-key').first().waitFor();
  expect(complaints).toEqual([]);
});

test('with a certificate the server speaks HTTPS, which the command line verifies', async () => {
  const cli = scratchCli();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(cli.folder, name));
  const request = 'req -x509 -newkey ed25519 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  await promisify(execFile)('openssl', [...request.split(' '), '-out', cert, '-keyout', key]);
  const { url } = await serve(cli, '--tls-cert', cert, '--tls-key', key);
  expect((await cli.exits(1, 'list', '--server', url)).stderr).toContain('self-signed');
  cli.env.NODE_EXTRA_CA_CERTS = cert;
  expect([url.slice(0, 6), await cli.json('list', '--server', url)]).toEqual(['https:', []]);
});
