import { expect, test } from 'vitest';
import * as topoplan from '../../src/index.js';
import { deploymentsOf } from '../../src/platform/reading/deployments.js';
import { placedInvocations } from '../../src/platform/reading/logs.js';
import { viewsOf } from '../../src/platform/reading/runs.js';
import { instancesOfNode } from '../../src/store/listings.js';
import { application, rig } from '../recovery/rig.js';
import { eventually } from '../support/eventually.js';

test('listing takes as many queries for six applications as for two', async () => {
  const { platform, trace, deploy } = await rig();
  const csar = trace.csar('shop', { web: { operations: [] } });
  let queries = 0;
  const db = platform.store.db.withPlugin({
    transformQuery: ({ node }) => node,
    transformResult: async ({ result }) => (queries++, result),
  });
  const counting = { ...platform, store: { ...platform.store, db } };
  const queriesAfter = async (...names: string[]) => {
    for (const name of names) await deploy(csar, { name });
    queries = 0;
    const runs = (await topoplan.list(counting)).map(({ run }) => ({ ...run, status: 'interrupted' as const }));
    expect((await viewsOf(counting, runs, String)).map(({ status }) => status)).not.toContain('queued');
    expect(await deploymentsOf(counting, 'shop')).toHaveLength(runs.length);
    return queries;
  };
  expect(await queriesAfter('b', 'a')).toBe(await queriesAfter('f', 'e', 'd', 'c'));
  const page = await topoplan.list(platform, { offset: 1, limit: 2 });
  expect(page.map(({ name, run }) => [name, run.status])).toEqual([
    ['b', 'done'],
    ['c', 'done'],
  ]);
});

test('a repeated reading shows every change, and not what a caller did to an earlier result', async () => {
  const { platform, trace, deploy, carryOut, status, states, invocations } = await rig();
  trace.hold('web.start');
  const deploying = deploy(trace.csar('shop', { web: {} }));
  await eventually(async () => (await states().catch(() => ({}))).web).toBe('starting');
  expect((await invocations()).at(-1)).toMatchObject({ operation: 'start', status: 'running' });
  trace.hold('web.start', false);
  await deploying;
  expect((await states()).web).toBe('started');
  expect((await invocations()).at(-1)).toMatchObject({ operation: 'start', status: 'done' });

  const web = async () => (await status()).nodes.find(({ node }) => node === 'web');
  (await web()).attributes.revision = 'scribbled';
  (await invocations()).at(-1).inputs.scribbled = true;
  expect((await web()).attributes.revision).toBe(1);
  expect((await invocations()).at(-1).inputs).not.toHaveProperty('scribbled');

  const page = await placedInvocations(platform, { application, node: 'web', offset: 1, limit: 1 });
  expect(page.map(({ operation }) => operation)).toEqual(['configure']);
  await carryOut(topoplan.update(platform, { application, csar: trace.csar('next', { web: { revision: 2 } }) }));
  expect((await web()).attributes.revision).toBe(2);
});

test("a node's instances are not mixed with those of a node whose name begins alike", async () => {
  const { platform, trace, deploy } = await rig();
  const none = { operations: [] };
  const { application: id } = await deploy(trace.csar('shop', { web: none, web_0: none, Web: none }));
  const found = await instancesOfNode(platform.store, [id], 'web');
  expect(found.get(id).map(({ name }) => name)).toEqual(['web']);
});
