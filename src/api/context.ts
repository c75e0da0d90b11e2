import type { Logger } from 'pino';
import type { Platform } from '../platform/platform.js';
import type { Limits } from './limits.js';
import type { Scheduler } from './scheduling/scheduler.js';
import type { Pool } from './workers/pool.js';

/** What routes work with. On this thread the platform is only read; all else goes to a worker. */
export interface Context {
  platform: Platform;
  /** For work that starts no run. */
  helpers: Pool;
  /** For reading whole models, which must not wait behind the building of a plan. */
  readers: Pool;
  scheduler: Scheduler;
  limits: Limits;
  allowLocal: boolean;
  log: Logger;
  /** Aborts when the server begins to stop. */
  closing: AbortSignal;
}
