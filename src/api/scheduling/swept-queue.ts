import type { Logger } from 'pino';
import type { Platform } from '../../platform/platform.js';
import { dueRuns } from '../../platform/serving/due-runs.js';
import { type Queue, sweepUntil, type Taker } from './queue.js';

/** The queue on SQLite. It is only an order: a queued run is in the store like an interrupted one, so a restart finds both. */
export function sweptQueue(platform: Platform, taker: Taker, log: Logger): Queue {
  const waiting = new Set<string>();

  function advance(): void {
    for (const id of waiting) {
      if (taker.freePlaces <= 0) return;
      waiting.delete(id);
      if (taker.wants(id)) taker.takeUp(id);
    }
  }

  async function sweep(): Promise<void> {
    for (const { id } of await dueRuns(platform, (id) => waiting.has(id) || !taker.wants(id))) waiting.add(id);
    advance();
  }

  return {
    get length() {
      return waiting.size;
    },
    add(id) {
      waiting.add(id);
      advance();
    },
    advance,
    watch: (signal) =>
      sweepUntil(signal, () =>
        sweep().catch((error: unknown) => log.error({ err: error }, 'cannot look for due runs')),
      ),
  };
}
