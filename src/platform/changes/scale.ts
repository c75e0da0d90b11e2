import { type Model, releaseOf } from '../../model/model.js';
import { Hosting } from '../../model/placement.js';
import { withoutExtras } from '../../model/target.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { NodeTemplate } from '../../tosca/topology.js';
import type { Platform } from '../platform.js';
import { type Change, changeOf } from './change.js';
import type { ChangeRequest, Intent } from './intent.js';
import { nodeNamed, refuseIfFrozen, targetFor } from './targets.js';

export interface ScaleRequest extends ChangeRequest {
  application: string;
  /** A node that cannot be scaled itself is scaled by the nearest of its hosts that can. */
  node: string;
  count: number;
}

/** Plans more or fewer instances of a node, with what it hosts. */
export function scale(platform: Platform, request: ScaleRequest): Promise<Change> {
  return changeOf(platform, request.application, request, (current) =>
    scaleIntent(platform, current, request.node, request.count),
  );
}

export async function scaleIntent(platform: Platform, current: Model, name: string, count: number): Promise<Intent> {
  refuseIfFrozen(current);
  const release = releaseOf(current);
  const named = nodeNamed(release.topology, name);
  const node =
    new Hosting(release.topology).stackOf(named).find(({ scaling }) => scaling && scaling.min !== scaling.max) ?? named;
  const problem = countProblem(node, count);
  if (problem) throw refusal('out-of-bounds', problem);
  const counts = { ...current.settings.counts, [node.name]: count };
  const settings = { ...withoutExtras(current.settings, name, node.name), counts };
  const target = await targetFor(platform, release, settings, current);
  return { kind: 'scale', title: `scale ${name} ${count}`, current, target, protects: () => true };
}

export function countProblem({ name, scaling }: NodeTemplate, count: number): string | undefined {
  const { min = 1, max } = scaling ?? { max: 1 };
  if (Number.isInteger(count) && count >= min && count <= (max ?? Number.POSITIVE_INFINITY)) return undefined;
  const bounds = max === min ? `exactly ${min}` : max === undefined ? `at least ${min}` : `${min} to ${max}`;
  return `"${name}" cannot have ${count} instances: the CSAR allows ${bounds}. Choose such a count, or widen its min and max instances.`;
}
