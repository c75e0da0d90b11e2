import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type EventOptions, eventBatches, type LogFilter } from '../../platform/reading/logs.js';
import { getRun } from '../../platform/reading/runs.js';
import { refusal } from '../../tosca/diagnostics.js';
import { MAX_STREAMS } from '../limits.js';
import { authorise } from './guards.js';
import type { Call } from './route.js';

const HEARTBEAT_MS = 15_000;

let streams = 0;

/** A stream that ends without an `end` event was cut off: the client reconnects with the last id that it saw. */
export async function streamEvents(
  { platform, request, response, signal }: Call,
  which: LogFilter & { id: string },
  options: EventOptions,
): Promise<void> {
  await getRun(platform, which.id);
  if (streams >= MAX_STREAMS) throw refusal('overloaded', `${MAX_STREAMS} event streams are open already. Close some.`);
  streams++;
  response.writeHead(200, { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' }).flushHeaders();
  // Keeps proxies from closing a quiet stream, and ends that of a token which was revoked.
  const heartbeat = setInterval(() => {
    response.write(':\n\n');
    authorise(platform, request, 'viewer').catch(() => response.destroy());
  }, HEARTBEAT_MS);
  try {
    for await (const batch of eventBatches(platform, which, { ...options, signal, patient: true })) {
      const blocks = batch.map(
        (event) => `id: ${event.position}\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
      );
      if (response.write(blocks.join(''))) await nextTurn();
      else await once(response, 'drain', { signal }).catch(() => undefined);
      if (signal.aborted) break;
    }
    if (!signal.aborted) response.write(`event: end\ndata: ${JSON.stringify(await getRun(platform, which.id))}\n\n`);
    response.end();
  } finally {
    clearInterval(heartbeat);
    streams--;
  }
}
