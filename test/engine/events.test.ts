import { setImmediate } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Refusal } from '../../src/tosca/diagnostics.js';
import {
  approval,
  boundary,
  catchEvent,
  element,
  end,
  error,
  eventSubProcess,
  extensions,
  flow,
  gateway,
  input,
  message,
  output,
  path,
  signal,
  start,
  subProcess,
  task,
  tasks,
  terminate,
  throwEvent,
  timer,
} from './drawing.js';
import { failed, launch, planOf, run, untilAborted } from './harness.js';

const NOON = Date.parse('2030-01-01T12:00:00Z');
const DAY = 86_400_000;

beforeEach(() => void vi.useFakeTimers({ now: NOON, toFake: ['Date', 'setTimeout', 'clearTimeout'] }));
afterEach(() => void vi.useRealTimers());

async function pass(milliseconds: number) {
  await setImmediate();
  await vi.advanceTimersByTimeAsync(milliseconds);
  await setImmediate();
}

describe('errors', () => {
  const guarded = planOf(
    start(),
    tasks('a', 'next', 'full'),
    task('any', extensions(input('why', '=error.code + ": " + error.message'))),
    boundary('onAny', 'a', error()),
    boundary('onFull', 'a', error('disk-full')),
    path('start', 'a', 'next'),
    path('onAny', 'any'),
    path('onFull', 'full'),
  );

  it('prefers the event for the very code', async () => {
    expect((await run(guarded, { tasks: { a: () => failed('disk-full') } })).ran).toEqual(['a', 'full']);
  });

  it('sets the error variable', async () => {
    const { calls } = await run(guarded, { tasks: { a: () => failed('broken') } });
    expect(calls[1]).toMatchObject({ element: 'any', inputs: { why: 'broken: it is broken' } });
  });

  it('applies the mappings of an error event', async () => {
    const plan = planOf(
      extensions(output('why', '=why')),
      start(),
      task('a'),
      path('start', 'a'),
      boundary('oops', 'a', extensions(output('why', '=error.code')) + error()),
    );
    expect((await run(plan, { otherwise: () => failed() })).outputs).toEqual({ why: 'broken' });
  });

  it('does not catch a failure whose outcome is unknown', async () => {
    expect(await run(guarded, { tasks: { a: () => failed('lost', false) } })).toMatchObject({
      status: 'failed',
      ran: ['a'],
      journal: [],
    });
  });

  const throwing = (...catching: string[]) =>
    planOf(
      start(),
      subProcess(
        'box',
        start('in'),
        tasks('a', 'slow'),
        end('bad', error('bad')),
        path('in', 'a', 'bad'),
        path('in', 'slow'),
      ),
      task('next'),
      path('start', 'box', 'next'),
      ...catching,
    );

  it('ends a sub-process at an error end event', async () => {
    const plan = throwing(boundary('oops', 'box', error('bad')), task('handler'), path('oops', 'handler'));
    expect(await run(plan, { tasks: { slow: untilAborted } })).toMatchObject({
      status: 'done',
      ran: ['a', 'slow', 'handler'],
    });
  });

  it('fails at an error end event that nothing catches', async () => {
    expect((await run(throwing())).failures).toMatchObject([{ code: 'bad', element: 'bad' }]);
  });

  it('lets an event sub-process take over, and does not catch its own errors', async () => {
    const plan = throwing(eventSubProcess('rescue', error(), true, ['handler']));
    expect(await run(plan)).toMatchObject({ status: 'done', ran: ['a', 'slow', 'handler'] });
    expect(await run(plan, { tasks: { handler: () => failed() } })).toMatchObject({
      status: 'failed',
      ran: ['a', 'slow', 'handler'],
    });
  });
});

describe('terminate events', () => {
  const racing = [
    start('in'),
    tasks('a', 'slow', 'never'),
    end('stop', terminate),
    path('in', 'a', 'stop'),
    path('in', 'slow', 'never'),
  ];

  it('ends the run only when the overtaken call has settled', async () => {
    const running = launch(await planOf(...racing), { tasks: { slow: 'held' } });
    let ended = false;
    void running.outcome.then(() => (ended = true));
    await pass(0);
    expect([running.calls[1].signal.aborted, ended]).toEqual([true, false]);
    await running.finish('slow');
    expect((await running.outcome).status).toBe('done');
    expect(running.ran).toEqual(['a', 'slow']);
  });

  it('ends only its sub-process, and holds later calls back until the overtaken one has settled', async () => {
    const plan = await planOf(start(), subProcess('box', ...racing), task('next'), path('start', 'box', 'next'));
    const running = launch(plan, { tasks: { slow: 'held' } });
    await pass(0);
    expect(running.ran).toEqual(['a', 'slow']);

    const resumed = launch(plan, { journal: [...running.journal], tasks: { slow: 'held' } });
    await pass(0);
    expect(resumed.calls.map(({ key, signal }) => [key, signal.aborted])).toEqual([[running.calls[1].key, true]]);
    await resumed.finish('slow', { status: 'stopped' });
    expect(resumed.ran).toEqual(['slow', 'next']);
    expect(await run(plan, { journal: resumed.journal })).toMatchObject({ status: 'done', ran: [] });
  });
});

describe('timers', () => {
  const pausing = (definition: string) =>
    planOf(start(), catchEvent('pause', definition), task('a'), path('start', 'pause', 'a'));

  it.each([
    timer('PT90S'),
    timer('PT1,5M'),
    timer('R/PT90S', 'Cycle'),
    timer('R2/2030-01-01T12:01:30Z/P1D', 'Cycle'),
    timer('2030-01-01T13:01:30+01:00', 'Date'),
    timer('=duration("PT90S")'),
    timer('=now() + duration("PT90S")', 'Date'),
  ])('stays for %s', async (definition) => {
    const running = launch(await pausing(definition));
    await pass(89_999);
    expect(running.ran).toEqual([]);
    await pass(1);
    expect((await running.outcome).status).toBe('done');
    expect(running.ran).toEqual(['a']);
  });

  it('ends as waiting for a far timer, which keeps its due time', async () => {
    const plan = pausing(timer('P40D'));
    const waits = [{ kind: 'timer', element: 'pause', name: 'pause', due: '2030-02-10T12:00:00.000Z' }];
    const { journal, ...first } = await run(plan);
    expect(first).toMatchObject({ status: 'waiting', waits });
    expect(vi.getTimerCount()).toBe(0);
    vi.setSystemTime(NOON + 39 * DAY);
    expect(await run(plan, { journal })).toMatchObject({ status: 'waiting', waits });
    vi.setSystemTime(NOON + 41 * DAY);
    expect(await run(plan, { journal })).toMatchObject({ status: 'done', ran: ['a'] });
  });

  const timed = (definition: string, interrupting: boolean) =>
    planOf(
      start(),
      tasks('slow', 'next', 'late'),
      boundary('alarm', 'slow', definition, interrupting),
      path('start', 'slow', 'next'),
      path('alarm', 'late'),
    );

  it('interrupts a task after more than 24.8 days', async () => {
    const running = launch(await timed(timer('P30D'), true), { tasks: { slow: untilAborted } });
    await pass(0);
    vi.setSystemTime(NOON + 29 * DAY);
    await pass(120_000);
    expect(running.ran).toEqual(['slow']);
    vi.setSystemTime(NOON + 30 * DAY);
    await pass(120_000);
    expect(running.ran).toEqual(['slow', 'late']);
  });

  it.each([
    ['R3/PT10S', 3],
    ['R/PT10S', 6],
  ])('repeats %s beside a task', async (cycle, count) => {
    const running = launch(await timed(timer(cycle, 'Cycle'), false), { tasks: { slow: 'held' } });
    await pass(65_000);
    await running.finish('slow');
    await running.outcome;
    expect(running.ran).toEqual(['slow', ...Array(count).fill('late'), 'next']);
    expect(vi.getTimerCount()).toBe(0);
  });

  it('fires overdue timers in due order, before it takes an answer', async () => {
    const plan = await planOf(
      start(),
      approval('ask'),
      tasks('go', 'remind', 'expire'),
      boundary('second', 'ask', timer('P2D')),
      boundary('first', 'ask', timer('P1D'), false),
      path('start', 'ask', 'go'),
      path('first', 'remind'),
      path('second', 'expire'),
    );
    const { journal } = await run(plan);
    vi.setSystemTime(NOON + 3 * DAY);
    const resumed = launch(plan, { journal });
    await expect(resumed.approve()).rejects.toThrow(Refusal);
    await resumed.outcome;
    expect(resumed.ran).toEqual(['remind', 'expire']);
  });

  it('ends a call that a killed run left behind, even if its time-out fails the plan', async () => {
    const plan = await planOf(
      start(),
      task('slow'),
      boundary('alarm', 'slow', timer('PT1M')),
      end('bad', error('late')),
      path('start', 'slow'),
      path('alarm', 'bad'),
    );
    const killed = launch(plan, { otherwise: 'held' });
    await pass(0);
    vi.setSystemTime(NOON + DAY);
    const { journal, calls, failures } = await run(plan, { journal: [...killed.journal], otherwise: untilAborted });
    expect(calls.map(({ element, signal }) => [element, signal.aborted])).toEqual([['slow', true]]);
    expect(failures).toMatchObject([{ code: 'late' }]);
    expect(await run(plan, { journal })).toMatchObject({ failures, ran: [] });
  });

  it('fails on a computed duration that is none', async () => {
    expect((await run(pausing(timer('="so" + "on"')))).failures).toMatchObject([
      { message: expect.stringContaining('"soon" is no ISO 8601') },
    ]);
  });

  it('replays the clock as it was read', async () => {
    const plan = planOf(
      start(),
      gateway('exclusive', 'when', 'when-late'),
      tasks('early', 'late'),
      path('start', 'when', 'late'),
      flow('when', 'early', 'today() < date("2030-01-05") and now() < date and time("2030-01-05T00:00:00Z")'),
    );
    const { journal } = await run(plan, { otherwise: () => failed() });
    vi.setSystemTime(NOON + 9 * DAY);
    expect((await run(plan, { journal })).ran).toEqual(['early']);
    expect((await run(plan)).ran).toEqual(['late']);
  });
});

describe('approvals', () => {
  const asking = (...more: string[]) =>
    planOf(
      start(),
      approval('ask', 'Go live'),
      task('a', extensions(input('ok', '=approved'))),
      path('start', 'ask', 'a'),
      ...more,
    );

  it('waits, and goes on when it is approved after a restart', async () => {
    const { journal, ...first } = await run(asking());
    expect(first).toMatchObject({ status: 'waiting', waits: [{ kind: 'approval', element: 'ask', name: 'Go live' }] });
    const resumed = launch(await asking(), { journal });
    await resumed.approve('GO LIVE');
    expect((await resumed.outcome).status).toBe('done');
    expect(resumed.calls[0].inputs).toEqual({ ok: true });
    expect(resumed.waits.at(-1)).toEqual([]);
  });

  it('fails on a rejection that nothing catches, and can be asked again', async () => {
    const running = launch(await asking());
    await running.approve(undefined, {}, false);
    expect(await running.outcome).toMatchObject({ status: 'failed', failures: [{ code: 'rejected', element: 'ask' }] });
    expect((await run(asking(), { journal: running.journal })).status).toBe('waiting');
  });

  it('raises a rejection as an error', async () => {
    const running = launch(await asking(boundary('no', 'ask', error('rejected')), task('tidy'), path('no', 'tidy')));
    await running.approve('ask', {}, false);
    expect((await running.outcome).status).toBe('done');
    expect(running.ran).toEqual(['tidy']);
  });

  it('lists the approvals when the answer fits none, or several', async () => {
    const running = launch(await asking(element('manualTask', 'plug', { name: 'Plug in' }), flow('start', 'plug')));
    await expect(running.approve()).rejects.toThrow('Name one of: "Go live" (ask), "Plug in" (plug).');
    await expect(running.approve('other')).rejects.toThrow('No approval "other" is waiting.');
    await running.approve('plug');
    expect(await running.outcome).toMatchObject({ status: 'waiting', waits: [{ element: 'ask' }] });
    await expect(running.approve()).rejects.toThrow(Refusal);
  });

  it('forgets an answer whose variables the plan cannot use', async () => {
    const plan = await planOf(
      extensions(input('count', undefined, { default: '1' })),
      start(),
      approval('ask'),
      task('a', extensions(input('more', '=count * 2'))),
      path('start', 'ask', 'a'),
    );
    const first = launch(plan);
    await first.approve(undefined, { count: [] });
    expect((await first.outcome).status).toBe('failed');
    const second = launch(plan, { journal: first.journal });
    await second.approve(undefined, { count: 4 });
    expect(second.calls[0].inputs).toEqual({ more: 8 });
  });
});

describe('messages and signals', () => {
  it('takes a message at a receive task, and refuses another', async () => {
    const running = launch(
      await planOf(
        start(),
        element('receiveTask', 'get', { messageRef: 'message_ready' }),
        task('a'),
        path('start', 'get', 'a'),
      ),
    );
    await expect(running.send('redy')).rejects.toThrow('It waits for: "ready".');
    await running.send('ready');
    expect((await running.outcome).status).toBe('done');
  });

  const racing = planOf(
    start(),
    gateway('eventBased', 'race'),
    catchEvent('told', message('go')),
    catchEvent('late', timer('PT5M')),
    tasks('a', 'b'),
    path('start', 'race', 'told', 'a'),
    path('race', 'late', 'b'),
  );

  it('takes the first event after an event-based gateway', async () => {
    const { journal, waits } = await run(racing);
    expect(waits.map(({ kind }) => kind)).toEqual(['message', 'timer']);
    const told = launch(await racing, { journal: [...journal] });
    await told.send('go');
    expect([(await told.outcome).status, told.ran]).toEqual(['done', ['a']]);
    vi.setSystemTime(NOON + DAY);
    expect(await run(racing, { journal })).toMatchObject({ status: 'done', ran: ['b'] });
  });

  it('holds an inclusive join for a task whose boundary event has sent a token ahead', async () => {
    const plan = await planOf(
      start(),
      tasks('slow', 'last'),
      boundary('poked', 'slow', message('poke'), false),
      gateway('inclusive', 'join'),
      path('start', 'slow', 'join', 'last'),
      path('poked', 'join'),
    );
    const running = launch(plan, { tasks: { slow: 'held' } });
    await running.send('poke');
    await running.finish('slow');
    await running.outcome;
    expect(running.ran).toEqual(['slow', 'last']);
  });

  it('waits at a message start event', async () => {
    const plan = await planOf(start('start', message('go')), task('a'), path('start', 'a'));
    expect(await run(plan)).toMatchObject({ status: 'waiting', ran: [] });
    const running = launch(plan);
    await running.send('GO');
    expect([(await running.outcome).status, running.ran]).toEqual(['done', ['a']]);
  });

  it('broadcasts a signal to the other branches', async () => {
    const plan = planOf(
      start(),
      throwEvent('shout', signal('up')),
      catchEvent('one', signal('up')),
      catchEvent('two', signal('up')),
      tasks('a', 'b'),
      path('start', 'shout'),
      path('start', 'one', 'a'),
      path('start', 'two', 'b'),
    );
    expect(await run(plan)).toMatchObject({ status: 'done', ran: ['a', 'b'] });
  });

  it('runs a non-interrupting event sub-process for each message, and waits for it', async () => {
    const plan = await planOf(
      start(),
      task('slow'),
      path('start', 'slow'),
      eventSubProcess('side', message('poke'), false, ['note']),
    );
    const running = launch(plan, { otherwise: 'held' });
    await running.send('poke');
    await running.send('poke');
    for (const id of ['slow', 'note', 'note']) await running.finish(id);
    expect((await running.outcome).status).toBe('done');
    expect(running.calls.some(({ signal }) => signal.aborted)).toBe(false);
  });

  it('stays for a timer while an interrupting event sub-process listens', async () => {
    const plan = await planOf(
      start(),
      catchEvent('pause', timer('PT1M')),
      task('a'),
      path('start', 'pause', 'a'),
      eventSubProcess('abort', message('stop'), true, ['tidy']),
    );
    const running = launch(plan);
    await pass(30_000);
    await running.send('stop');
    expect([(await running.outcome).status, running.ran]).toEqual(['done', ['tidy']]);
    expect(vi.getTimerCount()).toBe(0);
  });
});
