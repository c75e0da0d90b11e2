import { loadRun } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import { recordOf, takeCustody, underCustody } from '../runs/custody.js';
import { drive, type RunHandle } from '../runs/drive.js';
import type { Run } from '../runs/run.js';
import { loadRunState, Session } from '../runs/session.js';
import { windUp } from '../runs/wind-up.js';
import { isDue } from './due-runs.js';

/** Goes on with a run if it is still due. Unlike `resume`, it never revives one that has failed or was cancelled. */
export async function takeUp(platform: Platform, applicationId: string, id: string): Promise<RunHandle | undefined> {
  const custody = await takeCustody(platform, applicationId);
  return underCustody(custody, async () => {
    const { application, writer } = custody;
    const run = (await loadRun<Run>(platform.store, id))!;
    const isCurrent = !application.removed && (id === application.lastRun || run.number === application.runs);
    if (!isDue(run) || !isCurrent) {
      if (isDue(run)) await windUp(platform, custody, run);
      await writer.close();
      return undefined;
    }
    const session = await Session.open(platform, custody, await loadRunState(platform, custody, run));
    application.revision++;
    writer.saveApplication(recordOf(custody));
    return drive(session, {});
  });
}
