import { type Diagnostic, Diagnostics, Refusal, suggestion } from '../tosca/diagnostics.js';
import { type BoundProcess, bindFile, processIndex } from './bind/processes.js';
import type { Catalog } from './catalog.js';
import { describe, idOf } from './elements.js';
import type { BpmnElement } from './moddle.js';
import type { BoundPlan, PlanSource } from './plan.js';
import { readPlan } from './read.js';
import { checkDataFlow } from './validate/data-flow.js';
import { checkJoins } from './validate/joins.js';
import { checkImplementations, checkStartOrder } from './validate/lifecycle.js';
import { checkStructure } from './validate/structure.js';
import { checkMessageFlows, checkSupport } from './validate/supported-elements.js';

export { planXml } from './shipped-plan.js';

const MAX_FILES = 100;

export interface PrepareOptions {
  catalog: Catalog;
  /** The names that the user supplies. They are variables even if the plan declares no such input. */
  givenInputs?: string[];
  /** The planner wrote it, so its XML is sound and its order is meant. */
  generated?: boolean;
  /** Finds the plan that a call activity names, where its own file has no such process. May throw a `Refusal`. */
  findPlan?(name: string): Promise<PlanSource | undefined>;
}

/** Reads, binds and validates a plan and those that it calls. There is a `plan` only if nothing is an error. */
export async function preparePlan(
  source: PlanSource,
  options: PrepareOptions,
): Promise<{ plan?: BoundPlan; diagnostics: Diagnostic[] }> {
  const diagnostics = new Diagnostics();
  const files = await bindFiles(source, options, diagnostics);
  for (const processes of files) checkMessageFlows(processes);
  const processes = files.flat();
  for (const process of processes) {
    checkSupport(process);
    for (const scope of process.scopes) {
      checkStructure(scope, process);
      checkJoins(scope, process);
    }
    if (options.generated) continue;
    checkImplementations(process);
    checkStartOrder(process);
  }
  await checkDataFlow(processes, options.givenInputs ?? []);
  const plan = diagnostics.hasErrors ? undefined : processes[0]?.plan;
  return { ...(plan && { plan }), diagnostics: inReadingOrder(diagnostics.list) };
}

/** The running processes of the file and of every file that it calls, with their calls resolved. */
async function bindFiles(source: PlanSource, options: PrepareOptions, diagnostics: Diagnostics) {
  const files = new Map<string, BoundProcess[]>();
  const load = async (found: PlanSource) => {
    if (!files.has(found.file)) {
      const file = await readPlan(found, found === source && options.generated === true, diagnostics);
      files.set(found.file, file ? bindFile({ file, catalog: options.catalog }) : []);
    }
    return files.get(found.file)?.[0];
  };
  const sources = new Map<string, PlanSource | undefined>();
  const findOther = async (name: string, call: BpmnElement, { file }: BoundProcess, siblings: Iterable<string>) => {
    const refuse = (code: string, problem: string) => file.error(code, `The ${describe(call)} ${problem}`, call);
    try {
      if (name !== '' && !sources.has(name)) sources.set(name, await options.findPlan?.(name));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refuse('unknown-plan', `cannot run "${name}". ${error.message}`);
      return undefined;
    }
    const found = sources.get(name);
    if (found && (files.size < MAX_FILES || files.has(found.file))) return load(found);
    if (found) refuse('too-many-plans', `would bring the plans of this run to more than ${MAX_FILES}. Merge some.`);
    else if (name === '') refuse('unknown-plan', 'names no plan. Set its called element.');
    else refuse('unknown-plan', `calls "${name}", which is no process and no plan.${suggestion(name, siblings)}`);
    return undefined;
  };

  await load(source);
  for (const processes of files.values()) {
    const index = processIndex(processes.map(({ element }) => element));
    const byElement = new Map<BpmnElement | undefined, BoundProcess>(processes.map((bound) => [bound.element, bound]));
    for (const process of processes) {
      for (const call of process.calls.keys()) {
        const binding = process.plan.tasks.get(idOf(call))?.binding;
        if (binding?.kind !== 'call') continue;
        const sibling = byElement.get(index.get(binding.plan));
        const callee = sibling ?? (await findOther(binding.plan, call, process, index.keys()));
        if (sibling) binding.plan = idOf(sibling.element);
        else if (callee) process.plan.called.set(binding.plan, callee.plan);
        process.calls.set(call, callee);
      }
    }
  }
  return [...files.values()];
}

function inReadingOrder(diagnostics: Diagnostic[]): Diagnostic[] {
  const files = [...new Set(diagnostics.map(({ file }) => file))];
  return diagnostics.sort((a, b) => files.indexOf(a.file) - files.indexOf(b.file) || (a.line ?? 0) - (b.line ?? 0));
}
