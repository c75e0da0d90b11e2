import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import type { Model } from '../../model/model.js';

export function noteDrift(model: Model, checks: InvocationRecord[]): void {
  for (const { instance, status, failure } of checks) {
    const node = model.nodes.get(instance);
    if (!node || status === 'done' || status === 'cancelled') continue;
    node.drift = failure?.code === 'unreachable' ? 'unreachable' : 'unhealthy';
    delete node.failure;
  }
}
