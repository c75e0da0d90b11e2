import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { findings, flow, gateways, paths, prepare, prepareFile, process, summary, task } from './fixtures.js';

const tasks = (...ids) => ids.map((id) => task(id)).join('');
const start = '<startEvent id="s"/>';
const boundary = (id, host, kind = 'error') =>
  `<boundaryEvent id="${id}" attachedToRef="${host}"><${kind}EventDefinition/></boundaryEvent>`;
const either = (gateway, one, other) => flow(gateway, one, 'true') + flow(gateway, other);
const range = (length) => Array.from({ length }, (_, index) => index);

describe('elements', () => {
  it.each([
    '<businessRuleTask id="x"/>',
    '<adHocSubProcess id="x"><task name="db.work"/></adHocSubProcess>',
    `<complexGateway id="x"/>${task('t') + paths('x t')}`,
    `<dataStoreReference id="x"/>${task('t')}`,
    '<startEvent id="x"><conditionalEventDefinition/></startEvent>',
    '<startEvent id="x"><signalEventDefinition/><messageEventDefinition/></startEvent>',
    task('t') + boundary('x', 't', 'escalation'),
    '<serviceTask id="x" name="db.work" c7:class="org.example.Work"/>',
  ])('refuses %s', async (xml) => expect(await findings(xml)).toEqual(['unsupported-element x']));

  it('accepts pools, lanes, notes and message flows to a collapsed pool', async () => {
    const pools = `<collaboration id="all"><participant id="us" processRef="plan"/><participant id="them"/>
      <messageFlow sourceRef="t" targetRef="them"/></collaboration>`;
    const content = `<laneSet><lane><flowNodeRef>t</flowNodeRef></lane></laneSet>${task('t')}
      <textAnnotation id="n"/><association sourceRef="n" targetRef="t"/><group/>`;
    expect(summary(await prepareFile(pools + process(content)))).toEqual([]);
  });

  it('runs only one pool', async () => {
    const both = process(task('a'), 'one') + process(task('b'), 'two');
    expect(summary(await prepareFile(both))).toEqual(['several-processes two']);
    const marked = await prepareFile(both.replace('id="two"', 'id="two" isExecutable="true"'));
    expect([marked.plan.processId, summary(marked)]).toEqual(['two', ['idle-process one']]);
  });

  it('reaches link targets and compensation handlers', async () => {
    const link = (kind, id) =>
      `<intermediate${kind}Event id="${id}"><linkEventDefinition name="on"/></intermediate${kind}Event>`;
    const plan = `${start + link('Throw', 'from') + link('Catch', 'to') + task('t') + boundary('b', 't', 'compensate')}
      <task id="undo" name="db.work" isForCompensation="true"/>${paths('s from', 'to t')}`;
    expect(await findings(`${plan}<association sourceRef="b" targetRef="undo"/>`)).toEqual([]);
    expect(await findings(plan)).toEqual(['bad-flow b', 'unreachable undo']);
  });

  it.each([
    [start + tasks('a', 'b') + paths('s a'), 'unreachable b'],
    [`${start}<startEvent id="z"/>`, 'several-starts z'],
    ['<subProcess id="x"/>', 'empty-sub-process x'],
    [`${start + task('a') + paths('s a')}${flow('a', 's', '', 'f')}`, 'bad-flow s'],
    [`<subProcess id="x">${task('a')}</subProcess>${task('b') + flow('b', 'a', '', 'f')}`, 'bad-flow f'],
    [task('a') + boundary('x', 'a', 'cancel'), 'bad-flow x'],
    [gateways('eventBased', 'g') + task('a') + paths('g a'), 'bad-flow g'],
    [gateways('parallel', 'g') + task('a') + flow('g', 'a', 'true', 'f'), 'misplaced-condition f'],
    [
      gateways('exclusive', 'g') + tasks('a', 'b') + flow('g', 'a', '', 'f') + flow('g', 'b', 'true'),
      'missing-condition f',
    ],
    [
      `${task('a')}<boundaryEvent id="x" attachedToRef="a"><errorEventDefinition errorRef="gone"/></boundaryEvent>`,
      'dangling-reference x',
    ],
  ])('refuses %s', async (xml, finding) => expect(await findings(xml)).toEqual([finding]));
});

describe('joins', () => {
  const [fork, choice, join] = [gateways('parallel', 'g'), gateways('exclusive', 'g'), gateways('parallel', 'j')];
  const abz = tasks('a', 'b', 'z');

  it.each([
    ['a choice', choice + join + abz + either('g', 'a', 'b') + paths('a j z', 'b j')],
    ['an error event', join + abz + boundary('e', 'a') + paths('a j z', 'e b j')],
    ['its own loop', choice + join + abz + paths('a j b g') + either('g', 'j', 'z')],
  ])('names a parallel join after %s', async (_, xml) => expect(await findings(xml)).toEqual(['deadlock j']));

  it('refuses parallel flows that merge into a task', async () => {
    expect(await findings(fork + abz + paths('g a z', 'g b z'))).toEqual(['implicit-merge z']);
    expect(await findings(abz + paths('a z', 'a b z'))).toEqual(['implicit-merge z']);
  });

  it('only warns where they may, as into a shared error handler', async () => {
    const shared = fork + abz + boundary('e', 'a') + boundary('f', 'b') + paths('g a', 'g b', 'e z', 'f z');
    expect((await prepare(shared)).diagnostics).toMatchObject([{ severity: 'warning', code: 'implicit-merge' }]);
  });

  it.each([
    ['an exclusive merge into a task', choice + abz + either('g', 'a', 'b') + paths('a z', 'b z')],
    ['a loop into a task', start + choice + tasks('a', 'z') + paths('s a g') + either('g', 'a', 'z')],
    ['parallel flows into one end', `${fork + tasks('a', 'b')}<endEvent id="z"/>${paths('g a z', 'g b z')}`],
    [
      'an error handler that rejoins',
      fork +
        join +
        abz +
        task('h') +
        gateways('exclusive', 'm') +
        boundary('e', 'a') +
        paths('g a m j z', 'g b j', 'e h m'),
    ],
  ])('accepts %s', async (_, xml) => expect(await findings(xml)).toEqual([]));

  it('accepts every well-nested plan', async () => {
    const { block } = fc.letrec((tie) => ({
      block: fc.oneof(
        { maxDepth: 4 },
        fc.constant({ kind: 'task', parts: [] }),
        fc.record({
          kind: fc.constantFrom('sequence', 'loop', 'caught', 'parallel', 'exclusive', 'inclusive'),
          parts: fc.array(tie('block'), { minLength: 2, maxLength: 3 }),
        }),
      ),
    }));
    await fc.assert(
      fc.asyncProperty(block, async (tree) => {
        const drawn = [start];
        let count = 0;
        const add = (write) => (drawn.push(write(`n${++count}`)), `n${count}`);
        const gateway = (kind) => add((id) => gateways(kind, id));
        const link = (...ends) => drawn.push(flow(...ends));
        const draw = ({ kind, parts }) => {
          if (kind === 'task') return Array(2).fill(add(task));
          const inner = parts.map(draw);
          const type = ['parallel', 'inclusive'].includes(kind) ? kind : 'exclusive';
          const [first, last] = [kind === 'caught' ? add(task) : gateway(type), gateway(type)];
          if (kind === 'sequence' || kind === 'loop') {
            link(
              inner.reduce((before, [entry, exit]) => (link(before, entry), exit), first),
              last,
            );
            if (kind === 'loop') link(last, first, 'false');
            const exit = gateway('exclusive');
            link(last, exit);
            return [first, exit];
          }
          inner.forEach(([entry, exit], index) => {
            const from = kind === 'caught' && index > 0 ? add((id) => boundary(id, first)) : first;
            link(from, entry, kind === 'parallel' || kind === 'caught' ? '' : 'true');
            link(exit, last);
          });
          return [first, last];
        };
        const [entry, exit] = draw(tree);
        link('s', entry);
        link(exit, add(task));
        expect(await findings(drawn.join(''))).toEqual([]);
      }),
      { seed: 2, numRuns: 150 },
    );
  });

  it('never names a join that some run fires', async () => {
    const SIZE = 7;
    const vertex = fc.record({
      parallel: fc.boolean(),
      next: fc.array(fc.integer({ min: 1, max: SIZE }), { minLength: 1, maxLength: 3 }),
    });
    let named = 0;
    await fc.assert(
      fc.asyncProperty(fc.array(vertex, { minLength: SIZE, maxLength: SIZE }), fc.boolean(), async (drawn, loops) => {
        const edges = drawn.flatMap(({ next }, from) =>
          next.map((to) => ({ from, to: loops || to > from ? to : from + 1 + (to % (SIZE - from)) })),
        );
        const xml = [
          `${start + paths('s n0')}<endEvent id="n${SIZE}"/>`,
          ...drawn.map(({ parallel }, index) => gateways(parallel ? 'parallel' : 'exclusive', `n${index}`)),
          ...edges.map(({ from, to }) => flow(`n${from}`, `n${to}`, drawn[from].parallel ? '' : 'true')),
        ].join('');
        const stuck = (await findings(xml)).filter((finding) => finding.startsWith('deadlock'));
        if (stuck.length === 0) return;
        named += 1;
        const fired = firedGateways(drawn, [{ from: -1, to: 0 }, ...edges]);
        expect(stuck.filter((finding) => fired.has(Number(finding.slice('deadlock n'.length))))).toEqual([]);
      }),
      { seed: 3, numRuns: 600 },
    );
    expect(named).toBeGreaterThan(50);
  });
});

/** Plays the token game every way, with two tokens on a flow at most. */
function firedGateways(drawn, edges) {
  const fired = new Set();
  const markings = new Set([edges.map((_, index) => Number(index === 0)).join('')]);
  const where = (test) => range(edges.length).filter((index) => test(edges[index]));
  const moves = drawn.flatMap(({ parallel }, gateway) => {
    const [ins, outs] = [where(({ to }) => to === gateway), where(({ from }) => from === gateway)];
    if (parallel) return ins.length > 0 ? [{ gateway, ins, outs }] : [];
    return ins.flatMap((one) => outs.map((out) => ({ gateway, ins: [one], outs: [out] })));
  });
  for (const marking of markings) {
    if (markings.size > 3000) break;
    for (const { gateway, ins, outs } of moves.filter((move) => move.ins.every((index) => marking[index] !== '0'))) {
      fired.add(gateway);
      const tokens = marking.split('').map(Number);
      for (const index of ins) tokens[index] -= 1;
      for (const index of outs) tokens[index] = Math.min(2, tokens[index] + 1);
      markings.add(tokens.join(''));
    }
  }
  return fired;
}

describe('the lifecycle', () => {
  const starts = (...nodes) => nodes.map((node) => `<task id="${node}" name="start ${node}"/>`).join('');

  it('warns of a start before that of a host or a dependency', async () => {
    expect(await findings(starts('vm', 'db', 'web') + paths('vm db web'))).toEqual([]);
    expect(await findings(starts('web'))).toEqual([]);
    const { plan, diagnostics } = await prepare(starts('vm', 'db', 'web') + paths('web vm'));
    expect(plan).toBeDefined();
    expect(diagnostics.map(({ message }) => /before "(\w+)"/.exec(message)[1])).toEqual(['vm', 'db']);
  });

  it('warns of an operation with no implementation', async () => {
    expect(await findings('<task id="t" name="db.idle"/>')).toEqual(['no-implementation t']);
  });
});

describe('large plans', () => {
  const ids = range(5000).map((index) => `t${index}`);

  it('takes a long chain whose every task shares one error handler', async () => {
    const guarded = ids.map((id) => task(id) + boundary(`e${id}`, id) + flow(`e${id}`, 'h'));
    expect(await findings(guarded.join('') + task('h') + paths(ids.join(' ')))).toEqual([]);
  });

  it('takes a wide fork', async () => {
    const branches = ids.map((id) => task(id) + paths(`g ${id} j`));
    expect(await findings(gateways('parallel', 'g', 'j') + branches.join('') + task('z') + paths('j z'))).toEqual([]);
  });
});
