import type { Store } from '../../store/store.js';

/** Keeps what `make` gave for the ids that were asked for last, apart for each open store. */
export function recent<Value>(
  most: number,
  make: (store: Store, id: string) => Value,
): (store: Store, id: string) => Value {
  const stores = new WeakMap<Store, Map<string, Value>>();
  return (store, id) => {
    const known = stores.get(store) ?? new Map<string, Value>();
    const value = known.get(id) ?? make(store, id);
    known.delete(id);
    stores.set(store, known.set(id, value));
    if (known.size > most) known.delete(known.keys().next().value!);
    return value;
  };
}
