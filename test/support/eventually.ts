import { expect } from 'vitest';

/** Reads again and again until the matcher holds. */
export const eventually = <T>(read: () => T) => expect.poll(read, { timeout: 30_000, interval: 10 });
