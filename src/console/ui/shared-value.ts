import { useEffect, useReducer } from 'preact/hooks';

/** A value outside the component tree that components can follow. */
export class SharedValue<Value> {
  readonly #listeners = new Set<() => void>();
  #value: Value;

  constructor(value: Value) {
    this.#value = value;
  }

  get(): Value {
    return this.#value;
  }

  set(value: Value): void {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  /** A hook: the component renders again when the value changes. */
  use(): Value {
    const [, refresh] = useReducer<number, void>((count) => count + 1, 0);
    const seen = this.#value;
    useEffect(() => {
      if (seen !== this.#value) refresh();
      this.#listeners.add(refresh);
      return () => void this.#listeners.delete(refresh);
    }, [this]);
    return seen;
  }
}
