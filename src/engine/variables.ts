import type { Value, Values } from '../tosca/value.js';

/** The variables of a process, or a layer over them for one instance of a loop. */
export class Variables {
  readonly #values: Map<string, Value>;
  readonly #outer: Variables | undefined;
  readonly #keepsNew: boolean;

  constructor(values: Values, outer?: Variables, keepsNew = !outer) {
    this.#values = new Map(Object.entries(values));
    this.#outer = outer;
    this.#keepsNew = keepsNew;
  }

  /** Adds names that hide those outside. Any other name is still set outside. */
  with(values: Values): Variables {
    return new Variables(values, this);
  }

  /** A layer that keeps new variables to itself, so that parallel instances do not overwrite each other's. */
  isolated(): Variables {
    return new Variables({}, this, true);
  }

  /** Hands what an isolated layer kept to the variables outside. */
  publish(): void {
    for (const [name, value] of this.#values) this.#outer?.set(name, value);
  }

  set(name: string, value: Value): void {
    (this.#holder(name) ?? this.#keeper()).#values.set(name, value);
  }

  assign(values: Values): void {
    for (const [name, value] of Object.entries(values)) this.set(name, value);
  }

  all(): Values {
    return { ...this.#outer?.all(), ...Object.fromEntries(this.#values) };
  }

  #holder(name: string): Variables | undefined {
    return this.#values.has(name) ? this : this.#outer && this.#outer.#holder(name);
  }

  #keeper(): Variables {
    return this.#keepsNew || !this.#outer ? this : this.#outer.#keeper();
  }
}
