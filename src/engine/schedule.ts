import { getDate, parseDuration, parseInterval } from '@0dep/piso';
import type { Timer } from '../bpmn/plan.js';

/** When a timer is due. Times are in milliseconds since 1970. */
export interface Schedule {
  /** How often it fires. */
  times: number;
  due(now: number, previous?: number): number;
}

/** Throws a `RangeError` for text that is not ISO 8601. */
export function parseSchedule(kind: Timer['kind'], text: string): Schedule {
  // FEEL writes a zone's name after the offset.
  if (kind === 'date') return { times: 1, due: () => getDate(text.replace(/(\[.*\]|@.*)$/, '')).getTime() };
  if (kind === 'duration') {
    const duration = parseDuration(text);
    return { times: 1, due: (now) => duration.getExpireAt(new Date(now)).getTime() };
  }
  const { duration, start } = parseInterval(text);
  if (!duration) throw new RangeError('a cycle needs a duration');
  const after = (time: number) => duration.getExpireAt(new Date(time)).getTime();
  if (after(0) <= 0) throw new RangeError('a cycle needs a duration above zero');
  const count = /^R(\d*|-1)\//.exec(text)?.[1] ?? '1';
  return {
    times: count === '' || count === '-1' ? Infinity : Number(count),
    due(now, previous) {
      if (previous === undefined) return start ? start.toDate().getTime() : after(now);
      // Turns that were missed while no process ran are not made up for in a burst.
      return after(previous) > now ? after(previous) : after(now);
    },
  };
}
