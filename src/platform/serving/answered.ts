import { setTimeout as sleep } from 'node:timers/promises';
import { loadJournal } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import type { RunHandle } from '../runs/drive.js';
import { POLL_MS } from '../runs/mailbox.js';
import type { History } from '../runs/recorder.js';

/**
 * Delivers an approval or a message to a run, and resolves once the stored journal has it, without waiting for the
 * run to end. An answer that nothing waits for rejects the run's result, and so this too.
 */
export async function answered(
  { store }: Platform,
  run: string,
  deliver: () => Promise<RunHandle>,
): Promise<RunHandle> {
  const answers = async (): Promise<number> => {
    const journal = await loadJournal<History['journal'][number]>(store, run);
    return journal.filter(({ entry }) => entry.kind === 'approval' || entry.kind === 'message').length;
  };
  const before = await answers();
  const handle = await deliver();
  const isOver = handle.result.then(() => true);
  while (!(await Promise.race([isOver, sleep(POLL_MS, false)])) && (await answers()) === before);
  return handle;
}
