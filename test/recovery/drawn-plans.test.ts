import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { approve, cancel, runPlan, send } from '../../src/index.js';
import * as bpmn from '../engine/drawing.js';
import { stepsOf, UP } from '../support/probe.js';
import { application, kill, plan, refused, rig, step } from './rig.js';

const { start, end, path, gateway, element, extensions, input } = bpmn;
const EXTRA = ['one', 'two', 'three', 'undo_one', 'undo_two'];

async function deployed(xml: string) {
  const all = await rig();
  const { cli, trace, platform, deploy, carryOut } = all;
  await deploy(trace.csar('csar', { a: { operations: [...UP, ...EXTRA] }, b: { operations: EXTRA } }));
  trace.clear();
  const file = cli.write('plan.bpmn', xml);
  return {
    ...all,
    startPlan: () => cli.start('run', application, file, '--yes'),
    runIt: () => carryOut(runPlan(platform, { application, plan: file })),
  };
}

describe('a drawn plan resumes', () => {
  it('inside a loop, a half-filled join and a called plan', async () => {
    const loop = bpmn.subProcess(
      'loop',
      bpmn.times('3', true),
      step('one', 'a.one'),
      step('two', 'a.two'),
      path('one', 'two'),
    );
    const main = bpmn.process(
      'main',
      start(),
      gateway('parallel', 'fork'),
      loop,
      step('side', 'b.one'),
      gateway('parallel', 'join'),
      element('callActivity', 'call', { calledElement: 'called' }),
      end(),
      path('start', 'fork', 'loop', 'join', 'call', 'end'),
      path('fork', 'side', 'join'),
    );
    const called = bpmn.process(
      'called',
      step('first', 'b.two'),
      step('second', 'b.three'),
      step('third', 'a.three'),
      path('first', 'second', 'third'),
    );
    const { cli, trace, startPlan, killDuring, resume } = await deployed(bpmn.definitions(main, called));
    await killDuring('a.two', startPlan);
    await killDuring('b.three', () => cli.start('resume', application));
    expect((await resume()).status).toBe('done');
    trace.expectRan([...stepsOf(['a', 'a', 'a'], ['one', 'two']), 'b.one', 'b.two', 'b.three', 'a.three']);
    trace.expectOrder('a.two', 'b.two', 'b.three', 'a.three');
  });

  it('in the middle of compensation, without retrying the failure that it caught', async () => {
    const undoable = (id: string) =>
      step(id, `a.${id}`) +
      bpmn.boundary(`${id}_undone`, id, bpmn.compensation()) +
      element('task', `undo_${id}`, { name: `a.undo_${id}`, isForCompensation: true });
    const link = (id: string) =>
      element('association', `${id}_link`, { sourceRef: `${id}_undone`, targetRef: `undo_${id}` });
    const { trace, startPlan, killDuring, resume } = await deployed(
      plan(
        start(),
        undoable('one'),
        undoable('two'),
        step('three', 'a.three'),
        bpmn.boundary('caught', 'three', bpmn.error()),
        bpmn.throwEvent('undo', bpmn.compensation()),
        path('start', 'one', 'two', 'three'),
        path('caught', 'undo'),
        link('one'),
        link('two'),
      ),
    );
    trace.fail('a.three');
    trace.fail('a.undo_one');
    await killDuring('a.undo_two', startPlan);
    expect((await resume()).failures).toMatchObject([{ element: 'undo_one' }]);
    await expect(resume({ skip: ['a.three'] })).rejects.toMatchObject(refused('nothing-to-skip'));
    trace.fail('a.undo_one', false);
    expect((await resume()).status).toBe('done');
    expect(trace.begun()).toEqual(stepsOf(['a'], ['one', 'two', 'three', 'undo_two', 'undo_one', 'undo_one']));
  });

  it('inside a topology task, after a crash and after a failure', async () => {
    const scale = step('scale', 'Topology.scale', extensions(input('node', 'vm_a'), input('count', '2')));
    const { trace, startPlan, killDuring, resume, states } = await deployed(
      plan(scale, step('after', 'a.one'), path('scale', 'after')),
    );
    trace.fail('a.start');
    await killDuring('a.configure', startPlan);
    expect((await resume()).failures).toMatchObject([{ element: 'scale' }]);
    expect((await resume({ skip: true })).status).toBe('done');
    trace.expectRan([...stepsOf(['a'], UP), 'a.one', 'a.one']);
    expect(await states()).toMatchObject({ 'a[0]': 'started', 'a[1]': 'started' });
  });
});

it('heals from a plan, where a failing check is no failure of the run', async () => {
  const { cli, trace, platform, deploy, carryOut } = await rig();
  await deploy(
    trace.csar(
      'csar',
      { a: { operations: [...UP, 'stop', 'check'] } },
      { script: '[ $STEP != a.start ] || rm -f "$TRACE.fail.a.check"' },
    ),
  );
  trace.clear();
  trace.fail('a.check');
  const file = cli.write('plan.bpmn', plan(step('heal', 'Topology.heal')));
  expect(await carryOut(runPlan(platform, { application, plan: file }))).toMatchObject({ status: 'done' });
  expect(trace.begun()).toEqual(expect.arrayContaining(['a.check', 'a.start']));
});

describe('with no process alive', () => {
  const waiting = (wait: string) => plan(step('one', 'a.one'), wait, step('two', 'a.two'), path('one', 'wait', 'two'));

  it('a timer keeps its due time through a crash', async () => {
    const { trace, startPlan, status, resume } = await deployed(
      plan(
        start(),
        step('one', 'a.one'),
        bpmn.catchEvent('wait', bpmn.timer('PT1H')),
        path('start', 'one'),
        path('start', 'wait'),
      ),
    );
    trace.hold('a.one');
    const child = startPlan();
    await trace.untilBegun('a.one');
    await kill(child);
    trace.hold('a.one', false);
    const { waits } = (await status()).run;
    expect(waits).toMatchObject([{ kind: 'timer' }]);
    expect(await resume()).toMatchObject({ status: 'waiting', waits });
  });

  it('a timer that fell due fires on resume', async () => {
    const { trace, runIt, resume } = await deployed(waiting(bpmn.catchEvent('wait', bpmn.timer('PT1H'))));
    const { status, waits } = await runIt();
    expect(status).toBe('waiting');
    vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(waits[0].due!), shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    expect((await resume()).status).toBe('done');
    trace.expectRan(['a.one', 'a.two']);
  });

  it('an approval keeps waiting, through a wrong answer and a cancel', async () => {
    const { cli, trace, platform, startPlan, resume, status } = await deployed(
      waiting(bpmn.approval('wait', 'Go on?')),
    );
    expect(await startPlan().finished).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('topoplan approve app'),
    });
    await expect((await send(platform, { application, message: 'go' })).result).rejects.toThrow(/go/);
    expect((await status()).state).toBe('waiting');
    expect((await cancel(platform, application)).status).toBe('cancelled');
    await expect(approve(platform, { application })).rejects.toMatchObject(refused('nothing-waits'));
    expect((await resume()).status).toBe('waiting');
    await cli.run('approve', application);
    trace.expectRan(['a.one', 'a.two']);
  });
});

it('takes an approval and a message while another process drives the run', async () => {
  const { cli, trace, platform, startPlan } = await deployed(
    plan(
      step('busy', 'b.one'),
      bpmn.approval('ask'),
      step('one', 'a.one'),
      bpmn.catchEvent('told', bpmn.message('go')),
      step('two', 'a.two'),
      start(),
      path('start', 'busy'),
      path('start', 'ask', 'one'),
      path('start', 'told', 'two'),
    ),
  );
  trace.hold('b.one');
  const child = startPlan();
  await trace.untilBegun('b.one');
  expect((await cli.run('approve', application)).stderr).toContain('goes on in another process');
  await trace.untilBegun('a.one');
  await expect(send(platform, { application, message: 'stop' })).rejects.toThrow(/stop/);
  await send(platform, { application, message: 'go' });
  await trace.untilBegun('a.two');
  trace.hold('b.one', false);
  expect((await child.finished).status).toBe(0);
  trace.expectRan(['b.one', 'a.one', 'a.two']);
});
