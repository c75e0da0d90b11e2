import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createModdle } from '../../../src/bpmn/moddle.js';
import { parseRef } from '../../../src/bpmn/operation-ref.js';
import { basisOf, writePlan } from '../../../src/bpmn/write/write-plan.js';
import { diagramFaults } from '../../support/diagram.js';
import { step, stepGraphs } from '../../support/step-graphs.js';

async function written(steps, options) {
  const context = await createModdle().fromXML(await writePlan({ name: 'build', steps }, options));
  expect(context.warnings).toEqual([]);
  const [process] = context.rootElement.rootElements;
  const all = (type) => process.flowElements.filter(({ $type }) => $type === `bpmn:${type}`);
  const sourcesOf = (node) =>
    all('SequenceFlow')
      .filter(({ targetRef }) => targetRef === node)
      .map(({ sourceRef }) => sourceRef);
  const boxOf = (node) =>
    context.rootElement.diagrams[0].plane.planeElement.find(({ bpmnElement }) => bpmnElement === node).bounds;
  return { context, process, all, sourcesOf, boxOf };
}

const seeded = { seed: 11, numRuns: 60 };

describe('writePlan', () => {
  it('leads from start to end when there are no steps', async () => {
    const { all, sourcesOf } = await written([]);
    expect(sourcesOf(all('EndEvent')[0])).toEqual(all('StartEvent'));
  });

  it('writes every edge and no other, with one flow into each task', async () => {
    await fc.assert(
      fc.asyncProperty(stepGraphs, async ({ steps }) => {
        const { all, sourcesOf } = await written(steps);
        const idOf = (task) => `${parseRef(task.implementation).target}.start`;
        const found = all('ServiceTask').map((task) => {
          const [source, ...more] = sourcesOf(task);
          expect(more).toEqual([]);
          const before = source.$type === 'bpmn:ParallelGateway' ? sourcesOf(source) : [source];
          return [idOf(task), new Set(before.filter(({ implementation }) => implementation).map(idOf))];
        });
        expect(found).toEqual(steps.map(({ id, after }) => [id, new Set(after)]));
        const last = steps.filter(({ id }) => steps.every(({ after }) => !after.includes(id)));
        expect(sourcesOf(all('EndEvent')[0]).map(idOf)).toEqual(last.map(({ id }) => id));
      }),
      seeded,
    );
  });

  it('draws everything, left to right, each host in a band of its own, with no edge through a shape', async () => {
    await fc.assert(
      fc.asyncProperty(stepGraphs, async (graph) => {
        expect(await diagramFaults(await writePlan(graph))).toEqual([]);
        const { all, boxOf } = await written(graph.steps);
        for (const { sourceRef, targetRef } of all('SequenceFlow'))
          expect(boxOf(sourceRef).x).toBeLessThan(boxOf(targetRef).x);
        const downwards = all('ServiceTask')
          .map((task, index) => ({ y: boxOf(task).y, row: graph.steps[index].row }))
          .sort((a, b) => a.y - b.y);
        const bands = downwards.filter(({ row }, index) => row !== downwards[index - 1]?.row);
        expect(bands.map(({ row }) => row)).toEqual([...new Set(graph.steps.map(({ row }) => row))]);
      }),
      seeded,
    );
  });

  it('spends two elements on a step, and one gateway on steps that wait for the same', async () => {
    const both = ['a.start', 'b.start'];
    const xml = await writePlan({
      name: 'build',
      steps: [step('a.start'), step('b.start'), step('c.start', both), step('d.start', both.toReversed())],
    });
    const tags = xml.slice(0, xml.indexOf('<bpmndi:BPMNDiagram')).match(/(?<=<)\w+/g);
    expect(tags).toEqual([
      ...'definitions process startEvent serviceTask serviceTask parallelGateway serviceTask serviceTask endEvent'.split(
        ' ',
      ),
      ...Array(8).fill('sequenceFlow'),
    ]);
  });

  it('gives the same bytes for the same graph', async () => {
    const [graph] = fc.sample(stepGraphs, { seed: 3, numRuns: 1 });
    expect(await writePlan(graph)).toBe(await writePlan(structuredClone(graph)));
  });

  it('keeps any label as text, under a readable id of its own', async () => {
    const labels = [
      'a <b> &amp; "c"\nd',
      'démarrer',
      '起動',
      '1st',
      'start',
      'start',
      'start 2',
      'constructor',
      'flow',
    ];
    const { all } = await written(labels.map((label, index) => ({ ...step(`n${index}.start`), label })));
    expect(all('ServiceTask').map(({ name }) => name)).toEqual(labels);
    expect(
      all('ServiceTask')
        .map(({ id }) => id)
        .join(' '),
    ).toBe('a_b_amp_c_d demarrer step _1st start_2 start_3 start_2_2 constructor_2 flow_9');
  });

  it('replaces characters that XML cannot hold', async () => {
    const { all } = await written([{ ...step('a.start'), label: 'a\u0000b\u001bc' }]);
    expect(all('ServiceTask')[0].name).toBe('a\uFFFDb\uFFFDc');
  });

  it.each(['sha256:<"a">\n&', undefined])('carries the basis %j', async (basis) => {
    const { context, process } = await written([], { basis });
    expect(basisOf({ moddleContext: context, processId: process.id })).toBe(basis);
  });

  it('writes a chain that is deeper than the call stack', async () => {
    const steps = Array.from({ length: 15_000 }, (_, index) =>
      step(`n${index}.start`, index ? [`n${index - 1}.start`] : []),
    );
    expect((await writePlan({ name: 'deep', steps })).match(/<bpmndi:BPMNShape/g)).toHaveLength(15_002);
  });
});
