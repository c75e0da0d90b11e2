import { suggestion } from '../../tosca/diagnostics.js';
import { describe, extensions, labelOf, textOf } from '../elements.js';
import type { BpmnElement } from '../moddle.js';
import type { BoundTask, Mapping, TaskBinding } from '../plan.js';
import type { BindingContext } from './binding-context.js';
import { bindDataObjects, dataObjectsOf } from './data-objects.js';
import type { Mappings } from './mappings.js';
import { bindOperation, type NamedOperation } from './operations.js';
import { typed } from './parameters.js';
import { bindScript } from './scripts.js';

const OPERATION_TASKS = new Set(['bpmn:Task', 'bpmn:ServiceTask', 'bpmn:SendTask']);
const STRATEGIES = ['start-first', 'stop-first'];

export function needsBinding({ $type }: BpmnElement): boolean {
  return OPERATION_TASKS.has($type) || $type === 'bpmn:ScriptTask' || $type === 'bpmn:CallActivity';
}

/** The name of the process or plan that a call activity runs. Its label serves where a modeler has no field for it. */
export function calledName(call: BpmnElement): string {
  const [zeebe] = extensions(call, 'zeebe:calledElement');
  return textOf(zeebe, 'processId') ?? textOf(call, 'calledElement') ?? labelOf(call);
}

export function bindTask(
  element: BpmnElement,
  mappings: Mappings,
  context: BindingContext,
): { task: BoundTask; named?: NamedOperation } | undefined {
  const { read, written } = dataObjectsOf(element);
  const reads = bindDataObjects(read, context);
  const writes = bindDataObjects(written, context);
  let named: NamedOperation | undefined;
  let binding: TaskBinding | undefined;
  if (element.$type === 'bpmn:CallActivity') {
    binding = { kind: 'call', plan: calledName(element) };
  } else if (element.$type === 'bpmn:ScriptTask') {
    binding = bindScript(element, [...reads, ...writes], context);
  } else {
    named = bindOperation(element, context);
    binding = named && { kind: 'operation', ref: named.ref };
  }
  if (!binding) return undefined;

  const task = { binding, ...mappings, reads, writes };
  if (writes.length > 0 && binding.kind !== 'script' && !named?.template) {
    const problem =
      'cannot write to a data object: only operations and sh or Python scripts do. Use an output mapping.';
    context.file.error('unsupported-element', `The ${describe(element)} ${problem}`, element);
  }
  selectInstance(task, named);
  if (named) task.inputs = task.inputs.map((input) => checkedInput(input, named, element, context));
  return { task, named };
}

/** An input called `instance` selects one, unless the operation has an input of that name itself. */
function selectInstance(task: BoundTask, named: NamedOperation | undefined): void {
  const { binding } = task;
  const selector = task.inputs.findLast(({ name }) => name === 'instance');
  if (!selector || binding.kind === 'feel' || binding.kind === 'call') return;
  if (named && (!named.template || named.operation.inputs.some(({ name }) => name === 'instance'))) return;
  binding.instance = selector.from;
  task.inputs = task.inputs.filter(({ name }) => name !== 'instance');
}

/** Gives fixed text the type that the operation declares for it. */
function checkedInput(input: Mapping, named: NamedOperation, element: BpmnElement, context: BindingContext): Mapping {
  const { file, catalog } = context;
  const { name, from } = input;
  const { operation, template } = named;
  const subject = `The input "${name}" of the ${describe(element)}`;
  const declared = operation.inputs.find((candidate) => candidate.name === name);
  if (!declared) {
    const hint = suggestion(
      name,
      operation.inputs.map((candidate) => candidate.name),
    );
    const message = `${subject} is not one that "${operation.name}" declares.${hint}`;
    if (!template) file.error('unknown-input', message, element);
    else if (operation.inputs.length > 0) file.warning('unknown-input', message, element);
    return input;
  }
  if (!('value' in from) || typeof from.value !== 'string' || declared.type.base === 'any') return input;
  if (!template && name === 'node' && !catalog.node(from.value)) {
    file.error('unknown-node', `${subject} is wrong. ${catalog.unknownNode(from.value)}`, element);
  } else if (!template && name === 'strategy' && !STRATEGIES.includes(from.value)) {
    file.error('bad-value', `${subject} has to be ${STRATEGIES.join(' or ')}.`, element);
  }
  return { name, from: { value: typed(from.value, declared.type, subject, element, file) } };
}
