import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { toneOf } from '../ui/feedback.js';
import { duration } from '../ui/format.js';
import { Section, useFirst } from '../ui/layout.js';
import type { Step } from './run-record.js';

const URGENCY: Record<string, number> = { failed: 2, unknown: 2, running: 1 };

/** The operations so far: those that need attention, then the newest. It is also the keyboard's way to a task. */
export function StepList({ steps, onSelect }: { steps: Step[]; onSelect: (element: string) => void }): JSX.Element {
  const [filter, setFilter] = useState('');
  const matching = steps
    .filter(({ operation, label }) => `${operation} ${label}`.toLowerCase().includes(filter.toLowerCase()))
    .sort((one, other) => (URGENCY[other.status] ?? 0) - (URGENCY[one.status] ?? 0) || other.number - one.number);
  const [shown, more] = useFirst(matching);
  return (
    <Section title="Operations">
      {steps.length === 0 ? (
        <p class="muted">None has begun.</p>
      ) : (
        <input
          type="search"
          placeholder="Filter"
          aria-label="Filter operations"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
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
