import { setTimeout as sleep } from 'node:timers/promises';
import { OperationError } from '../hosts/operation-error.js';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 3000;

/** Looks, less and less often, until `look` gives something. `what` completes "waiting for ...". */
export async function waitFor<T>(
  what: string,
  { minutes, signal }: { minutes: number; signal?: AbortSignal },
  look: () => Promise<T | undefined | false>,
): Promise<T> {
  const deadline = Date.now() + minutes * 60_000;
  for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new OperationError('timeout', `Gave up waiting for ${what} after ${minutes} min.`);
    await sleep(pause, undefined, { signal });
  }
}
