import type { Invocation } from '../api/types.js';
import type { Step } from './run-record.js';

export interface Span extends Pick<Invocation, 'number' | 'machine'> {
  start: number;
  end: number;
}

/**
 * The steps that decided how long the run took. From the last to end, it goes back to whatever each had to wait for
 * longest: the step before it in the plan, or the one that held its host.
 */
export function criticalPath(spans: Span[], steps: ReadonlyMap<number, Pick<Step, 'after'>>): Set<number> {
  const byNumber = new Map(spans.map((span) => [span.number, span]));
  const beforeOnHost = new Map<Span, Span | undefined>();
  for (const lane of Map.groupBy(spans, ({ machine }) => machine).values()) {
    lane.sort((one, other) => one.end - other.end).forEach((span, index) => beforeOnHost.set(span, lane[index - 1]));
  }
  const latest = (all: (Span | undefined)[]): Span | undefined =>
    all.reduce((best, span) => (span && (!best || span.end >= best.end) ? span : best), undefined);

  const path = new Set<number>();
  for (let span = latest(spans); span && !path.has(span.number); ) {
    path.add(span.number);
    span = latest([beforeOnHost.get(span), byNumber.get(steps.get(span.number)?.after ?? -1)]);
  }
  return path;
}
