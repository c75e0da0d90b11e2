import { expect, onTestFinished, test, vi } from 'vitest';
import { findApplication } from '../../src/store/applications.js';
import { CLAIM_MS } from '../../src/store/claims.js';
import { now, openStore } from '../../src/store/store.js';
import { Writer } from '../../src/store/writer.js';
import { scratchCli } from '../support/cli.js';

test('an application can be created however long its CSAR took to copy', async () => {
  const store = await openStore(scratchCli().home);
  onTestFinished(() => store.db.destroy());
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  const writer = new Writer(store, 'id', 'owner');
  await vi.advanceTimersByTimeAsync(2 * CLAIM_MS);
  const settings = { placements: {}, counts: {} };
  writer.create(
    { name: 'app', createdAt: now() },
    { release: 'r', csar: 'c', settings, revision: 1, runs: 1, lastRun: '', lastChange: '' },
  );
  await writer.close();
  expect(await findApplication(store, 'app')).toMatchObject({ id: 'id' });
});
