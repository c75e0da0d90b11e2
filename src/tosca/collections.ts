/** Helpers for maps. They stand in the first folder so that every other can use them. */

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Groups by a key, in order of appearance. Items without a key are left out. */
export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string | undefined): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key !== undefined) append(groups, key, item);
  }
  return groups;
}

/** A `Map` or a `WeakMap`. */
type Cache<Key, Item> = Pick<Map<Key, Item>, 'has' | 'get'> & { set(key: Key, item: Item): unknown };

/** What a map holds for a key, made on first use. */
export function cached<Key, Item>(cache: Cache<Key, Item>, key: Key, make: () => Item): Item {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as Item;
}
