import { readFile } from 'node:fs/promises';
import type { GivenInputs } from '../platform/inputs.js';
import { messageOf, refusal } from '../tosca/diagnostics.js';
import type { Values } from '../tosca/value.js';
import type { InputOptions } from './options.js';

/** A plain scalar in the file is kept as it was typed, so that `1.10` and `007` are read by their declared type. */
export async function readInputs({ input, inputs: file }: InputOptions): Promise<GivenInputs> {
  // A value may be a secret, and this replaces the arguments in the process list.
  if (input) process.title = 'topoplan';
  if (file === undefined) return { inputTexts: input };
  const text = await readFile(file, 'utf8').catch((cause: unknown) => {
    throw refusal('unreadable-inputs', `The inputs cannot be read: ${messageOf(cause)}`, { file }, { cause });
  });
  const { isMap, isScalar, LineCounter, parseDocument } = (await import('yaml')).default;
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true });
  const refuse = (problem: string, offset = 0): Error =>
    refusal('bad-inputs', `${problem} Write one "name: value" per line.`, {
      file,
      line: lineCounter.linePos(offset).line,
    });
  if (text.includes('\0')) throw refusal('bad-encoding', 'The file is not UTF-8 text. Save it as UTF-8.', { file });
  const [error] = document.errors;
  if (error) throw refuse(`This is not valid YAML: ${error.message}.`, error.pos[0]);
  if (document.contents === null) return { inputTexts: input };
  if (!isMap(document.contents)) throw refuse('The inputs are not a map.', document.contents.range[0]);

  const texts = document.contents.items.flatMap(({ key, value }): [string, string][] =>
    isScalar(key) &&
    isScalar(value) &&
    value.type === 'PLAIN' &&
    value.value !== null &&
    typeof value.value !== 'string'
      ? [[String(key.value), value.source]]
      : [],
  );
  try {
    return { inputs: document.toJS() as Values, inputTexts: { ...Object.fromEntries(texts), ...input } };
  } catch {
    // The parser's own message would quote the value, which may be a secret.
    throw refuse('A value begins with * and names no anchor, or aliases nest too deep. Put such a value in quotes.');
  }
}
