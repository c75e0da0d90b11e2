import type { Parameter } from '../../tosca/topology.js';
import { describe, idOf, labelOf, listOf, triggerOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { BoundPlan, Mapping } from '../plan.js';
import type { PlanFile } from '../read.js';
import { type Scope, scopesOf } from '../scope.js';
import type { BindingContext } from './binding-context.js';
import { bindLoop, expressionOf } from './loops.js';
import { readDirection, readMappings } from './mappings.js';
import type { NamedOperation } from './operations.js';
import { readParameters } from './parameters.js';
import { bindTask, calledName, needsBinding } from './tasks.js';
import { bindTimer } from './timers.js';

/** A process that runs, with what the validator needs to know about it. */
export interface BoundProcess extends BindingContext {
  element: BpmnElement;
  plan: BoundPlan;
  scopes: Scope[];
  inputs: Parameter[];
  outputs: Mapping[];
  operations: Map<BpmnElement, NamedOperation>;
  /** Its call activities, each with the process that it runs once that is found. */
  calls: Map<BpmnElement, BoundProcess | undefined>;
}

/** Binds the processes of a file that run. The one to start comes first; there is none if the file is empty. */
export function bindFile(context: BindingContext): BoundProcess[] {
  const { file } = context;
  const running = runningProcesses(file);
  const plan: BoundPlan = {
    source: file.source,
    moddleContext: file.context,
    processId: '',
    inputs: [],
    outputs: [],
    tasks: new Map(),
    conditions: new Map(),
    loops: new Map(),
    timers: new Map(),
    mappings: new Map(),
    processes: new Map(),
    nodesRead: new Map(),
    called: new Map(),
  };
  const processes = [...running].map(([element, scopes]) => bindProcess(element, scopes, plan, context));
  const [main] = processes;
  if (main) Object.assign(plan, { processId: main.element.id, inputs: main.inputs, outputs: main.outputs });
  return processes;
}

/** By id, else by name. */
export function processIndex(processes: BpmnElement[]): Map<string, BpmnElement> {
  return new Map([
    ...processes.filter(labelOf).map((process) => [labelOf(process), process] as const),
    ...processes.map((process) => [idOf(process), process] as const),
  ]);
}

function runningProcesses(file: PlanFile): Map<BpmnElement, Scope[]> {
  const { rootElement } = file.context;
  const drawn = new Map(
    listOf(rootElement, 'rootElements')
      .filter(({ $type }) => $type === 'bpmn:Process')
      .map((process) => [process, scopesOf(process)] as const)
      .filter(([, [outermost]]) => outermost?.nodes.length),
  );
  const all = [...drawn.keys()];
  if (all.length === 0) file.error('empty-plan', 'The file has no process with anything in it. Draw one.', rootElement);
  if (all.length < 2) return drawn;

  const index = processIndex(all);
  const calleesOf = (process: BpmnElement) =>
    (drawn.get(process) ?? [])
      .flatMap(({ nodes }) => nodes.filter(({ $type }) => $type === 'bpmn:CallActivity'))
      .flatMap((call) => index.get(calledName(call)) ?? [])
      .filter((callee) => callee !== process);
  const called = new Set(all.flatMap(calleesOf));
  const uncalled = all.filter((process) => !called.has(process));
  const candidates = uncalled.length > 0 ? uncalled : all.slice(0, 1);
  const executable = candidates.filter(({ isExecutable }) => isExecutable === true);
  const running = new Set(executable.length > 0 ? executable : candidates);
  for (const rival of [...running].slice(1)) {
    const problem = 'is a second process that nothing calls. Mark only the one to run as executable, or call this one.';
    file.error('several-processes', `The ${describe(rival)} ${problem}`, rival);
  }
  for (const process of running) for (const callee of calleesOf(process)) running.add(callee);
  for (const idle of all.filter((process) => !running.has(process))) {
    file.warning('idle-process', `The ${describe(idle)} will not run: it is neither started nor called.`, idle);
  }
  return new Map([...running].map((process) => [process, drawn.get(process) ?? []]));
}

function bindProcess(element: BpmnElement, scopes: Scope[], plan: BoundPlan, context: BindingContext): BoundProcess {
  const inputs = readParameters(element, context.file);
  const outputs = readDirection(element, 'out', context.file);
  plan.processes.set(idOf(element), { inputs, outputs });
  const process = { ...context, element, plan, scopes, inputs, outputs, operations: new Map(), calls: new Map() };
  for (const { nodes, flows } of scopes) {
    for (const node of nodes) bindNode(node, process);
    for (const flow of flows) {
      const condition = expressionOf(flow, 'conditionExpression');
      if (condition !== undefined && flow.sourceRef.default !== flow) plan.conditions.set(idOf(flow), condition);
    }
  }
  return process;
}

function bindNode(node: BpmnElement, process: BoundProcess): void {
  const { plan, file } = process;
  const id = idOf(node);
  const mappings = readMappings(node, file);
  const bound = needsBinding(node) ? bindTask(node, mappings, process) : undefined;
  if (bound) plan.tasks.set(id, bound.task);
  else if (mappings.inputs.length + mappings.outputs.length > 0) plan.mappings.set(id, mappings);
  if (bound?.named) process.operations.set(node, bound.named);
  if (bound?.task.binding.kind === 'call') process.calls.set(node, undefined);

  const loop = bindLoop(node, process);
  if (loop) plan.loops.set(id, loop);
  const timer = triggerOf(node) === 'timer' ? bindTimer(node, file) : undefined;
  if (timer) plan.timers.set(id, timer);
}
