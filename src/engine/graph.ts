import { fold } from '../bpmn/catalog.js';
import { childOf, idOf, labelOf, textOf, triggerName, triggerOf } from '../bpmn/elements.js';
import type { BpmnElement, ModdleContext } from '../bpmn/moddle.js';
import type { BoundPlan } from '../bpmn/plan.js';
import { isLink, scopesOf } from '../bpmn/scope.js';
import { cached } from '../tosca/collections.js';

/** What an event, or a receive task, catches or throws. */
interface Trigger {
  /** `timer`, `message`, `signal`, `error`, `link`, `compensate`, `cancel` or `terminate`. */
  kind: string;
  name: string;
  /** An error's code. */
  code?: string;
  /** The id of the one activity to compensate. */
  activity?: string;
}

export interface FlowNode {
  id: string;
  /** Without its prefix, such as `ServiceTask`. */
  type: string;
  label?: string;
  /** Its place among the flow nodes of its file. Keys are made of it, so stored runs depend on the order. */
  ordinal: number;
  incoming: Flow[];
  outgoing: Flow[];
  boundaries: FlowNode[];
  trigger?: Trigger;
  /** For a boundary event, or the start of an event sub-process. */
  interrupts: boolean;
  /** The content of a sub-process. */
  body?: Container;
  /** The activity that compensates this one. */
  handler?: FlowNode;
  /** Where a throwing link event leads. */
  link?: FlowNode;
}

export interface Flow {
  id: string;
  source: FlowNode;
  target: FlowNode;
  isDefault: boolean;
}

export interface EventSubProcess {
  node: FlowNode;
  body: Container;
  start: FlowNode;
}

/** The content of a process or a sub-process. */
export interface Container {
  /** The start event or, without one, the nodes that no flow leads to. */
  starts: FlowNode[];
  eventSubProcesses: EventSubProcess[];
}

export interface Graph {
  processes: Map<string, Container | undefined>;
  /** The messages and signals that the file itself throws, by their folded names. */
  thrown: Set<string>;
}

const graphs = new WeakMap<BoundPlan, Graph>();

/** The plan must have passed `preparePlan`. */
export function graphOf(plan: BoundPlan): Graph {
  return cached(graphs, plan, () => buildGraph((plan.moddleContext as ModdleContext).rootElement));
}

export function throwsEvent({ type }: FlowNode): boolean {
  return type === 'EndEvent' || type === 'IntermediateThrowEvent';
}

/** How a message names an element. */
export function describe({ id, label }: Pick<FlowNode, 'id' | 'label'>): string {
  return label ? `"${label}" (${id})` : `"${id}"`;
}

function buildGraph(definitions: BpmnElement): Graph {
  const roots = definitions.rootElements ?? [];
  const processes = roots.filter(({ $type }) => $type === 'bpmn:Process');
  const scopes = processes.flatMap(scopesOf);
  const nodes = new Map<BpmnElement | undefined, FlowNode>();
  for (const element of scopes.flatMap((scope) => scope.nodes)) nodes.set(element, newNode(element, nodes.size));
  const nodeOf = (element: BpmnElement) => nodes.get(element) as FlowNode;

  const containers = new Map<BpmnElement, Container>();
  for (const scope of scopes.toReversed()) {
    for (const element of scope.flows) {
      const [source, target] = [nodeOf(element.sourceRef), nodeOf(element.targetRef)];
      const flow = { id: idOf(element), source, target, isDefault: element.sourceRef.default === element };
      source.outgoing.push(flow);
      target.incoming.push(flow);
    }
    const eventSubProcesses: EventSubProcess[] = [];
    for (const element of scope.nodes) {
      const node = nodeOf(element);
      const body = (node.body = containers.get(element));
      const start = body?.starts[0];
      if (element.triggeredByEvent && body && start) eventSubProcesses.push({ node, body, start });
      if (isLink(element, 'bpmn:IntermediateThrowEvent')) node.link = nodes.get(scope.next(element)[0]);
      nodes.get(element.attachedToRef)?.boundaries.push(node);
    }
    containers.set(scope.element, { starts: scope.starts.map(nodeOf), eventSubProcesses });
  }

  // A modeler may file an association under the collaboration.
  for (const { sourceRef, targetRef } of [...roots, ...containers.keys()].flatMap(({ artifacts = [] }) => artifacts)) {
    const activity = nodes.get(sourceRef)?.trigger?.kind === 'compensate' && nodes.get(sourceRef?.attachedToRef);
    if (activity && targetRef?.isForCompensation) activity.handler = nodes.get(targetRef);
  }
  return {
    processes: new Map(processes.map((process) => [idOf(process), containers.get(process)])),
    thrown: new Set([...nodes.values()].filter(throwsEvent).map(({ trigger }) => fold(trigger?.name ?? ''))),
  };
}

function newNode(element: BpmnElement, ordinal: number): FlowNode {
  return {
    id: idOf(element),
    type: element.$type.slice('bpmn:'.length),
    label: labelOf(element) || undefined,
    ordinal,
    incoming: [],
    outgoing: [],
    boundaries: [],
    trigger: readTrigger(element),
    interrupts: element.cancelActivity !== false && element.isInterrupting !== false,
  };
}

function readTrigger(element: BpmnElement): Trigger | undefined {
  const kind = element.$type === 'bpmn:ReceiveTask' ? 'message' : triggerOf(element);
  if (kind === 'none') return undefined;
  const definition = element.eventDefinitions?.[0];
  const error = childOf(definition, 'errorRef');
  return {
    kind,
    name: textOf(error, 'name') ?? (triggerName(element) || idOf(element)),
    code: textOf(error, 'errorCode'),
    activity: childOf(definition, 'activityRef')?.id,
  };
}
