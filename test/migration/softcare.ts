import { expect, onTestFinished } from 'vitest';
import { exampleCli, expectDashboard, inPackage } from '../examples/examples.js';
import { startCloudFoundry } from '../support/cloud-foundry/index.js';

const LOCAL = { east: { driver: 'local' }, west: { driver: 'local' } };

/** Softcare as `app` in `east`, with the further locations `west` and `paas`. */
export async function deployedSoftcare(machines: object = LOCAL, csar = inPackage('csars/softcare')) {
  const cf = await startCloudFoundry();
  onTestFinished(() => cf.stop());
  const cli = exampleCli();
  cli.locations({ ...machines, paas: cf.location });
  const input = `node_path=${process.execPath}`;
  const { outputs } = await cli.json('deploy', csar, '--name', 'app', '--location', 'east', '--input', input);
  return {
    cli,
    cf,
    url: outputs.url as string,
    /** The location of each node's instances. */
    places: async (): Promise<Record<string, string[]>> => {
      const places = {};
      for (const { node, location } of (await cli.json('status', 'app')).nodes) (places[node] ??= []).push(location);
      return places;
    },
  };
}

export async function expectAcknowledgedPosts(url: string, requests: { ok: boolean; text?: string }[]) {
  const acknowledged = requests.filter(({ ok, text }) => ok && text).map(({ text }) => text);
  const page = await expectDashboard(url);
  expect(acknowledged.length).toBeGreaterThan(0);
  expect(acknowledged.filter((text) => !page.includes(text))).toEqual([]);
}

export function expectNoneFailed(requests: { ok: boolean }[]) {
  expect(requests.length).toBeGreaterThan(0);
  expect(requests.filter(({ ok }) => !ok)).toEqual([]);
}
