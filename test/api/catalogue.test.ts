import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { zipWith } from '../support/csar-files.js';
import { probe } from '../support/probe.js';
import { serve, zipOf } from '../support/server.js';

const HEAD = 'tosca_definitions_version: tosca_simple_yaml_1_3\n';

function formWith(name: string, content: Buffer | string): FormData {
  const form = new FormData();
  form.set('file', new Blob([content]), name);
  return form;
}

test('a CSAR is kept once, downloads whole, and cannot be deleted while in use', async () => {
  const cli = scratchCli();
  const api = await serve(cli, '--allow-local');
  const zip = await zipOf(probe(cli).csar('shop', { web: {} }));
  const added = await api.expectReply(201, 'POST /csars', formWith('Läden.csar', zip));
  expect(added).toMatchObject({ name: 'Läden', nodes: 2, addedBy: 'admin', usedBy: [] });

  const download = Buffer.from(await (await api.send(`GET /csars/${added.id}/archive`)).arrayBuffer());
  expect((await api.expectReply(200, 'POST /csars?name=Läden.zip', download)).id).toBe(added.id);

  await api.run({ kind: 'deploy', csar: 'Läden', location: 'local' });
  expect((await api.get('/csars')).items).toMatchObject([{ usedBy: ['Läden'] }]);
  expect((await api.expectReply(409, 'DELETE /csars/Läden')).code).toBe('csar-in-use');
  await api.run({ kind: 'undeploy', application: 'Läden' });
  await api.run({ kind: 'deploy', csar: added.id, location: 'local' });
  await api.run({ kind: 'undeploy', application: 'Läden' });
  await api.expectReply(204, 'DELETE /csars/Läden');
  await api.expectReply(404, 'GET /csars/Läden');
});

test('a bad upload is refused with its diagnostics, and leaves nothing behind', async () => {
  const cli = scratchCli();
  const api = await serve(cli, '--max-upload-mib', 1);
  const refused = async (status: number, name: string, content: Buffer | string) => {
    const problem = await api.expectReply(status, 'POST /csars', formWith(name, content));
    expect(JSON.stringify(problem)).not.toContain(cli.home);
    return problem;
  };
  const typo = `${HEAD}topology_template:\n  node_templates:\n    vm: { type: tosca.nodes.Computer }\n`;
  expect((await refused(422, 'shop.yaml', typo)).diagnostics).toMatchObject([
    { code: 'unknown-type', file: 'shop/shop.yaml', line: 4 },
  ]);
  expect((await refused(422, 'shop.csar', 'no zip')).code).toBe('broken-archive');

  cli.write(join(cli.home, 'types.yaml'), HEAD);
  const importer = typo.replace('Computer', 'Compute').replace(HEAD, `${HEAD}imports: [../../../types.yaml]\n`);
  expect((await refused(422, 'shop.yaml', importer)).detail).toContain('../../../types.yaml');
  const edit = (bytes: Buffer) => Buffer.from(bytes.toString('latin1').replaceAll('up/x', '../x'), 'latin1');
  const climbing = readFileSync(await zipWith({ 'up/x.yaml': HEAD }, { edit }));
  expect((await refused(422, 'shop.csar', climbing)).code).toBe('outside-archive');
  const entity = '<!DOCTYPE d [<!ENTITY e "text">]><Definitions>&e;</Definitions>';
  expect((await refused(422, 'shop.tosca', entity)).code).toBe('xml-entity');

  await refused(413, 'shop.csar', Buffer.alloc(1024 ** 2 + 1));
  const unannounced = await fetch(`${api.url}/api/v1/csars?name=shop`, {
    method: 'POST',
    headers: { authorization: `Bearer ${api.token}` },
    body: new Blob([Buffer.alloc(1024 ** 2 + 1)]).stream(),
    duplex: 'half',
  });
  expect(unannounced.status).toBe(413);
  expect((await api.expectReply(422, 'POST /csars?name=../shop', Buffer.from('x'))).code).toBe('bad-name');
  await api.expectReply(400, 'POST /csars', new FormData());

  expect(await api.get('/csars')).toEqual({ items: [] });
  expect(readdirSync(join(cli.home, 'uploads'))).toEqual([]);
});

test('an example comes with its topology and plans, which can be checked and compared', async () => {
  const api = await serve(scratchCli());
  expect((await api.get('/examples')).items).toContainEqual({
    name: 'storm',
    description: expect.stringMatching(/\w/),
  });
  await api.expectReply(404, 'POST /examples/..%2Fdocs');
  await api.expectReply(201, 'POST /examples/softcare');

  const { nodes, inputs } = await api.get('/csars/softcare/topology');
  expect(inputs).toContainEqual(expect.objectContaining({ name: 'title', default: 'Softcare', required: false }));
  const dashboard = nodes.find(({ name }) => name === 'dashboard');
  expect(dashboard.host).toBe('vm_dashboard');
  expect(dashboard.properties).toContainEqual({
    name: 'title',
    type: 'string',
    from: { kind: 'input', text: 'input title' },
  });

  const plans = (await api.get('/csars/softcare/plans')).items.map(({ origin, name }) => `${origin} ${name}`);
  expect(plans).toEqual(expect.arrayContaining(['saved rolling-restart', 'generated build', 'generated termination']));
  const { xml } = await api.get('/csars/softcare/plans/build');
  const sound = await api.expectReply(200, 'POST /csars/softcare/plan-checks', { xml });
  expect(sound).toMatchObject({ valid: true, metrics: await api.expectReply(200, 'POST /plan-metrics', { xml }) });
  const broken = xml.replace('tosca:forum/', 'tosca:forums/');
  expect(await api.expectReply(200, 'POST /csars/softcare/plan-checks', { xml: broken })).toMatchObject({
    valid: false,
    diagnostics: [{ element: expect.any(String), message: expect.stringContaining('Did you mean "forum"') }],
  });
  expect((await api.expectReply(200, 'POST /csars/softcare/plan-checks', { xml: '<' })).valid).toBe(false);
  const compared = await api.expectReply(200, 'POST /plan-comparisons', { plans: [{ xml }, { xml: broken }] });
  expect(compared).toMatchObject({ sameOperations: false, chart: expect.stringContaining('<svg') });

  await api.expectReply(204, 'DELETE /csars/softcare/plans/rolling-restart');
  await api.expectReply(404, 'GET /csars/softcare/plans/rolling-restart');
});

test('no reply shows a secret, unless an operator asks for the outputs', async () => {
  const cli = scratchCli();
  const api = await serve(cli, '--allow-local');
  const topology = {
    inputs: { word: { type: 'string', default: 'hunter-two' } },
    outputs: { login: { value: { concat: ['me:', { get_property: ['db', 'password'] }] } } },
  };
  const withPassword = (password: unknown) => ({ template: { properties: { revision: 1, password } } });
  const parts = { db: withPassword({ get_input: 'word' }), web: withPassword('hunter-three') };
  const { id } = await api.deploy(probe(cli).csar('shop', parts, { topology, script: 'echo hunter-two' }));

  const paths = ['/csars/shop/topology', '/applications/app', '/applications/app/outputs', `/runs/${id}/events`];
  for (const path of paths) {
    const text = await (await api.send(`GET ${path}`)).text();
    expect(text, path).toContain('********');
    expect(text, path).not.toContain('hunter');
  }
  const viewer = await api.expectReply(201, 'POST /tokens', { name: 'viewer', role: 'viewer' });
  const reveal = 'GET /applications/app/outputs?reveal=true';
  await api.expectReply(403, reveal, undefined, { authorization: `Bearer ${viewer.secret}` });
  expect(await api.expectReply(200, reveal)).toEqual({ login: 'me:hunter-two' });
});
