import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { create } from 'tar';
import { expect, test } from 'vitest';
import { folderWith, readAndClose } from '../../support/csar-files.js';

const FILES = {
  'My shop/main.yaml':
    'tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template: { node_templates: { vm: { type: Compute } } }',
  'My shop/bin/café.sh': 'echo',
};

async function packed(cwd, name, paths, options = {}) {
  const file = join(folderWith({}), name);
  await create({ file, cwd, gzip: name.endsWith('gz'), ...options }, paths);
  return readAndClose(file);
}

test.each(['shop.tar', 'shop.tar.gz', 'shop.tgz'])('%s is read like a zip', async (name) => {
  const { csar, codes } = await packed(folderWith(FILES), name, ['My shop']);
  expect([codes, csar.name, csar.topology.nodes.length]).toEqual([[], 'shop', 1]);
  expect(await text(csar.files.stream('bin/café.sh'))).toBe('echo');
});

test('a tar is refused if it has a link, leads out, or is none', async () => {
  const folder = folderWith({ ...FILES, 'beside.txt': '', 'broken.tgz': 'text'.repeat(500) });
  const shop = join(folder, 'My shop');
  expect((await packed(shop, 'a.tar', ['main.yaml', '../beside.txt'], { preservePaths: true })).codes).toEqual([
    'outside-archive',
  ]);
  symlinkSync('main.yaml', join(shop, 'link'));
  expect((await packed(shop, 'b.tgz', ['.'])).codes).toEqual(['link-in-archive']);
  expect((await readAndClose(join(folder, 'broken.tgz'))).codes).toEqual(['broken-archive']);
});
