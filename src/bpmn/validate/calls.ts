/** The variables that cross a call activity by name, written out as its mappings. */
import type { BoundProcess } from '../bind/processes.js';
import { extensions, idOf, textOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { BoundTask, Mapping } from '../plan.js';
import { expressionSites, inputNames } from './expression-sites.js';
import { Variables } from './variables.js';

export function byName(name: string): Mapping {
  return { name, from: { feel: name } };
}

export function callsOf(process: BoundProcess): { call: BpmnElement; task: BoundTask; callee: BoundProcess }[] {
  return [...process.calls].flatMap(([call, callee]) => {
    const task = process.plan.tasks.get(idOf(call));
    return task && callee ? [{ call, task, callee }] : [];
  });
}

/** Whether a call asks, in Camunda 7's or 8's way, for all variables to cross. Undefined if it uses neither. */
function sharesAll(call: BpmnElement, task: BoundTask, direction: 'in' | 'out'): boolean | undefined {
  const listed = extensions(call, `camunda:${direction}`).filter((mapping) => !textOf(mapping, 'businessKey'));
  if (listed.length > 0) return listed.some((mapping) => textOf(mapping, 'variables') === 'all');
  if (direction === 'out' && task.outputs.length > 0) return false;
  const [zeebe] = extensions(call, 'zeebe:calledElement');
  return zeebe && textOf(zeebe, `propagateAll${direction === 'in' ? 'Parent' : 'Child'}Variables`) !== 'false';
}

/** Camunda's plans declare no outputs, so a variable that a caller asks for becomes one. */
export function returnVariables(caller: BoundProcess, main: BoundProcess | undefined): void {
  let callerText: string | undefined;
  for (const { call, task, callee } of callsOf(caller)) {
    const all = sharesAll(call, task, 'out');
    if (callee !== main && (all || task.outputs.length > 0)) {
      const mapped = task.outputs.flatMap(({ from }) => ('feel' in from ? from.feel : []));
      const text = [...mapped, all ? (callerText ??= textOfProcess(caller)) : ''].join('\n');
      const declared = new Set(callee.outputs.map(({ name }) => name));
      const asked = new Variables(callee, []).assigned.filter((name) => !declared.has(name) && mentions(text, name));
      callee.outputs.push(...asked.map(byName));
    }
    if (all || task.outputs.length === 0) task.outputs.unshift(...callee.outputs.map(({ name }) => byName(name)));
  }
}

/** Hands each called process those of the caller's variables that it, or a process that it calls, may use. */
export function passVariables(variables: Map<BoundProcess, Variables>): void {
  const [main] = variables.keys();
  const texts = new Map<BoundProcess, string>();
  const textAround = (callee: BoundProcess) => {
    const reached = new Set([callee]);
    for (const process of reached) for (const call of callsOf(process)) reached.add(call.callee);
    return [...reached].map(textOfProcess).join('\n');
  };
  // A process that is taken out and put back comes up again.
  const pending = new Set(variables.keys());
  for (const caller of pending) {
    pending.delete(caller);
    const known = variables.get(caller) as Variables;
    for (const { call, task, callee } of callsOf(caller)) {
      const text = texts.get(callee) ?? textAround(callee);
      texts.set(callee, text);
      // The engine fills declared inputs by name itself, and falls back on their defaults.
      const passed = new Set([...inputNames(task, caller), ...callee.inputs.map(({ name }) => name)]);
      for (const name of sharesAll(call, task, 'in') === false ? [] : known.namesAt(call)) {
        if (passed.has(name) || !mentions(text, name) || !known.has(name, call, 'begin')) continue;
        task.inputs.push(byName(name));
        passed.add(name);
      }
      // What a plan passes to itself is missing on its first run.
      if (callee === main) continue;
      const { given } = variables.get(callee) as Variables;
      for (const name of passed) {
        if (!given.has(name)) pending.add(callee);
        given.add(name);
      }
    }
  }
}

/** Everything in a process that may name a variable. */
function textOfProcess(process: BoundProcess): string {
  const inputs = [...process.operations.values()].flatMap(({ operation }) => operation.inputs);
  return [
    ...[...process.inputs, ...inputs.filter(({ value }) => !value)].map(({ name }) => name),
    ...expressionSites(process).map(({ expression }) => expression),
  ].join('\n');
}

function mentions(text: string, name: string): boolean {
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
    if (!/\w/.test(text[at - 1] ?? '') && !/\w/.test(text[at + name.length] ?? '')) return true;
  }
  return false;
}
