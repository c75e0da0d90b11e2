/** What keeps a long list quick to draw, and its items easy to find. */
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

export const AT_ONCE = 100;
const MOST_WITHOUT_FILTER = 15;

export function MoreButton({ left, onClick }: { left: number; onClick: () => void }): JSX.Element | null {
  if (left <= 0) return null;
  return (
    <button type="button" class="button more" onClick={onClick}>
      Show more ({left.toLocaleString()} left)
    </button>
  );
}

/** The start of a long list, and a button for more of it. */
export function useFirst<Item>(items: Item[]): [Item[], JSX.Element] {
  const [limit, setLimit] = useState(AT_ONCE);
  return [items.slice(0, limit), <MoreButton left={items.length - limit} onClick={() => setLimit(limit * 3)} />];
}

/** The items whose text has every word that is typed, and the field to type in. A short list gets none, unless `always`. */
export function useFilter<Item>(
  items: Item[],
  noun: string,
  textOf: (item: Item) => string,
  { always = false } = {},
): [Item[], JSX.Element | false] {
  const [typed, setTyped] = useState('');
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (item: Item): boolean => {
    const text = textOf(item).toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const matching = words.length === 0 ? items : items.filter(matches);
  const field = (always || typed !== '' || items.length > MOST_WITHOUT_FILTER) && (
    <div class="row filter">
      <input
        type="search"
        placeholder={`Filter ${noun}`}
        aria-label={`Filter ${noun}`}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <small role="status">
        {words.length > 0 && `${matching.length.toLocaleString()} of ${items.length.toLocaleString()}`}
      </small>
    </div>
  );
  return [matching, field];
}
