import { hasWork } from '../../model/lifecycle.js';
import { copyModel, type Model, type NodeState } from '../../model/model.js';
import { sweep } from '../../planning/sweep.js';
import type { NodeRole } from '../../tosca/topology.js';
import type { Intent } from './intent.js';

/** The management plans that an application has because its nodes have the operations for them, by name. */
export function generatedPlans(current: Model): Map<string, () => Intent> {
  const has = (...roles: NodeRole[]): boolean =>
    [...current.nodes.values()].some((node) => hasWork(current, node, ...roles));
  const everywhere = (name: string, roles: NodeRole[], direction: 'up' | 'down') => (): Intent => ({
    kind: 'run',
    title: `run ${name}`,
    current,
    target: current,
    steps: sweep(current, roles, direction),
  });
  const towards = (kind: 'freeze' | 'defrost', state: NodeState) => (): Intent => {
    const target = copyModel(current);
    for (const node of target.nodes.values()) node.state = state;
    return { kind, title: `run ${kind}`, current, target, options: { saveState: true }, protects: () => true };
  };

  const plans = new Map<string, () => Intent>();
  if (has('backup', 'freeze')) plans.set('backup', everywhere('backup', ['backup', 'freeze'], 'down'));
  if (has('test')) plans.set('test', everywhere('test', ['test'], 'up'));
  if (has('backup', 'freeze') && has('restore', 'defrost')) {
    plans.set('freeze', towards('freeze', 'deleted')).set('defrost', towards('defrost', 'started'));
  }
  return plans;
}
