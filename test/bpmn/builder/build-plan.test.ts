import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { buildPlan } from '../../../src/bpmn/builder/build-plan.js';
import { editPlan } from '../../../src/bpmn/builder/edit-plan.js';
import { feel } from '../../../src/bpmn/builder/task-options.js';
import { writePlan } from '../../../src/bpmn/write/write-plan.js';
import { diagramFaults } from '../../support/diagram.js';
import { runOnShop } from '../../support/shop.js';
import { step } from '../../support/step-graphs.js';

async function run(body, { head, ...options } = {}) {
  const xml = buildPlan({ name: 'test', ...head }, body);
  expect(await diagramFaults(xml)).toEqual([]);
  return runOnShop(xml, options);
}

const doing = (node, operation, options) => (steps) => steps.operation(node, operation, options);

describe('buildPlan', () => {
  it('joins parallel branches, so that what follows runs once', async () => {
    const { trace, mostAtOnce } = await run((plan) =>
      plan
        .parallel((web) => web.operation('web', 'stop').operation('web', 'backup'), doing('db', 'stop'))
        .operation('db', 'test'),
    );
    expect([trace, mostAtOnce]).toEqual(['web.stop db.stop web.backup db.test', 2]);
  });

  it.each([
    [9, 'web.start db.test'],
    [2, 'db.start db.test'],
    [undefined, 'db.test'],
  ])('chooses the first case that holds for the input %s', async (size, expected) => {
    const cases = [
      { when: 'size > 5', run: doing('web', 'start') },
      { when: '=size > 1', run: doing('db', 'start') },
    ];
    const head = { inputs: { size: { type: 'integer', default: 0 } } };
    const { trace } = await run((plan) => plan.choose(cases).operation('db', 'test'), {
      head,
      inputs: size && { size },
    });
    expect(trace).toBe(expected);
  });

  it.each([
    [false, 1],
    [true, 2],
  ])('repeats by count and over instances (parallel: %s)', async (parallel, atOnce) => {
    const { trace, mostAtOnce } = await run((plan) =>
      plan
        .repeat(feel('1 + 1'), doing('db', 'test'), { parallel })
        .forEachInstance('cache.eu-1', (each, instance) => each.operation('cache.eu-1', 'stop', { instance }), {
          parallel,
        }),
    );
    expect([trace, mostAtOnce]).toEqual(['db.test db.test cache.eu-1[1].stop cache.eu-1[2].stop', atOnce]);
  });

  it('repeats while a condition holds', async () => {
    const { trace, outcome } = await run(
      (plan) => plan.set('n', '0').repeatWhile('n < 3', (round) => round.operation('web', 'test').set('n', 'n + 1')),
      { head: { outputs: { rounds: 'n' } } },
    );
    expect([trace, outcome]).toEqual(['web.test web.test web.test', { status: 'done', outputs: { rounds: 3 } }]);
  });

  it('passes data between tasks, called plans and the model', async () => {
    const restore = buildPlan(
      { name: 'restore', inputs: { from: {} }, outputs: { used: 'from' } },
      doing('web', 'restore', { instance: 2, inputs: { file: feel('from') } }),
    );
    const { calls, outcome } = await run(
      (plan) =>
        plan
          .operation('db', 'backup', { outputs: { saved: 'file' }, writes: ['db.file', 'web.file'] })
          .call('restore', { inputs: { from: feel('saved + ":" + nodes.db.port') }, outputs: { result: 'used' } }),
      { head: { outputs: { result: 'result' } }, plans: { restore } },
    );
    expect(calls).toMatchObject([
      {
        writes: [
          { node: 'db', attribute: 'file' },
          { node: 'web', attribute: 'file' },
        ],
      },
      { ref: { target: 'web', instance: '2' }, inputs: { file: 'db.tar:80' } },
    ]);
    expect(outcome).toEqual({ status: 'done', outputs: { result: 'db.tar:80' } });
  });

  it.each([
    ['=1+1'],
    ['${HOME}'],
    [' <a>\n"b" &amp; '],
    [''],
    ['=a\\n"\\\n'],
    ['a\r\u001b'],
    [-1.5],
    [1e21],
    [1e-7],
    [false],
    [null],
    [{ 'a b': [1, 'c'] }],
  ])('passes the input %j as it is', async (level) => {
    const { calls } = await run(doing('db', 'backup', { inputs: { level } }));
    expect(calls[0].inputs).toEqual({ level });
  });

  it('keeps the text of a script', async () => {
    const source = 'if 1 < 2:\n    print("]]> &amp;")';
    const { calls } = await run((plan) => plan.script('web', source, { language: 'python', instance: 1 }));
    expect(calls).toMatchObject([{ ref: { target: 'web', instance: '1' }, script: { language: 'python', source } }]);
  });

  it.each([
    [true, 'Go? web.stop'],
    [false, 'Go? db.test'],
  ])('waits for an approval (%s)', async (approved, expected) => {
    const refused = (handler) => handler.operation('db', 'test').fail('refused');
    const { trace, outcome } = await run(
      (plan) => plan.approval('Go?').onError(refused, { code: 'rejected' }).operation('web', 'stop'),
      { approved },
    );
    expect([trace, outcome.status]).toEqual([expected, approved ? 'done' : 'failed']);
  });

  it('carries on after the handler that matches an error', async () => {
    const { trace, outcome } = await run((plan) =>
      plan
        .group('try', (group) => group.operation('web', 'test').fail('broken'))
        .onError(doing('db', 'stop'), { code: 'other' })
        .onError(doing('web', 'stop'), { code: 'broken' })
        .operation('web', 'start'),
    );
    expect([trace, outcome.status]).toEqual(['web.test web.stop web.start', 'done']);
  });

  const undo = (handler) => handler.compensate().fail('undone');
  it.each(['onError', 'onAnyError'])('undoes finished steps in reverse from %s', async (method) => {
    const { trace, outcome } = await run(
      (plan) =>
        plan
          .operation('web', 'stop')
          .undoWith('web', 'start')
          .operation('db', 'stop')
          .undoWith('db', 'start')
          .operation('db', 'backup')
          [method](undo),
      { failing: ['db.backup'] },
    );
    expect(trace).toBe('web.stop db.stop db.backup db.start web.start');
    expect(outcome).toMatchObject({ status: 'failed', failures: [{ code: 'undone' }] });
  });

  it.each([
    [(plan) => plan.fail('x').operation('web', 'stop'), 'would never run'],
    [(plan) => plan.parallel((branch) => branch.fail('x'), doing('db', 'stop')), 'join would never'],
    [(plan) => plan.parallel(doing('db', 'stop')).onError(undo), 'has to follow a task or a group'],
    [(plan) => plan.repeat(-1, doing('db', 'stop')), 'whole number'],
    [(plan) => plan.operation('db', 'stop').undoWith('db', 'start').undoWith('web', 'start'), 'only one'],
    [async () => {}, 'async'],
  ])('refuses a plan that cannot work (%#)', (body, message) => {
    expect(() => buildPlan({ name: 'test' }, body)).toThrow(message);
  });

  it('draws and runs any nesting, each task as often as its place says', async () => {
    const task = (failing) => ({ calls: 1, add: doing('web', failing ? 'stop' : 'test') });
    const { block } = fc.letrec((tie) => {
      const pair = (build) => fc.tuple(tie('block'), tie('block')).map(([a, b]) => build(a, b));
      return {
        block: fc.oneof(
          { maxDepth: 3, depthSize: 'max' },
          fc.constantFrom(task(false), { calls: 0, add: (steps) => steps }),
          pair((a, b) => ({ calls: a.calls + b.calls, add: (steps) => b.add(a.add(steps)) })),
          pair((a, b) => ({ calls: a.calls + b.calls, add: (steps) => steps.parallel(a.add, b.add) })),
          pair((a, b) => ({ calls: b.calls, add: (steps) => steps.choose([{ when: '1 > 2', run: a.add }], b.add) })),
          pair((a, b) => ({ calls: 2 * a.calls, add: (steps) => steps.repeat(2, a.add).onError(b.add) })),
          pair((a, b) => ({
            calls: 1 + a.calls,
            add: (steps) => task(true).add(steps).onError(a.add).onError(b.add, { code: 'other' }),
          })),
          pair((a, b) => ({ calls: b.calls, add: (steps) => b.add(steps.repeatWhile('1 > 2', a.add)) })),
        ),
      };
    });
    await fc.assert(
      fc.asyncProperty(block, async ({ add, calls }) => {
        const result = await run(add, { failing: ['web.stop'] });
        expect([result.outcome.status, result.calls.length]).toEqual(['done', calls]);
      }),
      { seed: 7, numRuns: 60 },
    );
  });
});

describe('an edited plan', () => {
  it('runs in its new order', async () => {
    const steps = [step('web.create'), step('web.configure', ['web.create']), step('web.start', ['web.configure'])];
    const plan = await editPlan(await writePlan({ name: 'build', steps }));
    plan.move('web.configure', { after: 'web.start' }).insert('db', 'test', { before: 'web.start' });
    expect((await runOnShop(await plan.toXml())).trace).toBe('web.create db.test web.start web.configure');
  });
});
