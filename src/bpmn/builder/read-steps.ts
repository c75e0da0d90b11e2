import { append } from '../../tosca/collections.js';
import { Diagnostics, messageOf, refusal } from '../../tosca/diagnostics.js';
import { own } from '../../tosca/value.js';
import { type BpmnElement, createModdle, type ModdleContext } from '../moddle.js';
import { parseRef } from '../operation-ref.js';
import { basisAttribute, type WriteOptions } from '../write/write-plan.js';
import { type StepData, StepOrder } from './step-order.js';

export interface EditablePlan extends WriteOptions {
  name: string;
  order: StepOrder;
}

/** All that a generated plan holds, beside ids and names. Anything else would be lost in writing it again. */
const kept: Record<string, string[]> = {
  'bpmn:Process': ['isExecutable', 'flowElements', basisAttribute],
  'bpmn:StartEvent': [],
  'bpmn:EndEvent': [],
  'bpmn:ParallelGateway': ['gatewayDirection'],
  'bpmn:SequenceFlow': [],
  'bpmn:ServiceTask': ['implementation'],
};

/** The steps of a generated plan, and their order. */
export async function readSteps(xml: string): Promise<EditablePlan> {
  const { rootElement, warnings } = await parse(xml);
  const problems = new Diagnostics();
  const refuse = (problem: string, element?: string): void => {
    const message = `${problem}. Only generated plans can be edited from code; change this one in a modeler.`;
    problems.add({ severity: 'error', code: 'not-editable', message, element });
  };
  const roots = rootElement.rootElements ?? [];
  const [process] = roots;
  const elements = process?.flowElements ?? [];
  for (const { message } of warnings) refuse(message);
  if (roots.filter(({ $type }) => $type === 'bpmn:Process').length !== 1) refuse('The file needs exactly one process');
  for (const element of [...roots, ...elements]) {
    const surplus = surplusOf(element);
    if (surplus) refuse(`"${element.id}" ${surplus}`, element.id);
  }
  problems.throwIfErrors();

  const sources = new Map<BpmnElement | undefined, (BpmnElement | undefined)[]>();
  for (const { sourceRef, targetRef } of elements) if (targetRef) append(sources, targetRef, sourceRef);
  const heights = heightsOf(rootElement);
  const order = new StepOrder();
  const steps = new Map<BpmnElement | undefined, StepData>();
  for (const element of elements.filter(({ $type }) => $type === 'bpmn:ServiceTask')) {
    const { id = '', name = id, implementation = '' } = element;
    const ref = parseRef(implementation);
    if (!ref) refuse(`"${id}" names no operation in its implementation attribute`, id);
    else steps.set(element, { id, label: name, ref, row: String(heights.get(element) ?? ref.target) });
    if (sources.get(element)?.length !== 1) refuse(`"${id}" needs exactly one incoming flow`, id);
  }
  for (const step of steps.values()) order.add(step);
  for (const [element, step] of steps) {
    const upstream = new Set(sources.get(element));
    for (const source of upstream) {
      const first = steps.get(source);
      if (first) order.link(first, step);
      else for (const further of sources.get(source) ?? []) upstream.add(further);
    }
  }
  if (order.sorted().length < steps.size) refuse('The plan has a loop');
  problems.throwIfErrors();

  const rows = [...new Set(heights.values())].sort((a, b) => a - b).map(String);
  return { name: process?.name ?? 'plan', basis: process?.$attrs?.[basisAttribute], rows, order };
}

async function parse(xml: string): Promise<ModdleContext> {
  try {
    return await createModdle().fromXML(xml);
  } catch (cause) {
    throw refusal('not-bpmn', `This is not BPMN (${messageOf(cause)}). Pass the text of a plan.`, undefined, { cause });
  }
}

function surplusOf(element: BpmnElement): string | undefined {
  const allowed = own(kept, element.$type);
  if (!allowed) return `is a ${element.$type}`;
  const names = Object.keys({ ...element, ...element.$attrs, ...(element.default && { default: true }) });
  const surplus = names.filter((name) => !['$type', 'id', 'name', ...allowed].includes(name));
  return surplus.length > 0 ? `has ${surplus.join(' and ')}` : undefined;
}

/** A plan does not name hosts, so the diagram's lines stand in for them. */
function heightsOf(definitions: BpmnElement): Map<BpmnElement, number> {
  type Shape = { bpmnElement?: BpmnElement; bounds?: { y: number } };
  const [diagram] = (definitions.diagrams ?? []) as { plane?: { planeElement?: Shape[] } }[];
  const shapes = diagram?.plane?.planeElement ?? [];
  return new Map(shapes.flatMap(({ bpmnElement, bounds }) => (bpmnElement && bounds ? [[bpmnElement, bounds.y]] : [])));
}
