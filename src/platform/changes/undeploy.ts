import { emptyModel, releaseOf } from '../../model/model.js';
import type { FullRelease } from '../../store/releases.js';
import { shippedPlan } from '../plans.js';
import type { Platform } from '../platform.js';
import { type Change, changeOf } from './change.js';
import type { ChangeRequest } from './intent.js';

export interface UndeployRequest extends ChangeRequest {
  application: string;
  /** Forgets what cannot be removed, and gives its hosts back all the same. */
  force?: boolean;
}

/** Plans the removal of an application. It goes on past failures, and keeps on record what it cannot remove. */
export function undeploy(platform: Platform, request: UndeployRequest): Promise<Change> {
  return changeOf(platform, request.application, request, async (current, _application, diagnostics) => {
    const release = releaseOf(current) as FullRelease;
    // A shipped plan is drawn for the whole application, not for what a failure left of it.
    const isWhole = [...current.nodes.values()].every(({ state }) => state === 'started');
    const usesShipped = isWhole && !request.force && request.plan === undefined;
    const source = usesShipped ? await shippedPlan(release, 'termination', diagnostics) : undefined;
    // A drawn plan has its own error handling, and its order may be what protects data.
    const isDrawn = source !== undefined || request.plan !== undefined;
    const policy = request.force ? 'force' : isDrawn ? 'halt' : 'go-on';
    return {
      kind: 'undeploy',
      title: 'undeploy',
      current,
      target: emptyModel(release, current.settings),
      policy,
      source,
    };
  });
}
