import type { Step } from '../../planning/step-graph.js';
import type { ModdleContext } from '../moddle.js';
import { formatRef } from '../operation-ref.js';
import type { BoundPlan } from '../plan.js';
import { writeDocument } from './document.js';
import { connect, type Flow, type FlowNode, Ids } from './flow.js';
import type { XmlElement } from './xml.js';

export const basisAttribute = 'topoplan:basis';

export interface WriteOptions {
  /** Any text that tells what the plan was made for. `basisOf` reads it back. */
  basis?: string;
  /** The order of the diagram's rows. By default, that of their first steps. */
  rows?: string[];
  /** The plan's own inputs and outputs. */
  parameters?: XmlElement[];
}

/** A step graph, in which a step may also call another plan. */
export interface PlanGraph {
  name: string;
  steps: (Step | (Omit<Step, 'ref'> & { calls: string }))[];
}

/** The BPMN for a step graph, with its diagram: the same bytes for the same graph. */
export async function writePlan(graph: PlanGraph, { basis, rows, parameters }: WriteOptions = {}): Promise<string> {
  const ids = new Ids();
  const flow = { ...flowOf(graph, ids), rows };
  return writeDocument({ name: graph.name, flow, children: parameters, attributes: { [basisAttribute]: basis } }, ids);
}

export function basisOf({ moddleContext, processId }: BoundPlan): string | undefined {
  return (moddleContext as ModdleContext).elementsById[processId]?.$attrs?.[basisAttribute];
}

/** Forks are implicit, as several flows out of one node. Steps with the same predecessors share a join. */
function flowOf({ steps }: PlanGraph, ids: Ids): Flow {
  const start: FlowNode = { id: ids.from('start'), tag: 'startEvent', row: steps[0]?.row };
  const end: FlowNode = { id: ids.from('end'), tag: 'endEvent', row: steps.at(-1)?.row };
  const flow: Flow = { nodes: [start], links: [] };
  const tasks = new Map<string, FlowNode>();
  const joins = new Map<string, FlowNode>();
  const last = new Set([start]);

  function joinOf(predecessors: FlowNode[], { id, row }: FlowNode): FlowNode {
    const key = predecessors
      .map((task) => task.id)
      .sort()
      .join(' ');
    let join = joins.get(key);
    if (!join) {
      join = { id: ids.from(`before ${id}`), tag: 'parallelGateway', row };
      joins.set(key, join);
      flow.nodes.push(join);
      for (const task of predecessors) connect(flow, ids, task, join);
    }
    return join;
  }

  for (const step of steps) {
    const { id, label, row, after } = step;
    const element =
      'ref' in step
        ? { tag: 'serviceTask', attributes: { implementation: formatRef(step.ref) } }
        : { tag: 'callActivity', attributes: { calledElement: step.calls } };
    const task: FlowNode = { id: ids.from(label), name: label, row, ...element };
    const predecessors = after.length === 0 ? [start] : after.map((before) => tasks.get(before)!);
    connect(flow, ids, predecessors.length > 1 ? joinOf(predecessors, task) : predecessors[0]!, task);
    flow.nodes.push(task);
    tasks.set(id, task);
    for (const predecessor of predecessors) last.delete(predecessor);
    last.add(task);
  }
  flow.nodes.push(end);
  for (const task of last) connect(flow, ids, task, end);
  return flow;
}
