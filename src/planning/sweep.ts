import { type Model, type NodeInstance, relationshipTemplate, required } from '../model/model.js';
import type { NodeRole } from '../tosca/topology.js';
import { type PlannedGraph, Steps } from './steps.js';

/**
 * One operation on every running node that has it: the first of `roles` that it implements.
 * `up` takes a node after what it depends on, `down` before; `hosts` after its hosts alone.
 */
export function sweep(model: Model, roles: NodeRole[], direction: 'up' | 'down' | 'hosts'): PlannedGraph {
  const steps = new Steps(model, model);
  for (const node of model.nodes.values()) {
    const role = node.state === 'started' ? roles.find((candidate) => steps.operation(node, candidate)) : undefined;
    steps.chain(steps.milestone(node, 'begin'), role && steps.step(node, role), steps.milestone(node, 'end'));
  }
  for (const link of model.relationships.values()) {
    const { kind } = relationshipTemplate(model, link);
    if (kind !== 'hosting' && (kind !== 'dependency' || direction === 'hosts')) continue;
    const ends = [link.target, link.source].map((id) => required(model.nodes, id)) as [NodeInstance, NodeInstance];
    const [first, second] = direction === 'down' ? [ends[1], ends[0]] : ends;
    steps.chain(steps.milestone(first, 'end'), steps.milestone(second, 'begin'));
  }
  return steps.graph(roles[0] ?? 'sweep');
}
