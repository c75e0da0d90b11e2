import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import type { StoredEntry } from './recorder.js';
import { CHECK_PART, partOf } from './run.js';

const ENDINGS = new Set(['result', 'error', 'overtaken']);

/**
 * The attempts that ended badly or out of reach, and that nothing has dealt with: no later attempt, no error event
 * and no choice of the user. `latest` holds the last attempt of each call on each instance.
 */
export function stuckSteps(latest: InvocationRecord[], journal: StoredEntry[]): InvocationRecord[] {
  const ended = new Set(
    journal.flatMap(({ part, entry }) => (ENDINGS.has(entry.kind) ? `${part}/${entry.key as string}` : [])),
  );
  const isOver = (call: string): boolean =>
    ended.has(call) || (call.includes('/') && isOver(partOf(call).replace(CHECK_PART, '')));
  return latest.filter(
    ({ failure, status, superseded, passed, call }) =>
      failure !== undefined && status !== 'skipped' && !superseded && (passed || !isOver(call)),
  );
}
