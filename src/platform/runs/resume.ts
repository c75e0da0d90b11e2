import { failureOf } from '../../../service-tasks/invoke-operation.js';
import { type InvocationRecord, latestAttempts } from '../../../service-tasks/run-context.js';
import type { Answer } from '../../engine/contract.js';
import { copyModel, required } from '../../model/model.js';
import { getApplication } from '../../store/applications.js';
import { refusal, suggestion } from '../../tosca/diagnostics.js';
import { draft } from '../changes/draft.js';
import type { Platform } from '../platform.js';
import { type Correction, correct, isCorrection } from './correct.js';
import { type Custody, recordOf, takeCustody, underCustody } from './custody.js';
import { drive, type RunHandle, type RunOptions } from './drive.js';
import { lastRuns } from './last-run.js';
import type { Run } from './run.js';
import { loadRunState, Session } from './session.js';
import { stuckSteps } from './stuck-steps.js';

export interface ResumeRequest extends Correction {
  application: string;
  /** Counts failed steps, and those whose outcome is unknown, as done: all of them, or these (`node.operation`). */
  skip?: boolean | string[];
  /** Runs the steps whose outcome is unknown again. */
  retry?: boolean;
}

/** Goes on with the unfinished run: picks up what was in flight, and tries again what had failed. */
export async function resume(platform: Platform, request: ResumeRequest, options: RunOptions = {}): Promise<RunHandle> {
  const seen = await getApplication(platform.store, request.application, { orRemoved: true });
  if (seen.removed) return nothingToResume((await lastRuns(platform, seen)).last, request);
  const custody = await takeCustody(platform, seen.id);
  return underCustody(custody, async () => {
    const { last, unfinished: run } = await lastRuns(platform, custody.application);
    if (!run) {
      await custody.writer.close();
      return nothingToResume(last, request);
    }
    const state = await loadRunState(platform, custody, run);
    const stuck = stuckSteps([...latestAttempts(state.invocations).values()], state.history.journal);
    const skipped = chooseSkipped(stuck, request);
    await correct(platform, custody, state, stuck, request);

    const session = await Session.open(platform, custody, state, options.onEvent);
    try {
      for (const record of skipped) session.invoker.skip(session.courseOf(record), record);
      if (state.spec.exhausted) await planTheRest(session, options.signal);
      // After a crash, a failure on record may be one that the plan has yet to catch, or to retry by itself.
      const hasEnded = run.status === 'failed' || run.status === 'cancelled';
      for (const record of session.stuck) {
        const isRetried = record.status === 'unknown' || (record.status === 'failed' && hasEnded);
        if (isRetried && !record.passed) supersede(session, record);
      }
      return await proceed(session, custody, options);
    } catch (error) {
      await session.hosts.close();
      throw error;
    }
  });
}

/** A process may die just after its run has ended, so that alone is no error. */
function nothingToResume(last: Run, request: ResumeRequest): RunHandle {
  if (!isCorrection(request) && !request.skip) return { id: last.id, result: Promise.resolve(last) };
  const remedy = last.removed ? 'Nothing is left of it.' : `To change it, use: topoplan update ${request.application}`;
  throw refusal('nothing-to-resume', `"${request.application}" has no unfinished run to correct. ${remedy}`);
}

function supersede({ custody, run }: Session, record: InvocationRecord): void {
  record.superseded = true;
  custody.writer.saveInvocation(run.id, record);
}

/** Goes on with a waiting or interrupted run, by answering it. */
export async function resumeWith(
  platform: Platform,
  custody: Custody,
  run: Run,
  answer: Answer,
  options: RunOptions,
): Promise<RunHandle> {
  const session = await Session.open(platform, custody, await loadRunState(platform, custody, run), options.onEvent);
  return proceed(session, custody, options, answer);
}

function proceed(session: Session, custody: Custody, { signal }: RunOptions, answer?: Answer): Promise<RunHandle> {
  custody.application.revision++;
  custody.application.lastRun = session.run.id;
  custody.writer.saveApplication(recordOf(custody));
  return drive(session, { signal, answer });
}

function chooseSkipped(
  stuck: InvocationRecord[],
  { application, skip = [], retry }: ResumeRequest,
): InvocationRecord[] {
  const nameOf = ({ label, operation }: InvocationRecord): string => `${label}.${operation}`;
  const names = skip === true ? stuck.map(nameOf) : skip || [];
  if (skip === true && stuck.length === 0)
    throw refusal('nothing-to-skip', 'No step has failed, so there is none to skip.');
  for (const name of names.filter((one) => !stuck.some((record) => nameOf(record) === one))) {
    throw refusal('nothing-to-skip', `"${name}" is not a step that has failed.${suggestion(name, stuck.map(nameOf))}`);
  }
  const undecided = stuck.filter((record) => record.status === 'unknown' && !names.includes(nameOf(record)));
  if (undecided.length > 0 && !retry) {
    const message =
      `It is not known how ${undecided.map(nameOf).join(', ')} ended. Look on the host, then choose: ` +
      `"topoplan resume ${application} --retry" runs it again, "topoplan resume ${application} --skip" counts it as done.`;
    throw refusal('outcome-unknown', message);
  }
  return stuck.filter((record) => names.includes(nameOf(record)));
}

/** A plan that went on past its failures has no place to go back to, so what is left gets a plan of its own. */
async function planTheRest(session: Session, signal = new AbortController().signal): Promise<void> {
  const { platform, custody, run, spec, models } = session;
  const { options } = spec.parts[spec.main]!;
  const pending = session.stuck.filter(({ status }) => status === 'running');
  await session.pickUp(signal);
  const inDoubt = pending.filter(({ status }) => status === 'running' || status === 'unknown').map(failureOf);
  if (inDoubt.length > 0) {
    const remedy = `Resume again once the host answers, count it as done with --skip, or give up with: topoplan undeploy ${custody.application.name} --force`;
    throw refusal('outcome-unknown', [...inDoubt.map(({ message }) => message), remedy].join('\n'));
  }
  const intent = {
    ...run,
    current: copyModel(custody.working),
    target: required(models, spec.main).target,
    options,
    policy: spec.policy,
  };
  const { part } = await draft(platform, intent, {});
  for (const record of session.stuck) supersede(session, record);
  spec.main = `again${Object.keys(spec.parts).length}`;
  spec.parts[spec.main] = part;
  delete spec.exhausted;
  models.set(spec.main, { before: intent.current, target: intent.target });
  session.saveShape();
}
