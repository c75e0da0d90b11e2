import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { editPlan } from '../../../src/bpmn/builder/edit-plan.js';
import { writePlan } from '../../../src/bpmn/write/write-plan.js';
import { diagramFaults } from '../../support/diagram.js';
import { ancestorsOf, step, stepGraphs, withoutImpliedEdges } from '../../support/step-graphs.js';

const names = ['web.create', 'web.configure', 'web.connect', 'web.start'];
const chain = () =>
  writePlan(
    { name: 'build', steps: names.map((id, index) => step(id, names.slice(0, index).slice(-1))) },
    { basis: 'v1' },
  );
const edgesOf = ({ steps }) =>
  steps.flatMap(({ id, after }) => after.map((first) => `${first}>${id}`.replaceAll('_web', ''))).join(' ');
const pairsOf = (steps, except) =>
  new Set(
    [...ancestorsOf(steps)].flatMap(([id, earlier]) =>
      [...earlier].filter((first) => first !== except && id !== except).map((first) => `${first}>${id}`),
    ),
  );

describe('editPlan', () => {
  it('changes nothing unasked, the basis and the diagram included', async () => {
    const xml = await chain();
    expect(await (await editPlan(xml)).toXml()).toBe(xml);
  });

  it.each([
    [
      'moves a step later',
      (plan) => plan.move('web.configure', { after: 'Connect Web' }),
      'create>connect connect>configure configure>start',
    ],
    [
      'moves a step earlier',
      (plan) => plan.move('start_web', { before: 'web.configure' }),
      'create>start start>configure configure>connect',
    ],
    ['removes a step', (plan) => plan.remove('web.configure'), 'create>connect connect>start'],
    [
      'inserts after a step',
      (plan) => plan.insert('web', 'test', { after: 'web.connect' }),
      'create>configure configure>connect connect>test test>start',
    ],
    [
      'inserts before a step',
      (plan) => plan.insert('web', 'test', { before: 'web.create' }),
      'test>create create>configure configure>connect connect>start',
    ],
    [
      'inserts beside the steps between two',
      (plan) => plan.insert('web', 'test', { after: 'web.configure', before: 'web.start' }),
      'create>configure configure>connect configure>test connect>start test>start',
    ],
  ])('%s', async (_, change, edges) => {
    const edited = await change(await editPlan(await chain())).toXml();
    expect(edgesOf(await editPlan(edited))).toBe(edges);
  });

  it.each([
    [(plan) => plan.move('web.configure', { after: 'web.start', before: 'web.create' }), /wait for each other/],
    [(plan) => plan.insert('web', 'test', { after: 'web.start', before: 'web.start' }), /wait for each other/],
    [(plan) => plan.move('web.start', { after: 'web.start' }), /itself/],
    [(plan) => plan.remove('strat web'), /Did you mean "start web"/],
  ])('refuses an impossible change and keeps the plan (%#)', async (change, message) => {
    const plan = await editPlan(await chain());
    expect(() => change(plan)).toThrow(message);
    expect(await plan.toXml()).toBe(await chain());
  });

  it('asks for an id where several steps match', async () => {
    const plan = (await editPlan(await chain())).insert('web', 'start', { after: 'web.start' });
    expect(() => plan.remove('web.start')).toThrow('start_web, start_web_2');
  });

  it.each([
    ['<endEvent id="end"/>', '<userTask id="end"/>', '"end" is a bpmn:UserTask'],
    ['web/start"/>', 'web/start"><standardLoopCharacteristics/></serviceTask>', '"start_web" has loopCharacteristics'],
    ['implementation="tosca:web/start"', '', 'names no operation'],
    ['targetRef="end"', 'targetRef="create_web"', 'exactly one incoming flow'],
    ['sourceRef="start"', 'sourceRef="start_web"', 'has a loop'],
    ['</process>', '', 'not BPMN'],
  ])('refuses a plan that it would damage (%#)', async (from, to, message) => {
    await expect(editPlan((await chain()).replace(from, to))).rejects.toThrow(message);
  });

  it('keeps the order of all other steps, with no implied edge', async () => {
    const changes = fc.constantFrom('remove', 'after', 'before');
    await fc.assert(
      fc.asyncProperty(stepGraphs, changes, fc.nat(), fc.nat(), async (graph, change, a, b) => {
        const plan = await editPlan(await writePlan(graph));
        const old = plan.steps;
        const [subject, anchor] = [old[a % old.length].id, old[b % old.length].id];
        fc.pre(subject !== anchor);
        if (change === 'remove') plan.remove(subject);
        else plan.move(subject, { [change]: anchor });

        const xml = await plan.toXml();
        const { steps } = await editPlan(xml);
        const wanted = { after: `${anchor}>${subject}`, before: `${subject}>${anchor}` }[change];
        const pairs = pairsOf(steps);
        expect(steps).toHaveLength(old.length - (wanted ? 0 : 1));
        expect([...pairsOf(old, subject), ...(wanted ? [wanted] : [])].filter((pair) => !pairs.has(pair))).toEqual([]);
        expect(steps).toEqual(withoutImpliedEdges(steps));
        expect(await diagramFaults(xml)).toEqual([]);
      }),
      { seed: 5, numRuns: 60 },
    );
  });
});
