import { isSecretName } from '../model/secrets.js';
import { checkInput, convertText } from '../tosca/convert.js';
import { type Diagnostics, messageOf, suggestion } from '../tosca/diagnostics.js';
import type { Parameter } from '../tosca/topology.js';
import { own, type Value, type Values } from '../tosca/value.js';
import { withFieldDefaults } from '../tosca/value-problem.js';

export interface GivenInputs {
  inputs?: Values;
  /** As typed on a command line: converted by the declared type, else as a YAML scalar. They win over `inputs`. */
  inputTexts?: Record<string, string>;
}

export function givenNames({ inputs, inputTexts }: GivenInputs): string[] {
  return Object.keys({ ...inputs, ...inputTexts });
}

/** The given values, converted and checked where a parameter declares them. */
export function typedInputs(given: GivenInputs, parameters: readonly Parameter[], diagnostics: Diagnostics): Values {
  const entries = givenNames(given).flatMap((name): [string, Value][] => {
    const parameter = parameters.find((candidate) => candidate.name === name);
    const text = own(given.inputTexts, name);
    try {
      const read =
        text === undefined ? (own(given.inputs, name) ?? null) : convertText(text, parameter?.type ?? { base: 'any' });
      const value = parameter ? withFieldDefaults(parameter, read) : read;
      const problem = parameter && checkInput(parameter, value);
      if (problem) diagnostics.error('bad-input', problem, parameter.at);
      return [[name, value]];
    } catch (error) {
      diagnostics.error('bad-input', `Input "${name}": ${messageOf(error)}`, parameter?.at);
      return [[name, null]];
    }
  });
  return Object.fromEntries(entries);
}

/** Adds defaults, and reports the required inputs that are still without a value. */
export function completeInputs(values: Values, parameters: readonly Parameter[], diagnostics: Diagnostics): Values {
  const entries = Object.entries(values);
  for (const { name, required, default: fallback, at } of parameters) {
    if (own(values, name) !== undefined) continue;
    if (fallback !== undefined) entries.push([name, fallback]);
    else if (required) diagnostics.error('missing-input', `The input "${name}" needs a value. ${howToGive(name)}`, at);
  }
  return Object.fromEntries(entries);
}

/** A command line is no place for a secret. */
function howToGive(name: string): string {
  return isSecretName(name) ? `Put "${name}: VALUE" in a file, and give --inputs FILE.` : `Give --input ${name}=VALUE.`;
}

export function reportUnknownInputs(given: GivenInputs, known: readonly string[], diagnostics: Diagnostics): void {
  for (const name of givenNames(given).filter((one) => !known.includes(one))) {
    const hint = known.length > 0 ? suggestion(name, known) : ' This takes no inputs.';
    diagnostics.error('unknown-input', `There is no input "${name}".${hint}`);
  }
}
