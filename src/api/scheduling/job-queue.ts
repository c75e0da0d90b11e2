import type { Logger } from 'pino';
import type { Platform } from '../../platform/platform.js';
import { attendTo, type JobRunner, jobRunnerOf, type TakenJob } from '../../platform/serving/run-jobs.js';
import { messageOf } from '../../tosca/diagnostics.js';
import { type Queue, sweepUntil, type Taker } from './queue.js';

/** The queue of a cluster: jobs in PostgreSQL, which go to whichever server asks first. */
export function jobQueue(platform: Platform, taker: Taker, log: Logger): Queue {
  let runner: JobRunner | undefined;
  let length = 0;
  let promised = 0;
  const hasPlace = (): boolean => taker.freePlaces > promised;
  const onError = (error: unknown): void => log.warn({ reason: messageOf(error) }, 'cannot look for due runs');

  async function handle(job: TakenJob): Promise<void> {
    const offer = !taker.wants(job.run) ? 'later' : job.needsPlace && !hasPlace() ? 'full' : 'take';
    const places = Number(offer === 'take' && job.needsPlace);
    promised += places;
    if (!(await attendTo(platform, job, offer).finally(() => (promised -= places)))) return;
    length = Math.max(0, length - places);
    taker.takeUp(job.run);
  }

  return {
    get length() {
      return length;
    },
    add: () => void length++,
    advance: () => runner?.nudge(),
    async watch(signal) {
      const jobs = (runner = await jobRunnerOf(platform, { hasPlace, handle, onError }));
      const tidy = (): Promise<void> => jobs.tidy().then((queued) => void (length = queued), onError);
      await Promise.all([jobs.run(signal), sweepUntil(signal, tidy)]);
    },
  };
}
