export const MIB = 1024 ** 2;

/** What a server takes. Beyond these it answers 413 or 429. */
export interface Limits {
  /** Runs that go on at once. More are queued. */
  maxRuns: number;
  maxQueued: number;
  maxUploadMib: number;
}

export const DEFAULT_LIMITS: Limits = { maxRuns: 32, maxQueued: 1000, maxUploadMib: 1024 };

export const MAX_BODY_MIB = 16;
export const MAX_SOAP_MIB = 1;
export const MAX_VALUE_DEPTH = 64;
export const MAX_PAGE = 500;
export const MAX_WAIT_SECONDS = 3600;
export const MAX_UPLOADS_AT_ONCE = 8;
export const MAX_STREAMS = 500;
/** Requests that need a worker but start no run, such as previews. */
export const MAX_TASKS_AT_ONCE = 200;
