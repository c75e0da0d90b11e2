import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import {
  boundary,
  cancel,
  compensation,
  definitions,
  element,
  end,
  error,
  eventSubProcess,
  expression,
  extensions,
  flow,
  forEach,
  gateway,
  input,
  output,
  path,
  process,
  start,
  subProcess,
  task,
  tasks,
  throwEvent,
  times,
  undoable,
} from './drawing.js';
import { bind, done, failed, launch, planOf, run, untilAborted } from './harness.js';

const counter = extensions(input('n', '=loopCounter'));
const numbered = (calls) => calls.map(({ element, inputs }) => `${element}${inputs.n ?? ''}`);

describe('loop markers', () => {
  const looping = (marker: string) =>
    planOf(start(), task('a', counter, marker), task('next'), path('start', 'a', 'next'));
  const loop = (condition: string, attributes = {}) =>
    element('standardLoopCharacteristics', undefined, attributes, expression('loopCondition', condition));

  it.each([
    [loop('loopCounter < 3'), ['a1', 'a2', 'a3']],
    [loop('false'), ['a1']],
    [loop('false', { testBefore: true }), []],
    [loop('true', { loopMaximum: 2 }), ['a1', 'a2']],
    [times('3', true), ['a1', 'a2', 'a3']],
    [times('3', false), ['a1', 'a2', 'a3']],
    [times('1 - 1', false), []],
    [times('5', true, 'numberOfCompletedInstances = 2'), ['a1', 'a2']],
  ])('%s', async (marker, expected) => {
    expect(numbered((await run(looping(marker))).calls)).toEqual([...expected, 'next']);
  });

  it.each([
    [true, 1],
    [false, 3],
  ])('with isSequential=%s has %i in flight', async (sequential, count) => {
    const running = launch(await looping(times('3', sequential)), { otherwise: untilAborted });
    await setImmediate();
    expect(running.calls.length).toBe(count);
    running.cancel();
    await running.outcome;
  });

  it('ends the other instances once the completion condition holds', async () => {
    const { calls, status } = await run(looping(times('3', false, 'numberOfCompletedInstances >= 1')), {
      tasks: { a: (call) => (call.inputs.n === 2 ? done() : untilAborted(call)) },
    });
    expect(status).toBe('done');
    expect(calls.map(({ signal }) => signal.aborted)).toEqual([true, false, true, false]);
  });

  it.each(['"thr" + "ee"', '0 - 1', '3 / 2', '1000 * 1000'])('fails on the cardinality %s', async (count) => {
    expect(await run(looping(times(count, false)))).toMatchObject({
      failures: [{ code: 'bad-value', element: 'a' }],
      ran: [],
    });
  });

  it('keeps the variables of parallel instances apart, and collects their outputs in order', async () => {
    const marker = forEach('=["x", "y"]', 'item', false, { outputCollection: 'all', outputElement: '=got' });
    const box = subProcess(
      'box',
      marker,
      start('in'),
      task('get', extensions(input('item', '=item'), output('got', '=value'))),
      task('wait'),
      path('in', 'get', 'wait'),
    );
    const plan = planOf(extensions(output('all', '=all')), start(), box, path('start', 'box'));
    expect(
      (await run(plan, { tasks: { get: ({ inputs }) => done({ value: `${inputs.item as string}!` }) } })).outputs,
    ).toEqual({
      all: ['x!', 'y!'],
    });
  });
});

describe('the model', () => {
  const nodes = { app: { runs: 3, password: 'canary', instances: [{ instance: 'one' }, { instance: 2 }] } };

  it.each([
    ['=nodes.app.instances', ['one', '2']],
    ['=[4, "five"]', ['4', 'five']],
  ])('selects the instances in %s', async (collection, expected) => {
    const plan = planOf(
      start(),
      task('a', extensions(input('instance', '=item')), forEach(collection, 'item', true)),
      path('start', 'a'),
    );
    expect((await run(plan, { nodes })).calls.map(({ ref }) => ref.instance)).toEqual(expected);
  });

  it('never takes an empty selector to mean all instances', async () => {
    const plan = planOf(start(), task('a', extensions(input('instance', '=null'))), path('start', 'a'));
    expect(await run(plan)).toMatchObject({ failures: [{ code: 'bad-value' }], ran: [] });
  });

  const script = planOf(
    start(),
    element('dataObjectReference', 'runs', { name: 'app.runs' }),
    path('start', 'a'),
    element(
      'scriptTask',
      'a',
      { scriptFormat: 'sh', 'tosca:node': 'app' },
      '<dataInputAssociation><sourceRef>runs</sourceRef></dataInputAssociation>',
      '<dataOutputAssociation><targetRef>runs</targetRef></dataOutputAssociation>',
      '<script>uptime</script>',
    ),
  );

  it('reads and writes data objects for a script', async () => {
    const [{ ref, script: source, inputs, writes }] = (await run(script, { nodes })).calls;
    expect({ ref, source, inputs, writes }).toEqual({
      ref: { target: 'app', operation: 'a' },
      source: { language: 'sh', source: 'uptime' },
      inputs: { runs: 3 },
      writes: [{ node: 'app', attribute: 'runs' }],
    });
  });

  it('fails on a data object that has no value', async () => {
    expect((await run(script, { nodes: { app: {} } })).failures).toMatchObject([
      { message: expect.stringContaining('"runs"') },
    ]);
  });
});

describe('call activities', () => {
  const call = (id: string, calledElement: string, ...content: string[]) =>
    element('callActivity', id, { calledElement }, ...content);
  const callee = process(
    'callee',
    extensions(
      input('size', undefined, { type: 'integer' }),
      input('step', undefined, { type: 'integer', default: 1 }),
      output('next', '=size + step'),
    ),
    start('in'),
    task('inner'),
    path('in', 'inner'),
  );
  const caller = (...more: string[]) =>
    process(
      'plan',
      extensions(output('result', '=got')),
      start(),
      call('call', 'callee', extensions(input('size', '=4'), output('got', '=next'))),
      path('start', 'call'),
      ...more,
    );

  it('passes inputs and outputs to a process of the same file', async () => {
    expect(await run(bind(definitions(caller(), callee)))).toMatchObject({ outputs: { result: 5 }, ran: ['inner'] });
  });

  it('calls a plan of another file, and says which one an element is in', async () => {
    const { outputs, events } = await run(bind(definitions(caller()), { callee: definitions(callee) }));
    expect(outputs).toEqual({ result: 5 });
    expect(events).toContainEqual({ element: 'inner', plan: 'callee', state: 'done' });
  });

  it('catches an error of the called plan', async () => {
    const plan = process(
      'plan',
      start(),
      call('call', 'callee', extensions(input('size', '=4'))),
      boundary('oops', 'call', error()),
      task('handler'),
      path('start', 'call'),
      path('oops', 'handler'),
    );
    expect(await run(bind(definitions(plan, callee)), { tasks: { inner: () => failed() } })).toMatchObject({
      status: 'done',
      ran: ['inner', 'handler'],
    });
  });

  it('recurses, up to a bound', async () => {
    const plan = planOf(
      extensions(input('left', undefined, { type: 'integer' })),
      start(),
      task('a'),
      gateway('exclusive', 'more', 'more-end'),
      end(),
      call('again', 'plan', extensions(input('left', '=left - 1'))),
      path('start', 'a', 'more', 'end'),
      flow('more', 'again', 'left > 0'),
    );
    expect(await run(plan, { inputs: { left: 2 } })).toMatchObject({ status: 'done', ran: ['a', 'a', 'a'] });
    expect((await run(plan, { inputs: { left: 99 } })).failures).toMatchObject([
      { code: 'call-depth', element: 'again' },
    ]);
  });
});

describe('compensation', () => {
  const undoing = (activity?: string) =>
    planOf(
      start(),
      tasks('a', 'b', 'c', 'last'),
      throwEvent('undo', compensation(activity)),
      throwEvent('again', compensation(activity)),
      path('start', 'a', 'b', 'c', 'undo', 'again', 'last'),
      ...['a', 'b', 'c'].map((id) => undoable(id)),
    );

  it('runs the handlers once, in reverse order, one after another', async () => {
    const running = launch(await undoing(), { otherwise: 'held' });
    for (const id of ['a', 'b', 'c', 'undo_c', 'undo_b', 'undo_a', 'last']) {
      await setImmediate();
      expect([...running.held.keys()].map(({ element }) => element)).toEqual([id]);
      await running.finish(id);
    }
    expect((await running.outcome).status).toBe('done');
  });

  it('compensates only the activity that it names', async () => {
    expect((await run(undoing('b'))).ran).toEqual(['a', 'b', 'c', 'undo_b', 'last']);
  });

  it('retries only the handler that failed', async () => {
    const { journal } = await run(undoing(), { tasks: { undo_b: () => failed() } });
    expect((await run(undoing(), { journal })).ran).toEqual(['undo_b', 'undo_a', 'last']);
  });

  it('undoes the completed instances of a loop that failed, each with its own counter', async () => {
    const box = subProcess(
      'box',
      times('3', true),
      start('in'),
      task('a', counter),
      path('in', 'a'),
      undoable('a', counter),
    );
    const plan = planOf(
      start(),
      box,
      boundary('oops', 'box', error()),
      end('undo', compensation()),
      path('start', 'box'),
      path('oops', 'undo'),
    );
    const { calls } = await run(plan, { tasks: { a: ({ inputs }) => (inputs.n === 3 ? failed() : done()) } });
    expect(numbered(calls)).toEqual(['a1', 'a2', 'a3', 'undo_a2', 'undo_a1']);
  });

  it('compensates from an error event sub-process', async () => {
    const plan = planOf(
      start(),
      tasks('a', 'b'),
      path('start', 'a', 'b'),
      eventSubProcess('rescue', error(), true, ['undo'], end('undo', compensation())),
      undoable('a'),
      undoable('b'),
    );
    expect((await run(plan, { tasks: { b: () => failed() } })).ran).toEqual(['a', 'b', 'undo_a']);
  });

  it('leaves a completed sub-process to its own handler', async () => {
    const box = subProcess('box', start('in'), task('a'), path('in', 'a'), undoable('a'));
    const plan = planOf(start(), box, end('undo', compensation()), path('start', 'box', 'undo'), undoable('box'));
    expect((await run(plan)).ran).toEqual(['a', 'undo_box']);
  });

  it('cancels a transaction: ends its tasks, compensates, then leaves by the cancel event', async () => {
    const deal = element(
      'transaction',
      'deal',
      {},
      start('in'),
      tasks('a', 'b', 'slow'),
      end('quit', cancel),
      path('in', 'a', 'b', 'quit'),
      path('in', 'slow'),
      undoable('a'),
      undoable('b'),
      undoable('slow'),
    );
    const plan = planOf(
      start(),
      deal,
      boundary('off', 'deal', cancel),
      tasks('next', 'sorry'),
      path('start', 'deal', 'next'),
      path('off', 'sorry'),
    );
    expect(await run(plan, { tasks: { slow: untilAborted } })).toMatchObject({
      status: 'done',
      ran: ['a', 'slow', 'b', 'undo_b', 'undo_a', 'sorry'],
    });
  });
});
