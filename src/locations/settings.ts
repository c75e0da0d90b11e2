import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isPort } from '../hosts/address.js';
import { type Diagnostic, Refusal, suggestion } from '../tosca/diagnostics.js';
import { isUrl } from '../tosca/files.js';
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

  /** Gives empty text for a setting that is missing, which `finish` then refuses. */
  required(key: string, example: string): string {
    if (!own(this.#values, key)) this.complain(key, `"${key}" is missing. Add it, as in "${key}: ${example}".`);
    return this.text(key) ?? '';
  }

  /** A single text stands for a list of one. */
  texts(key: string): string[] | undefined {
    const isTexts = (value: Value): value is string | string[] =>
      [value].flat().every((one) => typeof one === 'string');
    const given = this.read(key, 'a list of names', isTexts);
    return given === undefined ? undefined : [given].flat();
  }

  choice<T extends string>(key: string, choices: readonly T[]): T | undefined {
    return this.read(key, choices.join(' or '), (value): value is T => choices.includes(value as T));
  }

  port(key: string): number | undefined {
    return this.read(key, 'a number from 1 to 65535', isPort);
  }

  /** The address of a web service, without a final slash. A bare name means HTTPS. */
  url(key: string, text = this.text(key)): string | undefined {
    if (!text) return undefined;
    const url = URL.parse(isUrl(text) ? text : `https://${text}`);
    if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.href.replace(/\/+$/, '');
    this.complain(key, `"${key}" must be an HTTP or HTTPS address, with no user or password in it.`);
    return undefined;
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
