import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ZipFile } from 'yazl';
import { planXml, preparePlan } from '../../../src/bpmn/prepare-plan.js';
import { indexFiles } from '../../../src/tosca/files.js';
import { catalog, definitions, extend, flow, prepare, process, task } from './fixtures.js';

const read = (xml, generated = false) => preparePlan({ file: 'plan.bpmn', xml }, { catalog, generated });
const nest = (depth) => '<subProcess>'.repeat(depth) + task('t') + '</subProcess>'.repeat(depth);
const DI = 'xmlns:di="http://www.omg.org/spec/BPMN/20100524/DI"';

describe('reading a plan', () => {
  it.each([
    ['empty', '', 'malformed-xml'],
    ['cut off', definitions(process(task('t'))).slice(0, -5), 'malformed-xml'],
    ['of another kind', '<html/>', 'not-bpmn'],
    ['without a process', definitions(''), 'empty-plan'],
    ['with an id twice', definitions(process(task('t') + task('t'))), 'bad-id'],
    ['with an id that begins with a digit', definitions(process(task('1'))), 'bad-id'],
    ['with an unknown element', definitions(process(`${task('t')}<servicTask/>`)), 'unreadable-element'],
    ['nested too deep', definitions(process(nest(51))), 'too-deep'],
    ['nested far too deep', definitions(process(nest(20_000))), 'too-deep'],
    ['too large', ' '.repeat(33 * 1024 ** 2), 'too-large'],
  ])('refuses a file that is %s', async (_, xml, code) => {
    expect(await read(xml)).toEqual({ diagnostics: [expect.objectContaining({ code, file: 'plan.bpmn' })] });
  });

  it.each([false, true])('gives ids and lines where a file has none (generated: %s)', async (generated) => {
    const diagram = `<di:BPMNDiagram ${DI}>\n<di:BPMNPlane/>\n</di:BPMNDiagram>`;
    const xml = definitions(diagram + process('<task name="db.work"/>\n<task\nname="db.wrok"/>'));
    const { diagnostics } = await read(`\uFEFF${xml.replaceAll('\n', '\r\n')}`, generated);
    expect(diagnostics).toMatchObject([{ line: 7, element: 'task_2' }]);
  });

  it('leaves the mention of a diagram in a script alone', async () => {
    const source = 'grep "<BPMNDiagram>" plan';
    const { plan } = await prepare(
      `<scriptTask id="t" name="db" scriptFormat="sh"><script><![CDATA[${source}]]></script></scriptTask>`,
    );
    expect(plan.tasks.get('t').binding.source).toBe(source);
  });

  it('answers any wiring of any elements with a plan or an error', async () => {
    const id = fc.constantFrom('n0', 'n1', 'n2', 'n3', 'plan', 'd', 'gone', '');
    const feel = fc.string({ unit: fc.constantFrom(...'nodes|.|db|x|(|)|[|]|{|}|:|"|=| |1|for|in|,|-|@'.split('|')) });
    const tag = fc.constantFrom(
      ...'task scriptTask userTask callActivity subProcess transaction startEvent endEvent boundaryEvent'.split(' '),
      ...'intermediateThrowEvent intermediateCatchEvent parallelGateway exclusiveGateway dataObject'.split(' '),
    );
    const content = fc.oneof(
      fc.constantFrom('error', 'link', 'timer', 'compensate', 'signal').map((kind) => `<${kind}EventDefinition/>`),
      id.map((to) => `<dataInputAssociation><sourceRef>${to}</sourceRef></dataInputAssociation>`),
      id.map(
        (to) =>
          `<multiInstanceLoopCharacteristics><loopDataInputRef>${to}</loopDataInputRef></multiInstanceLoopCharacteristics>`,
      ),
      fc.constantFrom(
        '',
        '<task/>',
        extend('<tosca:output/><c7:in/><c7:inputOutput><c7:inputParameter/></c7:inputOutput>'),
      ),
    );
    const elements = fc.array(fc.tuple(tag, fc.constantFrom('attachedToRef', 'default', 'calledElement'), id, content));
    await fc.assert(
      fc.asyncProperty(elements, fc.array(fc.tuple(id, id, feel)), async (drawn, flows) => {
        const nodes = drawn.map(
          ([name, key, value, inner], index) =>
            `<${name} id="n${index}" name="db.start" ${key}="${value}">${inner}</${name}>`,
        );
        const { plan, diagnostics } = await prepare([...nodes, ...flows.map((ends) => flow(...ends))].join(''));
        expect(diagnostics.some(({ severity }) => severity === 'error')).toBe(plan === undefined);
      }),
      { seed: 4, numRuns: 400 },
    );
  });
});

describe('a shipped plan', () => {
  const shipped = (bytes, more = {}) =>
    planXml(
      indexFiles([{ path: 'plans/p', size: bytes.length }], () => Readable.from([bytes])),
      { name: 'backup', language: 'bpmn', file: 'plans/p', ...more },
    );
  const zipOf = (...names) => {
    const zip = new ZipFile();
    for (const name of names) zip.addBuffer(Buffer.from(name), name);
    zip.end();
    return buffer(zip.outputStream);
  };

  it('is read plain or from its zip', async () => {
    expect(await shipped(Buffer.from('<ü/>'))).toEqual({ file: 'plans/p', xml: '<ü/>' });
    const zipped = await zipOf('notes.txt', '__MACOSX/._a.bpmn', 'a.bpmn');
    expect(await shipped(zipped)).toEqual({ file: 'plans/p/a.bpmn', xml: 'a.bpmn' });
  });

  it('is refused with the reason', async () => {
    await expect(shipped(Buffer.from(''), { language: 'BPEL' })).rejects.toThrow('written in BPEL');
    await expect(shipped(Buffer.from(''), { file: 'other' })).rejects.toThrow('lacks "other"');
    await expect(shipped(Buffer.from('PK broken'))).rejects.toThrow('not a readable zip');
    await expect(shipped(await zipOf('a.bpmn', 'b.bpmn'))).rejects.toThrow('holds 2 .bpmn files');
  });
});
