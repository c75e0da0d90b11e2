import { readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { folderWith, readAndClose, zipWith } from '../../support/csar-files.js';
import { definitions, implementedType, LIFECYCLE, node, service } from '../../support/tosca-xml.js';

const main = (file = 'scripts/caf\u00e9.sh') =>
  definitions(implementedType('App', { [LIFECYCLE]: { install: [] } }, { file }) + service(node('App', 'my:App')));
const files = {
  'TOSCA-Metadata/TOSCA.meta': 'CSAR-Version: 1.0\nEntry-Definitions: Definitions/main.tosca\n',
  'Definitions/main.tosca': main(),
  'scripts/caf\u00e9.sh': 'echo ready',
};
const renamed = (rename) => Object.fromEntries(Object.entries(files).map(([path, body]) => [rename(path), body]));
const replacing = (from, to) => (bytes) => Buffer.from(bytes.toString('latin1').replaceAll(from, to), 'latin1');
const pathsOf = ({ csar }) => csar.files.list.map(({ path }) => path);

/** Changes each record of a zip's central directory. */
const inDirectory = (change) => (bytes) => {
  for (let at = bytes.indexOf('PK\x01\x02'); at >= 0; at = bytes.indexOf('PK\x01\x02', at + 1)) {
    change(bytes.subarray(at));
  }
  return bytes;
};

describe('the same CSAR in any packaging', () => {
  test.each([
    ['a folder', () => folderWith({ ...files, '.git/HEAD': 'main' })],
    ['a folder with decomposed names', () => folderWith(renamed((path) => path.normalize('NFD')))],
    ['a zip', () => zipWith(files, { entry: { compress: true } })],
    [
      'a zip with backslashes',
      () =>
        zipWith(
          renamed((path) => path.replace('/', '|~|')),
          { edit: replacing('|~|', '\\.\\') },
        ),
    ],
    [
      'a zip by macOS',
      () =>
        zipWith(
          { ...renamed((path) => `My shop/${path.normalize('NFD')}`), '__MACOSX/My shop/._x': '', '.DS_Store': '' },
          { edit: inDirectory((record) => record.writeUInt16LE(0, 8)) },
        ),
    ],
    ['a zip without extension', async () => join(folderWith({ upload: readFileSync(await zipWith(files)) }), 'upload')],
  ])('%s', async (_, make) => {
    const result = await readAndClose(await make());
    expect(result.diagnostics).toEqual([]);
    expect(pathsOf(result)).toEqual(Object.keys(files).sort());
    expect(await text(result.csar.files.stream('scripts/caf\u00e9.sh'))).toBe('echo ready');
  });
});

describe('the entry', () => {
  test.each([
    '\uFEFFentry-definitions : Definitions\\main.tosca \r\nCreated-by: someone\r\n',
    'Entry-Definitions: Definitions/ma\n in.tosca\n\nName: x\n',
    'Entry-Definitions: "./Definitions/main.tosca"',
  ])('is named by the manifest %j', async (manifest) => {
    const folder = folderWith({ ...files, 'TOSCA-Metadata/TOSCA.meta': manifest, 'other.xml': main() });
    expect((await readAndClose(folder)).csar.topology.nodes[0].at.file).toBe('Definitions/main.tosca');
  });

  test('is otherwise the one file with a service template', async () => {
    const folder = folderWith({ 'Definitions/a.xml': definitions(''), 'Definitions/b.xml': main(), 'pom.xml': '<a/>' });
    expect((await readAndClose(folder)).csar.topology.name).toBe('Shop');
  });

  test.each([
    [{ 'notes.txt': '' }, 'missing-entry'],
    [{ ...files, 'TOSCA-Metadata/TOSCA.meta': 'Entry-Definitions: Definitions/mian.tosca' }, 'missing-entry'],
    [{ 'a.xml': main(), 'b.xml': main() }, 'ambiguous-entry'],
    [{ ...files, 'TOSCA.meta': '' }, 'ambiguous-entry'],
    [{ 'a.xml': Buffer.from(`\uFEFF${main()}`, 'utf16le') }, 'not-utf8'],
    [{ 'a.xml': '<project/>' }, 'not-tosca'],
  ])('case %# is refused', async (content, code) => {
    expect((await readAndClose(folderWith(content))).codes).toEqual([code]);
  });

  test('may be YAML, beside a file of inputs', async () => {
    const folder = folderWith({
      'inputs.yaml': 'port: 80',
      'service.yaml': `tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    box: { type: tosca.nodes.Compute }`,
    });
    expect((await readAndClose(folder)).csar.topology.nodes).toMatchObject([{ name: 'box', kind: 'machine' }]);
  });

  test('a path that does not exist is a diagnostic', async () => {
    const path = join(folderWith({}), 'absent.csar');
    expect((await readAndClose(path)).diagnostics).toMatchObject([{ code: 'not-found', file: path }]);
  });
});

describe('bounds', () => {
  test.each([
    ['outside-archive', { edit: replacing('scripts/', '../../a/') }],
    ['outside-archive', { edit: replacing('scripts/', '/cripts/') }],
    ['link-in-archive', { entry: { mode: 0o120777 } }],
    ['encrypted-archive', { entry: { compress: true }, edit: inDirectory((record) => record.writeUInt16LE(1, 8)) }],
    ['too-large', { entry: { compress: true }, edit: inDirectory((record) => record.writeUInt32LE(2 ** 31, 24)) }],
    ['broken-archive', { edit: (bytes) => bytes.subarray(0, 300) }],
    ['broken-archive', { edit: replacing('id="Shop"', 'id="Shoe"') }],
  ])('a zip is refused with %s', async (code, options) => {
    const { csar, codes } = await readAndClose(await zipWith(files, options));
    expect([csar, codes[0]]).toEqual([undefined, code]);
  });

  test('a link is followed inside a folder, and refused where it leads out', async () => {
    const folder = folderWith(files);
    symlinkSync('scripts', join(folder, 'bin'));
    symlinkSync('..', join(folder, 'scripts/up'));
    expect(pathsOf(await readAndClose(folder))).toContain('bin/caf\u00e9.sh');

    symlinkSync(folderWith({ private: '' }), join(folder, 'out'));
    const { csar, diagnostics } = await readAndClose(folder);
    expect(csar).toBeUndefined();
    expect(diagnostics[0]).toMatchObject({ code: 'outside-archive', file: join(folder, 'out') });
  });

  test('a folder cannot import from above itself, but a loose file can', async () => {
    const folder = folderWith({
      'types.xml': definitions('<NodeType name="App"/>'),
      'app/main.xml': definitions(`<Import location="../types.xml"/>${service(node('App', 'my:App'))}`),
    });
    expect((await readAndClose(join(folder, 'app'))).codes).toEqual(['missing-import', 'unknown-type']);
    expect((await readAndClose(join(folder, 'app/main.xml'))).codes).toEqual([]);
  });

  test('a large artifact is fine, and large definitions are not', async () => {
    const folder = folderWith({ ...files, 'image.bin': '' });
    truncateSync(join(folder, 'image.bin'), 2 ** 31);
    expect((await readAndClose(folder)).csar.files.get('image.bin').size).toBe(2 ** 31);
    truncateSync(join(folder, 'Definitions/main.tosca'), 17 * 2 ** 20);
    expect((await readAndClose(folder)).codes).toEqual(['too-large']);
  });

  test('a damaged zip gives a result or a diagnostic', async () => {
    const intact = readFileSync(await zipWith(files, { entry: { compress: true, mtime: new Date(2020, 0) } }));
    const damage = fc.array(fc.tuple(fc.nat(intact.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(damage, async (changes) => {
      const bytes = Buffer.from(intact);
      for (const [at, value] of changes) bytes[at] = value;
      const { csar, diagnostics } = await readAndClose(join(folderWith({ 'a.zip': bytes }), 'a.zip'));
      return csar ? csar.topology.nodes[0].name === 'App' : diagnostics.length > 0;
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe('a loose file', () => {
  const loose = (reference) =>
    readAndClose(
      join(
        folderWith({ 'home/app.xml': main(reference), 'home/bin/a.sh': '', 'home/diary': '', 'up.sh': '' }),
        'home/app.xml',
      ),
    );

  test.each(['bin/a.sh', './bin/'])('brings only what %s refers to', async (reference) => {
    const result = await loose(reference);
    expect([result.csar.name, pathsOf(result)]).toEqual(['app', ['bin/a.sh']]);
  });

  test('takes no artifact from above its folder', async () => {
    const result = await loose('../up.sh');
    expect([result.codes, pathsOf(result)]).toEqual([['outside-archive'], []]);
  });

  test('does not take its whole folder', async () => {
    expect((await loose('bin/..')).codes).toEqual(['whole-folder']);
  });
});

test('a diagnostic has a path that opens, and its line', async () => {
  const folder = folderWith({
    'Definitions/a.xml': definitions(service('  <NodeTemplate id="A" type="base:Sever"/>')),
  });
  expect((await readAndClose(folder)).diagnostics).toEqual([
    {
      severity: 'error',
      code: 'unknown-type',
      message: expect.stringContaining('Did you mean "Server"?'),
      file: join(folder, 'Definitions/a.xml'),
      line: 5,
      column: 3,
      sourceLine: '  <NodeTemplate id="A" type="base:Sever"/>',
    },
  ]);
});

describe('a CSAR with several templates', () => {
  const HEAD = 'tosca_definitions_version: tosca_2_0\n';
  const files = {
    'main.yaml': `${HEAD}imports: [profile: acme:1]\nservice_template: { node_templates: { shop: { type: Shop, directives: [substitute] } } }`,
    'profiles/acme.yaml': `${HEAD}profile: acme:1\nnode_types: { Shop: {}, Part: {} }`,
    'Definitions/my shop.yaml': `${HEAD}imports: [profile: acme:1]
service_template: { substitution_mappings: { node_type: Shop }, node_templates: { café: { type: Part } } }`,
  };

  test('starts at the file at its root', async () => {
    expect((await readAndClose(folderWith(files))).codes).toEqual(['no-substitution']);
  });

  test('takes substitutes from Other-Definitions', async () => {
    const manifest =
      'Entry-Definitions: main.yaml\r\nOther-Definitions: profiles/acme.yaml\r\n "Definitions/my shop.yaml"\r\n';
    const { csar } = await readAndClose(await zipWith({ ...files, 'TOSCA.meta': manifest }));
    expect(csar.topology.nodes.map(({ name }) => name)).toEqual(['shop', 'shop.café']);
  });
});
