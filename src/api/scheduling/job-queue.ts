import type { Logger } from 'pino';
import type { Platform } from '../../platform/platform.js';
import { attendTo, type JobRunner, jobRunnerOf, type TakenJob } from '../../platform/serving/run-jobs.js';
import { CLAIM_MS } from '../../store/claims.js';
import { messageOf } from '../../tosca/diagnostics.js';
import { type Queue, sweepUntil, type Taker } from './queue.js';

/** Claims run out during an outage although their owners live. They get this long to renew them afterwards. */
const GRACE_MS = 3000;

/** The queue of a cluster: jobs in PostgreSQL, which go to whichever server asks first. */
export function jobQueue(platform: Platform, taker: Taker, log: Logger): Queue {
  let runner: JobRunner | undefined;
  let length = 0;
  let promised = 0;
  let heardAt = performance.now();
  let graceUntil = 0;
  const isCutOff = (): boolean => performance.now() - heardAt > CLAIM_MS / 2;
  const mayTakeOver = (): boolean => !isCutOff() && performance.now() >= graceUntil;
  const hasPlace = (): boolean => taker.freePlaces > promised;
  const onError = (error: unknown): void => log.warn({ reason: messageOf(error) }, 'cannot look for due runs');

  async function handle(job: TakenJob): Promise<void> {
    const isWanted = taker.wants(job.run) && (job.needsPlace || mayTakeOver());
    const offer = !isWanted ? 'later' : job.needsPlace && !hasPlace() ? 'full' : 'take';
    const places = Number(offer === 'take' && job.needsPlace);
    promised += places;
    if (!(await attendTo(platform, job, offer).finally(() => (promised -= places)))) return;
    length = Math.max(0, length - places);
    taker.takeUp(job.run);
  }

  async function tidy(jobs: JobRunner): Promise<void> {
    length = await jobs.tidy();
    if (isCutOff()) graceUntil = performance.now() + GRACE_MS;
    heardAt = performance.now();
  }

  return {
    get length() {
      return length;
    },
    add() {
      length++;
    },
    advance: () => runner?.nudge(),
    async watch(signal) {
      const jobs = (runner = await jobRunnerOf(platform, { hasPlace, handle, onError }));
      await Promise.all([jobs.run(signal), sweepUntil(signal, () => tidy(jobs).catch(onError))]);
    },
  };
}
