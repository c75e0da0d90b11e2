import { createContext, Script } from 'node:vm';
import { refusal } from './diagnostics.js';

const MAX_SECONDS = 2;
let matcher: { script: Script; context: object } | undefined;

/** A CSAR's pattern may backtrack for years, and only a script's timeout can interrupt that. */
export function matches(text: string, pattern: RegExp): boolean {
  matcher ??= { script: new Script('pattern.test(text)'), context: createContext() };
  try {
    return (
      matcher.script.runInContext(Object.assign(matcher.context, { pattern, text }), {
        timeout: MAX_SECONDS * 1000,
      }) === true
    );
  } catch (cause) {
    const message = `The pattern ${pattern.source} takes more than ${MAX_SECONDS} seconds. Remove its nested repetitions.`;
    throw refusal('too-slow', message, undefined, { cause });
  }
}
