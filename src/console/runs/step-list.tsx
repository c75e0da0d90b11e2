import type { JSX } from 'preact';
import { toneOf } from '../ui/feedback.js';
import { duration } from '../ui/format.js';
import { Section } from '../ui/layout.js';
import { useFilter, useFirst } from '../ui/long-lists.js';
import type { Step } from './run-record.js';

const URGENCY: Record<string, number> = { failed: 2, unknown: 2, running: 1 };

/** The operations so far: those that need attention, then the newest. It is also the keyboard's way to a task. */
export function StepList({ steps, onSelect }: { steps: Step[]; onSelect: (element: string) => void }): JSX.Element {
  const [matching, filter] = useFilter(steps, 'operations', ({ operation, label }) => `${operation} ${label}`, {
    always: true,
  });
  const [shown, more] = useFirst(
    matching.toSorted(
      (one, other) => (URGENCY[other.status] ?? 0) - (URGENCY[one.status] ?? 0) || other.number - one.number,
    ),
  );
  return (
    <Section title="Operations">
      {steps.length === 0 ? <p class="muted">None has begun.</p> : filter}
      <div class="menu">
        {shown.map(({ number, element, operation, label, status, seconds }) => (
          <button type="button" key={number} onClick={() => onSelect(element)}>
            <i class={`dot ${toneOf(status)}`} />
            <span>
              {operation} {label}
            </span>
            <small>{status === 'done' ? duration(seconds ?? 0) : status}</small>
          </button>
        ))}
      </div>
      {more}
    </Section>
  );
}
