import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Turns } from '../../service-tasks/turns.js';

it('lets 512 hosts work at once, however many operations queue for one of them', async () => {
  const turns = new Turns();
  const keys = [...Array(600).fill('busy'), ...Array.from({ length: 600 }, (_, index) => `host${index}`)];
  const begun: string[] = [];
  let open!: () => void;
  const gate = new Promise<void>((resolve) => (open = resolve));
  const all = keys.map((key) =>
    turns.take(key, () => {
      begun.push(key);
      return gate;
    }),
  );
  await setImmediate();
  expect(begun).toEqual(keys.slice(599, 599 + 512));
  open();
  await Promise.all(all);
  expect(begun).toHaveLength(1200);
});
