import { workFor } from '../../model/lifecycle.js';
import { type Model, nodeTemplate, releaseOf } from '../../model/model.js';
import { sweep } from '../../planning/sweep.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { type Change, changeOf } from './change.js';
import type { ChangeRequest, Intent } from './intent.js';
import { markLost, refuseIfFrozen, targetFor } from './targets.js';

export interface HealRequest extends ChangeRequest {
  application: string;
}

/** Plans a check of every running node. Its run records which have drifted. */
export function refresh(platform: Platform, request: HealRequest): Promise<Change> {
  return changeOf(platform, request.application, request, checkIntent);
}

export function checkIntent(current: Model): Intent {
  return {
    kind: 'check',
    title: 'check',
    current,
    target: current,
    steps: sweep(current, ['check'], 'hosts'),
    policy: 'go-on',
  };
}

/** Plans the smallest repair of the drift that is on record. */
export function heal(platform: Platform, request: HealRequest): Promise<Change> {
  return changeOf(platform, request.application, request, (current) => healIntent(platform, current));
}

export async function healIntent(platform: Platform, current: Model): Promise<Intent> {
  refuseIfFrozen(current);
  for (const node of current.nodes.values()) {
    if (node.drift !== 'unreachable' || node.location !== undefined || nodeTemplate(current, node).kind !== 'machine')
      continue;
    if (workFor(current, node, 'create')?.provisions) continue;
    throw refusal(
      'fixed-address',
      `"${node.name}" does not answer, and has an address of its own, so no other machine can take its place. ` +
        `Bring it back, update to another address, or migrate ${node.name} to a location.`,
    );
  }
  markLost(current, () => true);
  const target = await targetFor(platform, releaseOf(current), current.settings, current);
  return {
    kind: 'heal',
    title: 'heal',
    current,
    target,
    options: { repair: true, strategy: 'start-first' },
    protects: () => true,
  };
}
