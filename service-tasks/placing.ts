import { sideOf } from '../src/model/lifecycle.js';
import {
  bottomOf,
  type Instance,
  isNode,
  type Model,
  type NodeInstance,
  nodeTemplate,
  required,
} from '../src/model/model.js';
import type { Operation } from '../src/tosca/topology.js';
import type { Choice } from './choose-implementation.js';
import type { Course } from './course.js';
import type { RunContext } from './run-context.js';

/** The node on whose host an operation runs. */
export function actorOf(model: Model, instance: Instance, operation: Operation): NodeInstance {
  return isNode(instance) ? instance : required(model.nodes, instance[sideOf(operation)]);
}

/** The machine under a node, if it stands on one. */
export function machineOf(model: Model, node: NodeInstance): NodeInstance | undefined {
  const stack = [node];
  for (const one of stack) {
    if (nodeTemplate(model, one).kind === 'machine') return one;
    if (one.host !== undefined) stack.push(required(model.nodes, one.host));
  }
  return undefined;
}

/** Operations with the same key never overlap. */
export function hostKeyOf(model: Model, node: NodeInstance): string {
  return (machineOf(model, node) ?? bottomOf(model, node)).id;
}

/** Whether the node's location does this operation's work, in place of the node's own implementation. */
export function isServedByLocation(instance: Instance, operation: Operation): boolean {
  if (!isNode(instance) || instance.location === undefined) return false;
  return operation.provisions === true || (instance.onPlatform === true && operation.role !== undefined);
}

export interface Placing {
  /** The machine whose host the plugin is given. Absent if that is the orchestrator, or if it needs none. */
  machine?: NodeInstance;
  /** The CSAR's code runs on the orchestrator's own machine. */
  local: boolean;
}

export function placingOf(model: Model, actor: NodeInstance, { plugin, implementation }: Choice): Placing {
  const machine = implementation.runsOn === 'orchestrator' ? undefined : machineOf(model, actor);
  if (plugin.runsOn === 'service') return { local: false };
  return { machine, local: plugin.runsOn === 'orchestrator' || !machine };
}

/** The user's word: `--allow-local`, or a location on this machine for that node. */
export async function allowsLocal(
  context: Pick<RunContext, 'location'>,
  { target }: Course,
  { location }: NodeInstance,
): Promise<boolean> {
  if (target.settings.allowLocal) return true;
  return location !== undefined && (await context.location(location)).local === true;
}
