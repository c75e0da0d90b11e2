import fc from 'fast-check';
import { expect } from 'vitest';
import { Refusal } from '../../../src/tosca/diagnostics.js';
import { built } from './reading.js';

const TOKEN = /[\w$.-]+|\{[^{}\n]*\}|\[[^[\]\n]*\]/g;
const STRANGERS = ['', 'null', '[]', '{}', '[[a]]', '{ a: b }', '-1', '1e99', 'SELF', '__proto__', 'constructor', '*x'];

/** Swaps words, lists and maps for others, which mostly keeps the YAML intact and so reaches the reader. */
export async function mutantsAccepted(text: string, read): Promise<number> {
  let accepted = 0;
  const words = [...text.matchAll(TOKEN), ...text.matchAll(/[\w$.-]+/g)];
  const swap = fc.tuple(
    fc.constantFrom(...words),
    fc.oneof(fc.constantFrom(...STRANGERS), fc.constantFrom(...words.map(([word]) => word))),
  );
  const survives = fc.asyncProperty(swap, async ([{ index, 0: word }, other]) => {
    const { topology, errors } = await read(text.slice(0, index) + other + text.slice(index + word.length));
    if (errors.length > 0) return;
    accepted++;
    expect(JSON.parse(JSON.stringify(topology))).toEqual(topology);
    try {
      built(topology);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  });
  await fc.assert(survives, { seed: 2, numRuns: 150 });
  return accepted;
}
