import { bottomOf, type Model, nodeTemplate, releaseOf } from '../../model/model.js';
import { sweep } from '../../planning/sweep.js';
import type { Platform } from '../platform.js';
import { type Change, changeOf } from './change.js';
import type { ChangeRequest, Intent } from './intent.js';
import { targetFor } from './targets.js';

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
  for (const node of current.nodes.values()) {
    const bottom = bottomOf(current, node);
    if (bottom.drift === 'unreachable' && nodeTemplate(current, bottom).kind === 'machine') node.lost = true;
  }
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
