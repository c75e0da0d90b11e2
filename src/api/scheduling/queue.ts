import { setTimeout as sleep } from 'node:timers/promises';

export const SWEEP_MS = 1000;

/** Where a server gets the runs that nobody drives: the queued, the interrupted, and those with a timer that is due. */
export interface Queue {
  /** Of those that wait for a place. */
  readonly length: number;
  /** This server has just recorded the run as queued. */
  add(run: string): void;
  /** A place has become free. */
  advance(): void;
  watch(signal: AbortSignal): Promise<void>;
}

/** What a queue hands its runs to. */
export interface Taker {
  readonly freePlaces: number;
  /** False if this server drives it already, or has just failed to. */
  wants(run: string): boolean;
  takeUp(run: string): void;
}

export async function sweepUntil(signal: AbortSignal, sweep: () => Promise<void>): Promise<void> {
  do await sweep();
  while (await sleep(SWEEP_MS, true, { signal }).catch(() => false));
}
