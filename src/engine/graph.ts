import type { BpmnElement, ModdleContext } from '../bpmn/moddle.js';
import type { BoundPlan } from '../bpmn/plan.js';

/** What an event, or a receive task, catches or throws. */
export interface Trigger {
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
  /** Its place among the flow nodes of its file. */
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
  start: FlowNode;
}

/** The content of a process or a sub-process. */
export interface Container {
  /** The start events or, without any, the nodes that no flow leads to. */
  starts: FlowNode[];
  eventSubProcesses: EventSubProcess[];
}

export interface Graph {
  processes: Map<string, Container>;
  /** The messages and signals that the file itself throws. */
  thrown: Set<string>;
}

const graphs = new WeakMap<BoundPlan, Graph>();

/** Indexes a plan by its flows' ends: `incoming` and `outgoing` children are optional in BPMN. */
export function graphOf(plan: BoundPlan): Graph {
  let graph = graphs.get(plan);
  if (!graph) graphs.set(plan, (graph = buildGraph((plan.moddleContext as ModdleContext).rootElement)));
  return graph;
}

export function throwsEvent({ type }: FlowNode): boolean {
  return type === 'EndEvent' || type === 'IntermediateThrowEvent';
}

/** How a message names an element. */
export function describe({ id, label }: Pick<FlowNode, 'id' | 'label'>): string {
  return label ? `"${label}" (${id})` : `"${id}"`;
}

function buildGraph(definitions: BpmnElement): Graph {
  const nodes = new Map<BpmnElement | undefined, FlowNode>();
  const associations: BpmnElement[] = [];
  const graph: Graph = { processes: new Map(), thrown: new Set() };

  function readContainer(parent: BpmnElement): Container {
    const elements = (parent.flowElements ?? []).filter((element) => element.$instanceOf('bpmn:FlowNode'));
    const members = elements.map((element) => {
      const node = newNode(element, nodes.size);
      nodes.set(element, node);
      if (element.$instanceOf('bpmn:SubProcess')) node.body = readContainer(element);
      if (node.trigger && throwsEvent(node)) graph.thrown.add(node.trigger.name);
      return { element, node };
    });
    for (const element of parent.flowElements ?? []) {
      const [source, target] = [nodes.get(element.sourceRef), nodes.get(element.targetRef)];
      if (!source || !target) continue;
      const flow = { id: element.id ?? '', source, target, isDefault: element.sourceRef?.default === element };
      source.outgoing.push(flow);
      target.incoming.push(flow);
    }
    for (const artifact of parent.artifacts ?? []) associations.push(artifact);
    connectLinks(members.map(({ node }) => node));

    const eventSubProcesses: EventSubProcess[] = [];
    const sources: FlowNode[] = [];
    for (const { element, node } of members) {
      if (element.attachedToRef) nodes.get(element.attachedToRef)?.boundaries.push(node);
      else if (element.triggeredByEvent)
        eventSubProcesses.push(...(node.body?.starts ?? []).map((start) => ({ node, start })));
      else if (node.incoming.length === 0 && !element.isForCompensation && node.trigger?.kind !== 'link')
        sources.push(node);
    }
    const startEvents = sources.filter(({ type }) => type === 'StartEvent');
    return { starts: startEvents.length > 0 ? startEvents : sources, eventSubProcesses };
  }

  for (const root of definitions.rootElements ?? []) {
    if (root.$type === 'bpmn:Process') graph.processes.set(root.id ?? '', readContainer(root));
    // A modeler files the associations of a pool under the collaboration.
    else for (const artifact of root.artifacts ?? []) associations.push(artifact);
  }
  for (const { sourceRef, targetRef } of associations) {
    const [activity, handler] = [nodes.get(sourceRef?.attachedToRef), nodes.get(targetRef)];
    if (activity && handler && nodes.get(sourceRef)?.trigger?.kind === 'compensate') activity.handler = handler;
  }
  return graph;
}

function newNode(element: BpmnElement, ordinal: number): FlowNode {
  const id = element.id ?? '';
  const label = element.name?.replace(/\s+/g, ' ').trim() || undefined;
  return {
    id,
    type: element.$type.slice('bpmn:'.length),
    label,
    ordinal,
    incoming: [],
    outgoing: [],
    boundaries: [],
    trigger: triggerOf(element, label ?? id),
    interrupts: element.cancelActivity !== false && element.isInterrupting !== false,
  };
}

function triggerOf(element: BpmnElement, label: string): Trigger | undefined {
  const receives = element.$type === 'bpmn:ReceiveTask';
  const definition = receives ? element : element.eventDefinitions?.[0];
  if (!definition) return undefined;
  const referred = (definition.messageRef ?? definition.signalRef ?? definition.errorRef) as BpmnElement | undefined;
  return {
    kind: receives ? 'message' : definition.$type.slice('bpmn:'.length, -'EventDefinition'.length).toLowerCase(),
    name: referred?.name || (!receives && definition.name) || label,
    code: (referred?.errorCode as string | undefined) || undefined,
    activity: (definition.activityRef as BpmnElement | undefined)?.id,
  };
}

function connectLinks(nodes: FlowNode[]): void {
  const links = nodes.filter(({ trigger }) => trigger?.kind === 'link');
  const targets = new Map(links.filter((node) => !throwsEvent(node)).map((node) => [node.trigger?.name, node]));
  for (const node of links.filter(throwsEvent)) node.link = targets.get(node.trigger?.name);
}
