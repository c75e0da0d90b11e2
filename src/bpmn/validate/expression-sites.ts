import { attributesOf } from '../bind/data-objects.js';
import type { BoundProcess } from '../bind/processes.js';
import { isNode } from '../catalog.js';
import { idOf, triggerOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { BoundTask, PlanValue } from '../plan.js';
import { APPROVALS, type Phase } from './variables.js';

/** One FEEL expression in a process, with what it can see beside the variables. */
export interface ExpressionSite {
  expression: string;
  element: BpmnElement;
  phase: Phase;
  locals: string[];
  /**
   * Where further names may come from. An operation can give outputs that it does not declare, and nothing declares
   * what a script prints or an answer brings.
   */
  open?: 'operation' | 'anything';
}

const LOOP_COUNTS = ['numberOf', 'nrOf'].flatMap((prefix) =>
  ['Instances', 'CompletedInstances', 'ActiveInstances'].map((count) => prefix + count),
);

export function expressionSites(process: BoundProcess): ExpressionSite[] {
  const { plan } = process;
  const sites: ExpressionSite[] = [];
  const add = (from: PlanValue | string | undefined, site: Omit<ExpressionSite, 'expression'>) => {
    const expression = typeof from === 'object' ? ('feel' in from ? from.feel : undefined) : from;
    if (expression !== undefined) sites.push({ expression, ...site });
  };

  for (const element of process.scopes.flatMap(({ nodes, flows }) => [...nodes, ...flows])) {
    const id = idOf(element);
    const before = { element, phase: 'begin' as const, locals: [] };
    add(plan.conditions.get(id), before);
    add(plan.timers.get(id)?.value, before);

    const task = plan.tasks.get(id);
    const { inputs = [], outputs = [] } = task ?? plan.mappings.get(id) ?? {};
    for (const { from } of inputs) add(from, before);
    const binding = task?.binding;
    if (binding?.kind === 'operation' || binding?.kind === 'script') add(binding.instance, before);
    if (task && binding?.kind === 'feel') add(binding.expression, { ...before, locals: inputNames(task, process) });

    const loop = plan.loops.get(id);
    if (outputs.length === 0 && !loop) continue;
    const results = resultsOf(element, task, process);
    // Its own outputs are set by the end, but cannot be their own source.
    for (const { from } of outputs) add(from, { element, phase: element.flowElements ? 'end' : 'begin', ...results });
    const after = { element, phase: 'end' as const, locals: [] };
    if (loop?.kind === 'standard') add(loop.condition, after);
    if (loop?.kind !== 'multi-instance') continue;
    add(loop.collection ?? loop.cardinality, before);
    add(loop.completionCondition, { ...after, locals: LOOP_COUNTS });
    add(loop.output?.element, after);
  }
  for (const { from } of process.outputs) add(from, { element: process.element, phase: 'end', locals: [] });
  return sites;
}

/** The inputs that a task gets from its mappings and data objects. */
export function inputNames({ inputs, reads }: BoundTask, { catalog }: BoundProcess): string[] {
  const read = reads.flatMap(({ node, attribute }) => {
    const template = catalog.node(node);
    return attribute ?? (template ? attributesOf(template) : []);
  });
  return [...inputs.map(({ name }) => name), ...read];
}

/** What an element hands to its output mappings. */
function resultsOf(
  element: BpmnElement,
  task: BoundTask | undefined,
  process: BoundProcess,
): Pick<ExpressionSite, 'locals' | 'open'> {
  const named = process.operations.get(element);
  if (named) {
    const { operation, template } = named;
    const declared = operation.outputs.map(({ name }) => name);
    if (!template) return { locals: declared };
    return { locals: [...declared, ...(isNode(template) ? attributesOf(template) : [])], open: 'operation' };
  }
  if (task?.binding.kind === 'feel') return { locals: [task.binding.variable] };
  if (element.flowElements) {
    return { locals: process.plan.mappings.get(idOf(element))?.inputs.map(({ name }) => name) ?? [] };
  }
  const callee = process.calls.get(element);
  if (callee) return { locals: callee.outputs.map(({ name }) => name) };
  if (triggerOf(element) === 'error') return { locals: ['error'] };
  const answered = APPROVALS.has(element.$type) || ['message', 'signal'].includes(triggerOf(element));
  const isOpen = answered || element.$instanceOf('bpmn:Task') || element.$type === 'bpmn:CallActivity';
  return isOpen ? { locals: [], open: 'anything' } : { locals: [] };
}
