/** Addresses live in the fragment, so any of them can be bookmarked and none reaches the server's log. */
import { SharedValue } from './shared-value.js';

export const address = new SharedValue(location.hash.slice(1));
addEventListener('hashchange', () => address.set(location.hash.slice(1)));

export function go(to: string, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', `#${to}`);
  address.set(location.hash.slice(1));
}

export function parseAddress(text: string): { parts: string[]; query: URLSearchParams } {
  const [pathname = '', search] = text.split('?');
  const query = new URLSearchParams(search);
  try {
    return { parts: pathname.split('/').slice(1).map(decodeURIComponent), query };
  } catch {
    return { parts: [pathname], query };
  }
}

export function withQuery(pathname: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `${pathname}?${new URLSearchParams(given)}` : pathname;
}

/** The query of the address, and a way to change it that adds nothing to the history. */
export function useQuery(): [Partial<Record<string, string>>, (changes: Record<string, string | undefined>) => void] {
  const read = (text: string) => Object.fromEntries(parseAddress(text).query);
  return [
    read(address.use()),
    (changes) => go(withQuery(address.get().split('?')[0]!, { ...read(address.get()), ...changes }), { replace: true }),
  ];
}
