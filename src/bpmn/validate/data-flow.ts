import type { BoundProcess } from '../bind/processes.js';
import { describe, extensions, idOf, textOf } from '../elements.js';
import { loadFeel } from '../feel.js';
import type { BpmnElement } from '../moddle.js';
import type { BoundTask, Mapping } from '../plan.js';
import { expressionSites, inputNames } from './expression-sites.js';
import { checkExpressions } from './expressions.js';
import { Variables } from './variables.js';

const byName = (name: string): Mapping => ({ name, from: { feel: name } });

/**
 * Adds the mappings that are implied by equal names, then checks that every input and variable has a source.
 * The first process is the one that the user starts.
 */
export async function checkDataFlow(processes: BoundProcess[], givenInputs: string[]): Promise<void> {
  for (const process of processes) returnOutputs(process);
  const variables = new Map(
    processes.map((process, index) => [process, new Variables(process, index === 0 ? givenInputs : [])]),
  );
  passVariables(variables);
  for (const [process, known] of variables) {
    fillInputs(process, known);
    const sites = expressionSites(process);
    if (sites.length === 0) continue;
    await loadFeel();
    checkExpressions(sites, process, known);
  }
}

function callsOf(process: BoundProcess): { call: BpmnElement; task: BoundTask; callee: BoundProcess }[] {
  return [...process.calls].flatMap(([call, callee]) => {
    const task = process.plan.tasks.get(idOf(call));
    return task && callee ? [{ call, task, callee }] : [];
  });
}

/** A call shares variables by name, unless it lists them in Camunda 7's way or switches that off in Camunda 8's. */
function shares(call: BpmnElement, direction: 'in' | 'out'): boolean {
  const listed = extensions(call, `camunda:${direction}`).filter((mapping) => !textOf(mapping, 'businessKey'));
  if (listed.length > 0) return listed.some((mapping) => textOf(mapping, 'variables') === 'all');
  const [zeebe] = extensions(call, 'zeebe:calledElement');
  return textOf(zeebe, `propagateAll${direction === 'in' ? 'Parent' : 'Child'}Variables`) !== 'false';
}

function returnOutputs(process: BoundProcess): void {
  for (const { call, task, callee } of callsOf(process)) {
    const listsOwn = task.outputs.length > 0 && extensions(call, 'camunda:out').length === 0;
    if (shares(call, 'out') && !listsOwn) task.outputs.unshift(...callee.outputs.map(({ name }) => byName(name)));
  }
}

/** Hands each called process the caller's variables that it, or a process that it calls, may use. */
function passVariables(variables: Map<BoundProcess, Variables>): void {
  const texts = new Map<BoundProcess, string>();
  const textAround = (callee: BoundProcess) => {
    const reached = new Set([callee]);
    for (const process of reached) for (const call of callsOf(process)) reached.add(call.callee);
    return [...reached].flatMap(wordsOf).join('\n');
  };
  // A process that is taken out and put back comes up again.
  const pending = new Set(variables.keys());
  for (const caller of pending) {
    pending.delete(caller);
    const known = variables.get(caller) as Variables;
    for (const { call, task, callee } of callsOf(caller)) {
      const text = texts.get(callee) ?? textAround(callee);
      texts.set(callee, text);
      const mapped = new Set(inputNames(task, caller));
      for (const name of shares(call, 'in') ? known.namesAt(call) : []) {
        if (mapped.has(name) || !mentions(text, name) || !known.has(name, call, 'begin')) continue;
        task.inputs.push(byName(name));
        mapped.add(name);
      }
      const { given } = variables.get(callee) as Variables;
      // What a plan passes to itself is missing on its first run.
      if (callee === variables.keys().next().value) continue;
      for (const name of mapped) {
        if (!given.has(name)) pending.add(callee);
        given.add(name);
      }
    }
  }
}

function wordsOf(process: BoundProcess): string[] {
  const inputs = [...process.operations.values()].flatMap(({ operation }) => operation.inputs);
  return [
    ...[...process.inputs, ...inputs.filter(({ value }) => !value)].map(({ name }) => name),
    ...expressionSites(process).map(({ expression }) => expression),
  ];
}

function mentions(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    if (!/[\w.]/.test(text[at - 1] ?? '') && !/\w/.test(text[at + name.length] ?? '')) return true;
  }
  return false;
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
    for (const { name, required } of callee.inputs) if (required && !mapped.includes(name)) refuse(call, name);
  }
}
