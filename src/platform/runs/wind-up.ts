import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import { loadInvocations } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import { concludeUnfinished } from './conclude.js';
import type { Custody } from './custody.js';
import type { Run } from './run.js';
import { loadRunState, Session } from './session.js';

/**
 * Ends a run that no process drives. Its scripts that still run are stopped, and those that finished meanwhile
 * are taken into the model. Returns whether there were any.
 */
export async function windUp(platform: Platform, custody: Custody, run: Run): Promise<boolean> {
  const inFlight = await loadInvocations<InvocationRecord>(platform.store, run.id, 'running');
  const isOpen = run.status === 'running' || run.status === 'waiting';
  if (!isOpen && inFlight.length === 0) return false;
  const session = await Session.open(platform, custody, await loadRunState(platform, custody, run));
  try {
    await session.pickUp(AbortSignal.abort());
    await session.cleanUp();
    if (isOpen) concludeUnfinished(session, { status: 'cancelled' });
    await custody.writer.flush();
  } finally {
    await session.hosts.close();
  }
  return inFlight.length > 0;
}
