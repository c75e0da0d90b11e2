import { readFile } from 'node:fs/promises';
import type { GivenInputs } from '../platform/inputs.js';
import { messageOf, refusal } from '../tosca/diagnostics.js';
import type { InputOptions } from './options.js';

export async function readInputs({ input, inputs: file }: InputOptions): Promise<GivenInputs> {
  // A value may be a secret, and this replaces the arguments in the process list.
  if (input) process.title = 'topoplan';
  if (file === undefined) return { inputTexts: input };
  const text = await readFile(file, 'utf8').catch((cause: unknown) => {
    // What was meant as one input may hold a secret, so it is not repeated.
    throw /^[\w.-]+=/.test(file)
      ? refusal('unreadable-inputs', '--inputs takes a file. To set one input, write --input NAME=VALUE.')
      : refusal('unreadable-inputs', `The inputs cannot be read: ${messageOf(cause)}`, { file }, { cause });
  });
  const { parseInputsFile } = await import('./inputs-file.js');
  const { inputs, inputTexts } = parseInputsFile(text, file);
  return { inputs, inputTexts: { ...inputTexts, ...input } };
}
