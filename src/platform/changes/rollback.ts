import { exists, type Model } from '../../model/model.js';
import { restoreModel } from '../../store/applications.js';
import { loadRunSpec } from '../../store/runs.js';
import { refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { lastRuns } from '../runs/last-run.js';
import type { RunSpec } from '../runs/run.js';
import { type Change, changeOf } from './change.js';
import type { ChangeRequest } from './intent.js';

export interface RollbackRequest extends ChangeRequest {
  application: string;
}

/** Plans the way back to the model before the last run. */
export function rollback(platform: Platform, request: RollbackRequest): Promise<Change> {
  return changeOf(platform, request.application, request, async (current, application) => {
    const { last, change, unfinished } = await lastRuns(platform, application);
    const run = unfinished ?? (last.kind === 'invoke' ? change : last);
    const part = (await loadRunSpec<RunSpec>(platform.store, run.id)).parts['']!;
    // Giving the command again after a rollback has failed still means the same way back.
    const again = run.kind === 'rollback' && run.status !== 'done';
    const target = await restoreModel(
      platform.store,
      application.id,
      (again && part.target) || part.before,
      current.releases,
    );
    if (run.status === 'done' && [...target.nodes.values()].some(({ state }) => state.endsWith('ing'))) {
      const message = `Before "${run.title}" the application was half built, which is no state to go back to. Use update or undeploy.`;
      throw refusal('nothing-to-roll-back', message);
    }
    // What an unfinished run made holds no data but what was handed to it. A rollback that began was checked then.
    const protects = (id: string): boolean =>
      !again && (run.status === 'done' || exists(target.nodes.get(id)) || holdsHandedData(current, id));
    return {
      kind: 'rollback',
      title: again ? run.title : `roll back ${run.title}`,
      current,
      target,
      options: { strategy: part.options.strategy },
      policy: target.nodes.size === 0 ? 'go-on' : 'halt',
      protects,
    };
  });
}

/** It has taken over the data of an instance that was there before. */
function holdsHandedData(current: Model, id: string): boolean {
  const node = current.nodes.get(id);
  return node?.savedState !== undefined && node.outdated === false;
}
