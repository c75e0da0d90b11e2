/** The rules that can be checked only once the inputs are known. */
import { Diagnostics, Refusal } from './diagnostics.js';
import { checkingIn, evaluate, evaluateField, scopeOfInputs } from './evaluate.js';
import type { Field, Scope, Template, Topology } from './topology.js';
import { own, type Values } from './value.js';
import { valueProblem } from './value-problem.js';

function ruledFields(template: Template): [string, Field][] {
  const owners = [template, ...('capabilities' in template ? template.capabilities : [])];
  const fields = owners.flatMap(({ properties, attributes }) => [
    ...Object.entries(properties),
    ...Object.entries(attributes),
  ]);
  return fields.filter(([, { rules }]) => rules);
}

/** Throws a Refusal with every breach. `scopesOf` gives the scope of each instance of a template. */
export function checkValues(topology: Topology, inputs: Values, scopesOf: (template: Template) => Scope[]): void {
  const diagnostics = new Diagnostics();
  const general = scopeOfInputs(inputs);
  for (const { holds, problem, at } of topology.conditions ?? []) {
    if (evaluate(holds, general) === false) diagnostics.error('unmatched-requirement', `${problem} Change them.`, at);
  }
  // A clause may compare one input with another.
  for (const parameter of topology.inputs.filter(({ validations }) => validations)) {
    const problem = valueProblem(parameter, own(inputs, parameter.name) ?? null, parameter.name, checkingIn(general));
    if (problem) diagnostics.error('bad-input', `Input ${problem}.`, parameter.at);
  }
  for (const template of [...topology.nodes, ...topology.relationships]) {
    const fields = ruledFields(template);
    for (const scope of fields.length > 0 ? scopesOf(template) : []) {
      for (const [name, field] of fields) {
        try {
          evaluateField(name, field, scope);
        } catch (error) {
          // Any other refusal is about a value that is not there yet.
          if (!(error instanceof Refusal) || error.diagnostics[0]?.code === 'bad-value') diagnostics.addRefusal(error);
        }
      }
    }
  }
  diagnostics.throwIfErrors();
}
