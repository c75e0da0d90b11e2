import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { afterEach, expect, it, vi } from 'vitest';
import { bind, done, failed, launch } from './harness.js';
import { blocks, draw, interpret, named } from './random-plan.js';

const resultOf = ({ element }) => (element.endsWith('_fails') ? failed('expected') : done());
const dice = fc.infiniteStream(fc.noBias(fc.nat(999)));
const leaves = ['task', 'task', 'nothing', 'caught', 'compensated'];

afterEach(() => void vi.useRealTimers());

it('has the same tasks in flight as an independent oracle, after every result', async () => {
  await fc.assert(
    fc.asyncProperty(blocks(leaves).map(named), dice, async (block, rolls) => {
      const expected: { id: string; finish: () => void }[] = [];
      void interpret(block, (id) => new Promise((finish) => expected.push({ id, finish })));
      const running = launch(await bind(draw(block)), { otherwise: 'held' });
      for (;;) {
        await setImmediate();
        const inFlight = [...running.held.keys()].map(({ element }) => element);
        expect(inFlight.toSorted()).toEqual(expected.map(({ id }) => id).toSorted());
        if (inFlight.length === 0) break;
        const element = inFlight[rolls.next().value % inFlight.length];
        expected
          .splice(
            expected.findIndex(({ id }) => id === element),
            1,
          )[0]
          .finish();
        await running.finish(element, resultOf({ element }));
      }
      expect((await running.outcome).status).toBe('done');
    }),
    { seed: 1, numRuns: 60 },
  );
});

it('completes each call exactly once, however often the run is killed, cancelled or fails', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  await fc.assert(
    fc.asyncProperty(blocks([...leaves, 'timer', 'approval'], 3).map(named), dice, async (block, rolls) => {
      const roll = (sides: number) => rolls.next().value % sides;
      const plan = await bind(draw(block));
      const [elements, completed] = [new Map(), new Map<string, string>()];
      let journal = [];
      let outcome;
      let now = Date.now();

      while (outcome?.status !== 'done') {
        const running = launch(plan, { journal, otherwise: 'held' });
        const asked = outcome?.waits?.find(({ kind }) => kind === 'approval');
        if (asked) await running.approve(asked.element);
        outcome = undefined;
        let [killed, ended] = [false, undefined];
        void running.outcome.then((value) => (ended = value));
        while (!ended && !killed) {
          await setImmediate();
          const call = [...running.held.keys()][roll(running.held.size || 1)];
          if (!call) continue;
          expect(completed.has(call.key)).toBe(false);
          expect(elements.get(call.key) ?? call.element).toBe(call.element);
          elements.set(call.key, call.element);
          const fate = roll(12);
          killed = fate < 2;
          if (killed) break;
          if (fate === 2) running.cancel();
          const result = fate === 2 ? { status: 'stopped' } : fate === 3 ? failed('unexpected') : resultOf(call);
          if (fate > 3) completed.set(call.key, call.element);
          running.held.get(call)(result);
          running.held.delete(call);
        }
        outcome = ended;
        expect((outcome?.failures ?? []).filter(({ code }) => code !== 'unexpected')).toEqual([]);
        journal = [...journal];
        vi.clearAllTimers();
        vi.setSystemTime((now += 86_400_000 * roll(2)));
      }

      const expected: string[] = [];
      await interpret(block, async (id) => void expected.push(id));
      expect([...completed.values()].toSorted()).toEqual(expected.toSorted());
    }),
    { seed: 1, numRuns: 60 },
  );
});
