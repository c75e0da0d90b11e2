import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Diagnostic, Refusal, suggestion } from '../tosca/diagnostics.js';
import { own, type Value, type Values } from '../tosca/value.js';
import type { DriverContext } from './driver.js';

/** Reads a location's settings for its driver, and collects everything that is wrong with them. */
export class Settings {
  readonly #values: Values;
  readonly #context: DriverContext;
  readonly #known = new Set<string>();
  readonly #problems: Diagnostic[] = [];

  constructor(values: Values, context: DriverContext) {
    this.#values = values;
    this.#context = context;
  }

  /** `expected` completes "must be ...". */
  read<T extends Value>(key: string, expected: string, accepts: (value: Value) => value is T): T | undefined {
    this.#known.add(key);
    const value = own(this.#values, key) ?? null;
    if (value === null) return undefined;
    if (accepts(value)) return value;
    this.complain(key, `"${key}" must be ${expected}.`);
    return undefined;
  }

  text(key: string): string | undefined {
    return this.read(key, 'text; put it in quotes', (value) => typeof value === 'string');
  }

  flag(key: string): boolean | undefined {
    return this.read(key, 'true or false', (value) => typeof value === 'boolean');
  }

  path(key: string): string | undefined {
    const path = this.text(key);
    return path === undefined ? undefined : this.resolve(path);
  }

  /** Expands `~`, and takes a relative path from the folder of the locations file. */
  resolve(path: string): string {
    return path.startsWith('~/') ? join(homedir(), path.slice(2)) : resolve(this.#context.home, path);
  }

  complain(key: string, message: string, code = 'bad-setting'): void {
    const { name, positionOf } = this.#context;
    this.#problems.push({ severity: 'error', code, message: `Location "${name}": ${message}`, ...positionOf?.(key) });
  }

  /** Throws a `Refusal` if anything was wrong, or if there is a setting that nothing has read. */
  finish(): void {
    for (const key of Object.keys(this.#values)) {
      if (this.#known.has(key)) continue;
      this.complain(key, `there is no setting "${key}".${suggestion(key, this.#known)}`, 'unknown-setting');
    }
    if (this.#problems.length > 0) throw new Refusal(this.#problems);
  }
}
