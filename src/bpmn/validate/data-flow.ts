import type { BoundProcess } from '../bind/processes.js';
import { describe, idOf } from '../elements.js';
import { loadFeel } from '../feel.js';
import type { BpmnElement } from '../moddle.js';
import { byName, callsOf, passVariables, returnVariables } from './calls.js';
import { expressionSites, inputNames } from './expression-sites.js';
import { checkExpressions } from './expressions.js';
import { Variables } from './variables.js';

/**
 * Adds the mappings that are implied by equal names, then checks that every input and variable has a source.
 * The first process is the one that the user starts.
 */
export async function checkDataFlow(processes: BoundProcess[], givenInputs: string[]): Promise<void> {
  for (const process of processes.toReversed()) returnVariables(process, processes[0]);
  const variables = new Map(
    processes.map((process, index) => [process, new Variables(process, index === 0 ? givenInputs : [])]),
  );
  passVariables(variables);
  for (const [process, known] of variables) {
    if (known.given.has('nodes') || known.isAssigned('nodes')) {
      process.file.error(
        'reserved-name',
        'The name "nodes" stands for the model. Rename the variable.',
        process.element,
      );
    }
    fillInputs(process, known);
    const sites = expressionSites(process);
    if (sites.length === 0) continue;
    await loadFeel();
    checkExpressions(sites, process, known);
  }
}

/** An input of an operation that neither the model nor a mapping fills takes the plan's input of the same name. */
function fillInputs(process: BoundProcess, known: Variables): void {
  const refuse = (element: BpmnElement, name: string) => {
    const remedy = 'Map a value to it, or give the plan an input of that name.';
    process.file.error('missing-input', `The ${describe(element)} needs the input "${name}". ${remedy}`, element);
  };
  for (const [element, { operation, template }] of process.operations) {
    const task = process.plan.tasks.get(idOf(element));
    const open = operation.inputs.filter(({ value }) => value === undefined);
    if (!task || open.length === 0) continue;
    const mapped = inputNames(task, process);
    // A location may replace an operation that provisions, and then needs none of its inputs.
    const runs = !template || (operation.implementations.length > 0 && !operation.provisions);
    for (const { name, required } of open.filter((input) => !mapped.includes(input.name))) {
      if (known.given.has(name)) task.inputs.push(byName(name));
      else if (required && runs) refuse(element, name);
    }
  }
  for (const { call, task, callee } of callsOf(process)) {
    const mapped = inputNames(task, process);
    for (const { name, required } of callee.inputs) {
      if (required && !mapped.includes(name) && !known.has(name, call, 'begin')) refuse(call, name);
    }
  }
}
