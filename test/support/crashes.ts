import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { Cli } from './cli.js';

/** The same numbers in [0, 1) for the same seed. */
export function seeded(seed: number): () => number {
  let state = seed % 2_147_483_647 || 1;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/**
 * Runs a command, and resumes it after each kill until it is done. `moment` resolves when the process is to be
 * killed, and may return nothing to let it finish. Returns how many kills hit a living process.
 */
export async function finishDespiteKills(
  cli: Cli,
  application: string,
  command: string[],
  moment: (firstProgress: Promise<unknown>) => Promise<unknown> | undefined,
): Promise<number> {
  const runs = async () => {
    const { status, stdout } = await cli.start('history', application, '--json').finished;
    return status === 0 ? JSON.parse(stdout).map(({ id }: { id: string }) => id)[0] : undefined;
  };
  const before = await runs();
  for (let kills = 0, isOnRecord = false; ; kills++) {
    const child = cli.start(...(isOnRecord ? ['resume', application] : command));
    const progress = new Promise((resolve) => child.stderr?.once('data', resolve));
    void moment(progress)?.then(() => child.kill('SIGKILL'));
    const { status, stderr } = await child.finished;
    if (status !== null) {
      expect(status, stderr).toBe(0);
      return kills;
    }
    // One that died before its first commit has done nothing, and is simply given again.
    isOnRecord ||= (await runs()) !== before;
  }
}

/** Mostly while operations run, sometimes while the process starts up. */
export function randomMoment(random: () => number, withinMs: number) {
  return (firstProgress: Promise<unknown>): Promise<unknown> => {
    const [isEarly, share] = [random() < 0.15, random()];
    return isEarly ? sleep(share * 500) : firstProgress.then(() => sleep(share * withinMs));
  };
}
