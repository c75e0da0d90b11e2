import { asText, isMap, type Value, type Values } from '../tosca/value.js';

export const MASK = '********';

/** Shorter values are masked by name only: hiding every `1` would leave no readable log. */
const SHORTEST_SEARCHED = 4;

const SECRET_NAME = /passw(or)?d|passphrase|secret|credential|(^|_)(pass|pwd)$|token(?!s?_?(type|url|ttl))|keys?$/;

export function isSecretName(name: string): boolean {
  const words = name.replaceAll(/([a-z])([A-Z])/g, '$1_$2').toLowerCase();
  return SECRET_NAME.test(words.replaceAll(/[-.]/g, '_')) && !/public_?keys?$/.test(words);
}

/** What describes a credential without giving it away. */
const PUBLIC_PARTS = new Set(['user', 'protocol', 'token_type']);

/** A hash of the first characters. */
function openingOf(text: string, at: number): number {
  let hash = 0;
  for (let offset = 0; offset < SHORTEST_SEARCHED; offset++) hash = (hash << 7) ^ (text.charCodeAt(at + offset) & 127);
  return hash;
}

const XML_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** How a secret turns up in a log: line by line, in JSON, a URL or XML, quoted by `set -x`, or in base64. */
function formsOf(text: string): string[] {
  const encoded = base64Forms(Buffer.from(text));
  return [
    ...text.split(/\r?\n/),
    JSON.stringify(text).slice(1, -1),
    encodeURIComponent(text.toWellFormed()),
    text.replaceAll(/[&<>]/g, (character) => XML_ESCAPES[character] ?? character),
    text.replaceAll("'", String.raw`'\''`),
    ...encoded,
    ...encoded.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
  ];
}

/** Inside a longer text, such as `user:password`, it starts at one of three offsets, and shares its outer characters. */
function base64Forms(bytes: Buffer): string[] {
  const inner = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString('base64')
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...inner];
}

/** Remembers the values of secret names, and hides them wherever they turn up. */
export class Secrets {
  readonly #learned = new Set<string>();
  readonly #texts = new Set<string>();
  /** By their opening, so that masking costs the same however many secrets there are. */
  readonly #lengths = new Map<number, Set<number>>();

  learn(values: Values): void {
    for (const [name, value] of Object.entries(values)) this.#visit(value, isSecretName(name));
  }

  maskText(text: string): string {
    if (this.#texts.size === 0) return text;
    let [masked, done] = ['', 0];
    for (let at = 0; at + SHORTEST_SEARCHED <= text.length; at++) {
      for (const length of this.#lengths.get(openingOf(text, at)) ?? []) {
        if (at + length <= done || !this.#texts.has(text.slice(at, at + length))) continue;
        // Secrets that overlap share one mask.
        if (at >= done) masked += text.slice(done, at) + MASK;
        done = Math.min(at + length, text.length);
      }
    }
    return masked + text.slice(done);
  }

  mask(values: Values): Values {
    const hide = (name: string, value: Value): Value =>
      isSecretName(name) && value !== null && value !== '' ? MASK : this.maskValue(value);
    return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, hide(name, value)]));
  }

  maskValue(value: Value): Value {
    if (Array.isArray(value)) return value.map((item) => this.maskValue(item));
    if (isMap(value)) return this.mask(value);
    const masked = this.maskText(asText(value));
    return masked === asText(value) ? value : masked;
  }

  #visit(value: Value, secret: boolean): void {
    if (Array.isArray(value)) for (const item of value) this.#visit(item, secret);
    else if (isMap(value)) {
      for (const [name, item] of Object.entries(value)) {
        this.#visit(item, isSecretName(name) || (secret && !PUBLIC_PARTS.has(name)));
      }
    } else if (secret && typeof value !== 'boolean') this.#add(asText(value));
  }

  #add(text: string): void {
    if (text.length < SHORTEST_SEARCHED || this.#learned.has(text)) return;
    this.#learned.add(text);
    for (const form of formsOf(text).map((line) => line.trim())) {
      if (form.length < SHORTEST_SEARCHED || this.#texts.has(form)) continue;
      this.#texts.add(form);
      const opening = openingOf(form, 0);
      this.#lengths.set(opening, (this.#lengths.get(opening) ?? new Set<number>()).add(form.length));
    }
  }
}
