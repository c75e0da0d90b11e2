import { describe, expect, it } from 'vitest';
import { convertWineryPlan } from '../../../src/bpmn/convert/convert-winery-plan.js';
import { diagramFaults } from '../../support/diagram.js';
import { runOnShop } from '../../support/shop.js';

const start = (connections, more) => ({ id: 's', name: 'Begin', type: 'StartEvent', connections, ...more });
const end = (more) => ({ id: 'e', name: 'Done', type: 'EndEvent', connections: [], ...more });
const task = (id, node, operation, connections, more) => ({
  id,
  name: id,
  type: 'ToscaNodeManagementTask',
  node_template: node,
  interface: 'Admin',
  node_operation: operation,
  connections,
  position: { left: 1, top: 2 },
  ...more,
});
const oneTask = (more) => [start(['t']), task('t', 'db', 'backup', ['e'], more), end()];
const fork = (...conditions) => [
  start(['g'], { output: { mode: { type: 'string', value: 'full' } } }),
  { id: 'g', type: 'ExclusiveGateway', connections: ['a', 'b'], conditions },
  task('a', 'db', 'backup', ['m']),
  task('b', 'web', 'test', ['m']),
  { id: 'm', type: 'ExclusiveGatewayEnd', connections: ['e'] },
  end(),
];
const otherwise = { id: 'b', default: true, condition: '' };

/** One element a line, from line 2. */
const convert = (elements) =>
  convertWineryPlan({
    file: 'plan.json',
    text: `\uFEFF[\r\n\t${elements.map((element) => JSON.stringify(element)).join(',\r\n\t')}]`,
  });

async function run(elements, options) {
  const { xml, diagnostics } = await convert(elements);
  expect(diagnostics).toEqual([]);
  expect(await diagramFaults(xml)).toEqual([]);
  return runOnShop(xml, options);
}

describe('convertWineryPlan', () => {
  it('carries inputs, outputs and every kind of reference over', async () => {
    const { calls, outcome } = await run(
      [
        { id: 'blank', type: '', connections: [] },
        end({ input: { url: { type: 'concat', value: 'tcp://,Begin.host,:,cache.eu-1.port,/v1.2/,save.file' } } }),
        task('save', 'db', 'backup', ['load'], {
          input: { level: { type: 'topology', value: 'db.port' } },
          output: { file: { type: 'topology', value: 'db.file' } },
        }),
        task('load', 'cache.eu-1', 'restore', ['again'], { input: { file: { type: 'plan', value: 'save.file' } } }),
        task('again', 'web', 'restore', ['e'], { input: { file: { type: 'string', value: '=x' } } }),
        start(['save'], { output: { host: { type: 'string', value: '' } } }),
      ],
      { inputs: { host: 'box' } },
    );
    expect(calls).toMatchObject([
      { inputs: { level: '80' }, writes: [{ node: 'db', attribute: 'file' }] },
      { ref: { target: 'cache.eu-1' }, inputs: { file: 'db.tar' } },
      { inputs: { file: '=x' } },
    ]);
    expect(outcome).toEqual({ status: 'done', outputs: { url: 'tcp://box:80/v1.2/db.tar' } });
  });

  it.each([
    [{}, 'db.backup'],
    [{ mode: 'a==b' }, 'db.backup'],
    [{ mode: 'quick' }, 'web.test'],
  ])('branches on the inputs %j', async (inputs, expected) => {
    const condition = `$Begin.mode == 'full' || Begin.mode=="a==b"`;
    expect((await run(fork(otherwise, { id: 'a', condition }), { inputs })).trace).toBe(expected);
  });

  it('runs parallel gateways', async () => {
    const gateway = (id, connections) => ({ id, type: 'ParallelGateway', connections });
    const branches = [task('a', 'db', 'stop', ['j']), task('b', 'web', 'stop', ['j'])];
    const { mostAtOnce } = await run([start(['f']), gateway('f', ['a', 'b']), ...branches, gateway('j', ['e']), end()]);
    expect(mostAtOnce).toBe(2);
  });

  it.each([
    [oneTask({ input: { jar: { type: 'deployment_artifact', value: '{ns}Jar' } } }), '"jar"'],
    [oneTask({ output: { file: { type: 'topology', value: 'db.port' } } }), 'not "db.port"'],
    [oneTask({ input: { level: { type: 'concat', value: 'example.org' } } }), 'node "example"'],
    [oneTask({ timeout: 5 }), '"timeout"'],
    [oneTask({ conditions: [{ id: 'gone', condition: 'x' }] }), 'not connected'],
    [fork({ id: 'a', condition: 'size > 1' }, otherwise), 'name that the plan does not have'],
    [fork({ id: 'a', condition: '/a[@b' }, otherwise), 'is not FEEL'],
    [[start(['e']), task('t', 'db', 'stop', ['e']), end()], 'No path'],
  ])('warns of what it cannot carry over (%#)', async (elements, words) => {
    const { xml, diagnostics } = await convert(elements);
    expect(diagnostics).toMatchObject([
      { severity: 'warning', file: 'plan.json', line: 3, message: expect.stringContaining(words) },
    ]);
    expect(await diagramFaults(xml)).toEqual([]);
  });

  it.each([
    [oneTask({ connections: ['gone'], node_operation: '' }), ['unbound-task', 'unknown-element']],
    [oneTask({ type: 'Timer' }), ['unknown-element']],
    [oneTask({ connections: 'e' }), ['invalid-element']],
    [oneTask({ input: { level: { type: 'plan', value: 'Begin.nothing' } } }), ['unknown-reference']],
    [fork(otherwise), ['missing-condition']],
    [[start(['s']), end({ id: 's' })], ['duplicate-id']],
    [[start([]), null], ['invalid-element']],
  ])('refuses a broken plan, with the line (%#)', async (elements, codes) => {
    expect(await convert(elements)).toMatchObject({
      xml: undefined,
      diagnostics: codes.map((code) => ({ code, line: 3 })),
    });
  });

  it.each([
    ['', 'invalid-json'],
    ['[{"id": ', 'invalid-json'],
    ['{}', 'not-a-winery-plan'],
    ['[{"id": "e", "type": "EndEvent"}]', 'start-event'],
  ])('refuses the text %j', async (text, code) => {
    expect(await convertWineryPlan({ file: 'plan.json', text })).toMatchObject({
      xml: undefined,
      diagnostics: [{ code }],
    });
  });
});
