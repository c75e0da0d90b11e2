import type { GivenInputs } from '../platform/inputs.js';
import { Diagnostics } from '../tosca/diagnostics.js';
import { dataOf, parseData } from '../tosca/yaml/data.js';
import { entriesOf, isNull } from '../tosca/yaml/shape.js';

/** A plain scalar is kept as it was typed, so that `1.10` and `007` are read by their declared type. */
export function parseInputsFile(text: string, file: string): GivenInputs {
  const diagnostics = new Diagnostics();
  const entries = [...entriesOf(parseData(text, file, diagnostics))];
  diagnostics.throwIfErrors();
  const texts = entries.flatMap(([name, node]) =>
    node.kind === 'scalar' && node.plain && !isNull(node) ? [[name, node.text] as const] : [],
  );
  return {
    inputs: Object.fromEntries(entries.map(([name, node]) => [name, dataOf(node)])),
    inputTexts: Object.fromEntries(texts),
  };
}
