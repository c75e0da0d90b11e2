import { describe, expect, it } from 'vitest';
import {
  boundary,
  catchEvent,
  compute,
  element,
  end,
  error,
  extensions,
  flow,
  gateway,
  input,
  link,
  output,
  path,
  start,
  subProcess,
  task,
  tasks,
  throwEvent,
} from './drawing.js';
import { done, failed, launch, planOf, run } from './harness.js';

const size = extensions(input('size', undefined, { type: 'integer' }));

describe('sequences', () => {
  it('calls each task with its reference and a key of its own', async () => {
    const { status, calls } = await run(planOf(start(), tasks('a', 'b'), end(), path('start', 'a', 'b', 'end')));
    expect(status).toBe('done');
    expect(calls.map(({ element, key }) => [element, key])).toEqual([
      ['a', '1.1'],
      ['b', '2.1'],
    ]);
    expect(calls[0].ref).toEqual({ target: 'app', interface: 'Probe', operation: 'work' });
  });

  it('forks at a task with several flows, and ends when every branch has', async () => {
    const plan = await planOf(start(), tasks('a', 'b', 'c'), end(), path('start', 'a', 'b', 'end'), flow('a', 'c'));
    const running = launch(plan, { tasks: { c: 'held' } });
    await running.finish('c');
    expect(await running.outcome).toEqual({ status: 'done', outputs: {} });
    expect(running.ran).toEqual(['a', 'b', 'c']);
  });

  it('ends a plan that has nothing to do', async () => {
    expect((await run(planOf(start(), end(), path('start', 'end')))).status).toBe('done');
  });

  it('runs a task for each of two tokens, side by side', async () => {
    const plan = await planOf(
      start(),
      gateway('parallel', 'fork'),
      tasks('a', 'b', 'twice', 'after'),
      gateway('exclusive', 'merge'),
      path('start', 'fork', 'a', 'merge', 'twice', 'after'),
      path('fork', 'b', 'merge'),
    );
    const running = launch(plan, { tasks: { twice: 'held' } });
    await running.finish('twice');
    expect(running.ran).toEqual(['a', 'b', 'twice', 'twice', 'after']);
    await running.finish('twice');
    expect((await running.outcome).status).toBe('done');
    expect(new Set(running.calls.map(({ key }) => key)).size).toBe(6);
  });

  it('follows link events', async () => {
    const plan = planOf(
      start(),
      tasks('a', 'b'),
      throwEvent('go', link('there')),
      catchEvent('come', link('there')),
      path('start', 'a', 'go'),
      path('come', 'b'),
    );
    expect((await run(plan)).ran).toEqual(['a', 'b']);
  });

  it('reports elements and flows as they turn', async () => {
    const plan = planOf(
      start(),
      tasks('a', 'b'),
      boundary('oops', 'a', error()),
      path('start', 'a'),
      path('oops', 'b'),
    );
    const { events } = await run(plan, { otherwise: () => failed() });
    expect(events.map(({ element, state }) => `${element} ${state}`)).toEqual([
      'start active',
      'start done',
      'start-a done',
      'a active',
      'a failed',
      'oops active',
      'oops done',
      'oops-b done',
      'b active',
      'b failed',
    ]);
  });
});

describe('decisions', () => {
  const decision = (kind: string, first: string, second: string, otherwise = true) =>
    planOf(
      size,
      start(),
      gateway(kind, 'choice', otherwise ? 'choice-c' : undefined),
      tasks('a', 'b'),
      path('start', 'choice'),
      otherwise ? task('c') + flow('choice', 'c') : '',
      flow('choice', 'a', first),
      flow('choice', 'b', second),
    );

  it.each([
    ['exclusive', 9, ['a']],
    ['exclusive', 3, ['b']],
    ['exclusive', 0, ['c']],
    ['inclusive', 9, ['a', 'b']],
    ['inclusive', 3, ['b']],
    ['inclusive', 0, ['c']],
  ])('an %s gateway with size %i runs %j', async (kind, size, expected) => {
    expect((await run(decision(kind, '=size > 5', '${size > 2}'), { inputs: { size } })).ran).toEqual(expected);
  });

  it.each(['exclusive', 'inclusive'])('fails when an %s gateway has no flow to take', async (kind) => {
    const { failures } = await run(decision(kind, 'size > 5', 'size > 2', false), { inputs: { size: 0 } });
    expect(failures).toMatchObject([{ code: 'no-flow', element: 'choice' }]);
  });

  it.each([
    ['size - 1 > 5', 'big', 'Cannot evaluate'],
    ['size', 4, 'neither true nor false'],
  ])('fails on "%s" with the size %j, rather than take the default flow', async (condition, size, said) => {
    const { failures, ran } = await run(decision('exclusive', condition, 'true'), { inputs: { size } });
    expect(failures).toMatchObject([{ element: 'choice', message: expect.stringContaining(said) }]);
    expect(ran).toEqual([]);
  });

  it.each([
    [3, ['a', 'b']],
    [0, ['a', 'c']],
  ])('takes the conditional or default flow of a task', async (value, expected) => {
    const first = element('serviceTask', 'a', { implementation: 'tosca:app/Probe/work', default: 'a-c' });
    const plan = planOf(size, start(), first, tasks('b', 'c'), path('start', 'a', 'c'), flow('a', 'b', 'size > 2'));
    expect((await run(plan, { inputs: { size: value } })).ran).toEqual(expected);
  });

  it('loops on an attribute that the operation changes', async () => {
    const nodes = { app: { runs: 0 } };
    const plan = planOf(
      start(),
      task('a'),
      gateway('exclusive', 'again', 'again-end'),
      end(),
      path('start', 'a', 'again', 'end'),
      flow('again', 'a', 'nodes.app.runs < 3'),
    );
    const { ran } = await run(plan, { nodes, otherwise: () => done({ runs: ++nodes.app.runs }) });
    expect(ran).toEqual(['a', 'a', 'a']);
  });

  it('fails a loop that never waits for anything', async () => {
    const plan = planOf(
      size,
      start(),
      gateway('exclusive', 'merge'),
      gateway('exclusive', 'again', 'again-merge'),
      end(),
      path('start', 'merge', 'again', 'merge'),
      flow('again', 'end', 'false'),
    );
    expect((await run(plan, { inputs: { size: 1 } })).failures).toMatchObject([{ code: 'endless-loop' }]);
  });
});

describe('joins', () => {
  it('waits for a branch that holds a decision', async () => {
    const plan = await planOf(
      start(),
      gateway('parallel', 'fork'),
      gateway('exclusive', 'if', 'if-no'),
      gateway('exclusive', 'fi'),
      gateway('parallel', 'join'),
      tasks('yes', 'no', 'other', 'last'),
      path('start', 'fork', 'if', 'no', 'fi', 'join', 'last'),
      flow('if', 'yes', 'true'),
      path('yes', 'fi'),
      path('fork', 'other', 'join'),
    );
    const running = launch(plan, { tasks: { yes: 'held' } });
    await running.finish('yes');
    await running.outcome;
    expect(running.ran.toSorted()).toEqual(['last', 'other', 'yes']);
    expect(running.ran.at(-1)).toBe('last');
  });

  it('counts two flows between the same gateways as two', async () => {
    const plan = planOf(
      start(),
      gateway('parallel', 'fork'),
      gateway('parallel', 'join'),
      task('last'),
      path('start', 'fork', 'join', 'last'),
      flow('fork', 'join', undefined, 'second'),
    );
    expect(await run(plan)).toMatchObject({ status: 'done', ran: ['last'] });
  });

  const risky = (kind: string) =>
    planOf(
      start(),
      gateway('parallel', 'fork'),
      gateway(kind, 'meet'),
      tasks('bad', 'other', 'handler', 'last'),
      boundary('oops', 'bad', error()),
      path('start', 'fork', 'bad', 'meet', 'last'),
      path('fork', 'other', 'meet'),
      path('oops', 'handler'),
    );

  it('names a parallel join that can never fire', async () => {
    const { failures, ran } = await run(risky('parallel'), { tasks: { bad: () => failed() } });
    expect(failures).toMatchObject([
      { code: 'stuck-join', element: 'meet', message: expect.stringMatching(/"meet".*"bad"/) },
    ]);
    expect(ran).toEqual(['bad', 'other', 'handler']);
  });

  it('fires an inclusive join once the token that it waited for has gone elsewhere', async () => {
    const running = launch(await risky('inclusive'), { tasks: { bad: 'held', handler: 'held' } });
    await running.finish('bad', failed());
    expect(running.ran).toEqual(['bad', 'other', 'handler', 'last']);
    await running.finish('handler');
    expect((await running.outcome).status).toBe('done');
  });
});

describe('variables', () => {
  it('maps inputs and outputs, computes, and gives the plan its outputs', async () => {
    const plan = planOf(
      extensions(input('size', undefined, { type: 'integer', default: 2 }), output('result', '=twice')),
      start(),
      task('a', extensions(input('count', '=size + 1'), input('mode', 'fast'), output('port', '=opened'))),
      compute('double', 'twice', 'port * 2'),
      path('start', 'a', 'double'),
    );
    const { calls, outputs } = await run(plan, { otherwise: () => done({ opened: 40, size: 9 }) });
    expect(calls[0].inputs).toEqual({ count: 3, mode: 'fast' });
    expect(outputs).toEqual({ result: 80 });
  });

  it('does not let an output overwrite a variable without a mapping', async () => {
    const plan = planOf(
      extensions(input('size', undefined, { type: 'integer' }), output('size', '=size')),
      start(),
      task('a'),
      path('start', 'a'),
    );
    expect((await run(plan, { inputs: { size: 1 }, otherwise: () => done({ size: 9 }) })).outputs).toEqual({ size: 1 });
  });

  it('shares variables with a sub-process', async () => {
    const inside = subProcess(
      'box',
      extensions(input('base', '=20')),
      start('in'),
      compute('add', 'sum', 'base + 1'),
      path('in', 'add'),
    );
    const plan = planOf(extensions(output('sum', '=sum')), start(), inside, path('start', 'box'));
    expect((await run(plan)).outputs).toEqual({ sum: 21 });
  });
});

describe('size', () => {
  const ids = (count: number) => Array.from({ length: count }, (_, index) => `t${index}`);

  it('has 1,200 branches of one gateway in flight at once', async () => {
    const branches = ids(1200).map((id) => task(id) + path('fork', id, 'join'));
    const plan = await planOf(
      start(),
      gateway('parallel', 'fork'),
      gateway('parallel', 'join'),
      task('last'),
      path('start', 'fork'),
      path('join', 'last'),
      ...branches,
    );
    const running = launch(plan, { otherwise: 'held', tasks: { last: () => done() } });
    await running.finish('t0');
    expect(running.ran).toEqual(ids(1200));
    for (const finish of running.held.values()) finish(done());
    expect((await running.outcome).status).toBe('done');
    expect(running.ran.slice(1200)).toEqual(['last']);
  });

  it('runs a chain of 3,000 tasks, and replays it', async () => {
    const plan = await planOf(start(), tasks(...ids(3000)), path('start', ...ids(3000)));
    const { journal } = await run(plan, { tasks: { t2999: () => failed() } });
    expect(await run(plan, { journal })).toMatchObject({ status: 'done', ran: ['t2999'] });
  });
});
