import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { metrics } from '../../src/platform/evaluation/metrics.js';
import { scratchCli } from '../support/cli.js';
import { folderWith, zipWith } from '../support/csar-files.js';
import { bpel, bpmn, invoke, tasks } from './plans.js';

const small = bpmn(tasks('a b'), 'a>b').xml;
const problemsOf = (input) => metrics(input).catch(({ diagnostics }) => diagnostics);

describe('figures', () => {
  test('count the XML as written, and the diagram apart', async () => {
    const plan = bpmn(
      `<!-- <task/> --><serviceTask id="a" name="é"><extensionElements><x:input name="n"/><x:task/></extensionElements>
      </serviceTask><scriptTask id="b" scriptFormat="sh"><script><![CDATA[<task/>]]></script></scriptTask>
      <scriptTask id="c" scriptFormat="FEEL"/><userTask id="d"/>`,
      'a>b',
      '<di:BPMNDiagram xmlns:di="urn:di" id="d"><di:a><di:b><di:c><di:d><di:e/></di:d></di:c></di:b></di:a></di:BPMNDiagram>',
    );
    expect(await metrics(plan)).toMatchObject({
      elements: 11,
      elementsWithDiagram: 17,
      attributes: 12,
      bytes: plan.xml.length + 1,
      operations: 2,
      elementsPerOperation: 5.5,
      depth: 5,
      kinds: { scriptTask: 2, serviceTask: 1, 'x:input': 1, 'x:task': 1 },
      plans: [{ path: 'plan.bpmn', language: 'bpmn' }],
    });
  });

  test("count BPEL's invocations, but not one quoted in a literal", async () => {
    const plan = bpel(`<sequence>${invoke('a')}<assign><literal>${invoke('b')}</literal></assign></sequence>`);
    expect(await metrics(plan)).toMatchObject({ elements: 6, operations: 1, plans: [{ language: 'bpel' }] });
  });

  test('have no ratio without an operation', async () => {
    expect(await metrics(bpmn(''))).toMatchObject({ operations: 0, elementsPerOperation: null });
  });

  test.each([
    ['a chain', bpmn(tasks('a b c'), 'a>b b>c'), 0],
    ['an exclusive split', bpmn('<exclusiveGateway id="g"/>', 'g>a g>b g>c'), 3],
    ['an exclusive merge', bpmn('<exclusiveGateway id="g"/>', 'a>g b>g g>c'), 0],
    ['an inclusive split', bpmn('<inclusiveGateway id="g"/>', 'g>a? g>b? g>c?'), 7],
    ['a parallel split', bpmn('<parallelGateway id="g"/>', 'g>a g>b g>c'), 1],
    ['a fork out of a task', bpmn(tasks('t'), 't>a t>b'), 1],
    ['conditions out of a task', bpmn(tasks('t'), 't>a? t>b?'), 3],
    ['a loop marker', bpmn('<task id="t"><standardLoopCharacteristics/></task>'), 2],
    ['an if with three ways', bpel('<if><empty/><elseif><empty/></elseif></if>'), 3],
    ['a flow in a loop', bpel('<while><flow><links/><empty/><empty/></flow></while>'), 3],
    ['a flow of one', bpel('<flow><links/><empty/></flow>'), 0],
    ['a pick', bpel('<pick><onMessage/><onAlarm/></pick>'), 2],
  ])('give the control-flow complexity of %s', async (_, plan, expected) => {
    expect((await metrics(plan)).controlFlowComplexity).toBe(expected);
  });
});

describe('paths', () => {
  test.each([
    ['a byte order mark and CRLF', Buffer.from(`\uFEFF${small.replaceAll('\n', '\r\n')}`)],
    ['Latin-1', Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${small.replace('a.run', 'é')}`, 'latin1')],
  ])('a file with %s has its own size and the same count', async (_, bytes) => {
    const path = join(folderWith({ plan: bytes }), 'plan');
    expect(await metrics(path)).toMatchObject({ elements: 5, bytes: bytes.length });
  });

  test.each([folderWith, zipWith])('a CSAR gives each of its plans, zipped ones too, and their total', async (pack) => {
    const zipped = await zipWith({ 'build.bpel': bpel(invoke('a')).xml, 'deploy.xml': '<deploy/>' });
    const path = await pack({
      'Definitions/shop.xml': '<Definitions/>',
      'plans/a.bpmn': small,
      'plans/b.xml': small,
      'plans/c.zip': readFileSync(zipped),
      'files/broken.zip': 'no zip',
    });
    const { plans, elements, operations, depth, diagnostics } = await metrics(path);
    expect(plans.map((plan) => plan.path)).toEqual(
      ['a.bpmn', 'b.xml', 'c.zip/build.bpel'].map((name) => `${path}/plans/${name}`),
    );
    expect({ elements, operations, depth }).toEqual({ elements: 12, operations: 5, depth: 3 });
    expect(diagnostics).toMatchObject([{ severity: 'warning', file: `${path}/files/broken.zip` }]);
  });

  test('every plan that cannot be read is reported', async () => {
    const folder = folderWith({ 'a.bpmn': '<a>\n<b></a>', 'b.bpmn': small, 'c.bpel': '<html/>', 'd.bpmn': '' });
    truncateSync(join(folder, 'd.bpmn'), 33 * 1024 ** 2);
    expect(await problemsOf(folder)).toMatchObject([
      { code: 'malformed-xml', file: join(folder, 'a.bpmn'), line: 2 },
      { code: 'not-a-plan' },
      { code: 'too-large' },
    ]);
    expect(await problemsOf(join(folder, 'd.bpmn'))).toMatchObject([{ code: 'too-large' }]);
    expect(await problemsOf(folderWith({ 'a.xml': '<a/>' }))).toMatchObject([{ code: 'no-plan' }]);
  });
});

describe('the command', () => {
  test('gives one row for each path, a faulty one included', async () => {
    const { write, exits } = scratchCli();
    write('plans/a.bpmn', small);
    write('plans/b.bpmn', small);
    const { stdout } = await exits(1, 'metrics', 'plans', 'absent', 'plans/a.bpmn', '--json');
    expect(JSON.parse(stdout)).toMatchObject([
      { path: 'plans', elements: 10 },
      { path: 'absent', diagnostics: [{ code: 'unreadable' }] },
      { path: 'plans/a.bpmn', elements: 5 },
    ]);
  });

  test('prints a table, and CSV that keeps a file name as text', async () => {
    const { write, run } = scratchCli();
    write('=a,"b".bpmn', small);
    const table = (await run('metrics', '.', '--kinds')).stdout;
    expect(table).toMatch(/bpmn +5 +5 +8 +\d+ +2 +2\.5 +3 +0\n/);
    expect(table).toMatch(/\n2 +task\n/);
    const [head, line] = (await run('metrics', '=a,"b".bpmn', '--csv', '--kinds')).stdout.split('\n');
    expect(head).toMatch(/^path,language,elements,.*,controlFlowComplexity,<task>,/);
    expect(line).toBe(`"'=a,""b"".bpmn",bpmn,5,5,8,${small.length},2,2.5,3,0,2,1,1,1`);
  });
});
