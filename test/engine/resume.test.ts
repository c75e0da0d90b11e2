import { getEventListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { startRun } from '../../src/engine/start-run.js';
import {
  approval,
  boundary,
  catchEvent,
  error,
  extensions,
  flow,
  gateway,
  input,
  message,
  path,
  start,
  task,
  tasks,
  timer,
} from './drawing.js';
import { done, failed, launch, planOf, run, untilAborted } from './harness.js';

const forked = planOf(
  start(),
  tasks('a', 'b', 'c', 'after'),
  gateway('exclusive', 'check', 'check-end'),
  task('end'),
  path('start', 'a'),
  path('start', 'c'),
  path('start', 'b', 'check', 'end'),
  flow('check', 'after', 'nodes.app.runs = 1'),
);
const nodes = { app: { runs: 1, password: 'canary' } };

describe('halting', () => {
  it('starts nothing new, waits for calls in flight, and resumes with only what failed', async () => {
    const running = launch(await forked, { nodes, otherwise: 'held' });
    await running.finish('a', failed('first'));
    expect(running.calls.map(({ halted, signal }) => [halted.aborted, signal.aborted])).toEqual(
      Array(3).fill([true, false]),
    );
    await running.finish('b');
    await running.finish('c', failed('second'));
    expect(await running.outcome).toMatchObject({
      status: 'failed',
      failures: [
        { code: 'first', element: 'a' },
        { code: 'second', element: 'c' },
      ],
    });
    expect(running.ran).toEqual(['a', 'c', 'b']);
    expect(running.events).toContainEqual({ element: 'b', state: 'done' });

    const resumed = await run(forked, { nodes, journal: running.journal });
    expect(resumed).toMatchObject({ status: 'done', ran: ['a', 'c', 'after'] });
    expect(resumed.calls[0].key).toBe(running.calls[0].key);
    expect(resumed.events.filter(({ element }) => element === 'b')).toEqual([]);
    expect(await run(forked, { journal: running.journal })).toMatchObject({ status: 'done', ran: [] });
  });

  it('reads the model again after a condition failed', async () => {
    const { journal, failures } = await run(forked, { nodes: { app: {} } });
    expect(failures).toMatchObject([{ code: 'bad-expression', element: 'check' }]);
    expect(await run(forked, { nodes, journal })).toMatchObject({ status: 'done', ran: ['after'] });
  });

  it('rethrows a rejection once the other calls have settled', async () => {
    const running = launch(await forked, {
      otherwise: 'held',
      tasks: { a: () => Promise.reject(new Error('store lost')) },
    });
    const thrown = running.outcome.catch((error) => error.message);
    await running.finish('b');
    await running.finish('c');
    expect(await thrown).toBe('store lost');
    expect(running.journal).toHaveLength(2);
  });

  it('makes no further call once the journal cannot be written', async () => {
    const called = [];
    const { signal } = new AbortController();
    const { outcome } = startRun({
      plan: await planOf(start(), tasks('a', 'b'), path('start', 'a', 'b')),
      inputs: {},
      journal: {
        recorded: [],
        append() {
          throw new Error('disk full');
        },
      },
      invokeOperation: async ({ element }) => done({ count: called.push(element) }),
      readNode: () => undefined,
      signal,
    });
    await expect(outcome).rejects.toThrow('disk full');
    expect(called).toEqual(['a']);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });
});

describe('cancelling', () => {
  it('aborts the calls in flight, keeps a result that still comes, and can be resumed', async () => {
    const running = launch(await forked, { otherwise: untilAborted, tasks: { b: 'held' } });
    await setImmediate();
    running.cancel();
    await running.finish('b');
    expect(await running.outcome).toEqual({ status: 'cancelled' });
    expect((await run(forked, { nodes, journal: running.journal })).ran).toEqual(['a', 'c', 'after']);
  });

  it('calls nothing if it is cancelled at once', async () => {
    const running = launch(await forked);
    running.cancel();
    expect([await running.outcome, running.ran]).toEqual([{ status: 'cancelled' }, []]);
  });

  it('ends a stay for a timer', async () => {
    const running = launch(await planOf(start(), catchEvent('pause', timer('PT9M')), path('start', 'pause')));
    await setImmediate();
    running.cancel();
    expect(await running.outcome).toEqual({ status: 'cancelled' });
  });
});

describe('the journal', () => {
  it('holds only the attributes and outputs that the plan can use', async () => {
    const { journal } = await run(forked, { nodes, otherwise: () => done({ password: 'canary' }) });
    expect(JSON.stringify(journal)).not.toContain('canary');
    expect(journal).toContainEqual({ kind: 'reading', element: 'check', name: 'nodes.app', value: { runs: 1 } });
  });

  it('resumes from entries in the first stored format', async () => {
    const plan = planOf(
      start(),
      tasks('a', 'b', 'slow', 'never'),
      boundary('oops', 'b', error()),
      boundary('late', 'slow', timer('PT1S')),
      approval('ask'),
      catchEvent('told', message('go')),
      task('last', extensions(input('runs', '=nodes.app.runs'))),
      path('start', 'a', 'b', 'never'),
      path('oops', 'slow'),
      path('late', 'ask', 'told', 'last'),
    );
    const journal = [
      { kind: 'result', key: '1.1', element: 'a', outputs: {} },
      { kind: 'error', key: '2.1', element: 'b', code: 'broken', message: 'it is broken' },
      { kind: 'reading', element: 'late', name: 'due', value: '2020-01-01T00:00:01.000Z' },
      { kind: 'timer', key: '6.1', element: 'late' },
      { kind: 'overtaken', key: '3.1', element: 'slow' },
      { kind: 'approval', key: '7.1', element: 'ask', approved: true, variables: {} },
      { kind: 'message', name: 'go', variables: {} },
      { kind: 'reading', element: 'last', name: 'nodes.app', value: { runs: 7 } },
    ];
    expect(await run(plan, { journal })).toMatchObject({
      status: 'done',
      calls: [{ key: '9.1', element: 'last', inputs: { runs: 7 } }],
    });
  });

  it.each([
    { kind: 'result', key: '9.1', element: 'a', outputs: {} },
    { kind: 'result', key: '1.1', element: 'other', outputs: {} },
    { kind: 'error', key: '1.1', element: 'a', code: 'broken', message: '' },
    { kind: 'overtaken', key: '1.1', element: 'a' },
    { kind: 'timer', key: '1.1', element: 'a' },
    { kind: 'message', name: 'go', variables: {} },
    { kind: 'reading', element: 'a', name: 'now', value: '' },
    { kind: 'novel' },
  ])('refuses %j, which does not fit, before any call', async (entry) => {
    expect(await run(forked, { journal: [entry] })).toMatchObject({
      failures: [{ code: 'journal-mismatch' }],
      ran: [],
      journal: [entry],
    });
  });
});
