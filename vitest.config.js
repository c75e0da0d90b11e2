import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import './test/support/own-environment.js';

const CLUSTER = 'test/system/cluster.test.ts';
const patient = { testTimeout: 300_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    // Much of a test is waiting for other processes, so even two cores are kept busy only by several at once.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    projects: [
      {
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: ['test/system/**'], testTimeout: 60_000 },
      },
      { test: { name: 'system', include: ['test/system/**/*.test.ts'], exclude: [CLUSTER], ...patient } },
      // Three servers and a database need the machine to themselves.
      { test: { name: 'cluster', include: [CLUSTER], sequence: { groupOrder: 1 }, ...patient } },
    ],
  },
});
