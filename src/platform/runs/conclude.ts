import { rm } from 'node:fs/promises';
import { failureOf } from '../../../service-tasks/invoke-operation.js';
import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import type { Failure, RunOutcome } from '../../engine/contract.js';
import { hasWork } from '../../model/lifecycle.js';
import { bottomOf, exists, instancesOf, type Model, nodeTemplate, required } from '../../model/model.js';
import { settle } from '../../planning/settle.js';
import { deleteChunks } from '../../store/chunks.js';
import { deleteReleases } from '../../store/releases.js';
import { now } from '../../store/store.js';
import type { Values } from '../../tosca/value.js';
import { recordOf } from './custody.js';
import { forgetSecrets } from './forget-secrets.js';
import { noteDrift } from './note-drift.js';
import { isChange } from './run.js';
import { localFolderOf, type Session } from './session.js';

/** Writes down how a run ended, and what that means for its application. */
export async function conclude(session: Session, outcome: RunOutcome, signal: AbortSignal): Promise<void> {
  const { run, spec, custody, invoker, secrets } = session;
  if (outcome.status !== 'done') {
    await session.cleanUp();
    return concludeUnfinished(session, outcome);
  }

  const { working, writer } = custody;
  const { target } = required(session.models, spec.main);
  const isCheck = run.kind === 'check';
  const unreleased = isCheck ? [] : await releaseEmptyHosts(session, signal);
  const counts = ({ status }: InvocationRecord): boolean => status !== 'skipped' || spec.policy === 'force';
  const passed = invoker.outcomes.filter((one) => one.passed && one.failure && !one.superseded && counts(one));
  const failures = isCheck ? [] : together(unreleased, passed);
  await session.cleanUp();
  if (isCheck) noteDrift(working, invoker.outcomes);
  else if (isChange(run.kind) || Object.keys(spec.corrected).length > 0) settle(working, target);
  const left = [...working.nodes.values()].filter(({ id }) => !target.nodes.has(id)).map(({ name }) => name);
  if (isChange(run.kind) && left.length > 0) {
    const message = `Not removed, and still on record: ${[...new Set(left)].join(', ')}.`;
    failures.push({ code: 'not-removed', message, catchable: false });
  }

  const removed =
    target.nodes.size === 0 && working.nodes.size === 0 && (run.kind === 'undeploy' || run.kind === 'rollback');
  if (removed) await rm(localFolderOf(session.platform, run.application), { recursive: true, force: true });
  const failed = failures.length > 0 && spec.policy !== 'force';
  if (failed) {
    spec.exhausted = true;
    session.saveShape();
  } else writer.saveModel(working);
  writer.saveApplication(recordOf(custody), removed);
  if (removed || (isChange(run.kind) && !failed)) dropUnused(session, removed);
  if (removed) writer.defer((store) => forgetSecrets(store, run.application, secrets));
  const outputs = secrets.mask(run.kind === 'invoke' ? invocationOutputs(session) : outcome.outputs);
  session.saveRun({
    status: failed ? 'failed' : 'done',
    failures: masked(session, failures),
    waits: [],
    outputs,
    ...(removed && { removed }),
    endedAt: now(),
  });
}

/** Lists every step that is stuck, so that `resume --skip` skips none that the user has not seen. */
export function concludeUnfinished(session: Session, outcome: Exclude<RunOutcome, { status: 'done' }>): void {
  if (outcome.status === 'waiting') return session.saveRun({ ...outcome, failures: [] });
  const stuck = session.stuck.filter(({ status }) => status !== 'cancelled');
  const failures = together(outcome.status === 'failed' ? outcome.failures : [], stuck);
  session.saveRun({ status: outcome.status, failures: masked(session, failures), waits: [], endedAt: now() });
}

function together(failures: Failure[], records: InvocationRecord[]): Failure[] {
  const listed = new Set(failures.map(({ invocation }) => invocation));
  return [...failures, ...records.filter(({ number }) => !listed.has(number)).map(failureOf)];
}

function masked({ secrets }: Session, failures: Failure[]): Failure[] {
  return failures.map((failure) => ({ ...failure, message: secrets.maskText(failure.message) }));
}

/** By instance, if there are several. */
function invocationOutputs({ invoker }: Session): Values {
  const all = invoker.outcomes.map(({ label, outputs, stdout }): [string, Values] => [
    label,
    { ...outputs, ...(stdout && { stdout }) },
  ]);
  return all.length === 1 ? (all[0]?.[1] ?? {}) : Object.fromEntries(all);
}

/** A drawn plan need not mention hosts: one that is no longer wanted goes once nothing is left on it. */
async function releaseEmptyHosts(session: Session, signal: AbortSignal): Promise<Failure[]> {
  const { spec, custody, invoker } = session;
  const { working } = custody;
  if (spec.parts[spec.main]?.generated) return [];
  const course = session.course(spec.main);
  const nodes = [...working.nodes.values()].filter(exists);
  const occupied = new Set(
    nodes
      .filter(
        (node) =>
          node.host !== undefined &&
          hasWork(working, node, 'delete', ...(node.state === 'started' ? (['stop'] as const) : [])),
      )
      .map((node) => bottomOf(working, node).id),
  );
  const empty = nodes.filter(
    (node) =>
      nodeTemplate(working, node).kind === 'machine' &&
      !course.target.nodes.has(node.id) &&
      !occupied.has(bottomOf(working, node).id),
  );
  const results = await Promise.all(
    empty.map(({ name, id }) => {
      const ref = { target: name, instance: id, operation: 'delete' };
      return invoker.invokeOperation(course, {
        key: 'host-release',
        element: '',
        ref,
        inputs: {},
        writes: [],
        signal,
        halted: signal,
      });
    }),
  );
  return results.flatMap((result) => (result.status === 'failed' ? [result.failure] : []));
}

/** Keeps what the application needs now, and what a rollback of this run would. */
function dropUnused({ custody, models, run }: Session, removed: boolean): void {
  const kept: Model[] = removed ? [] : [custody.working, required(models, '').before];
  const releases = kept.flatMap((model) => [model.release, ...instancesOf(model).map(({ release }) => release)]);
  const states = kept.flatMap(({ nodes }) => [...nodes.values()].flatMap(({ savedState }) => savedState?.id ?? []));
  custody.writer.defer(async (store) => {
    await deleteReleases(store, run.application, [...new Set(releases)]);
    await deleteChunks(store, run.application, [...new Set(states)]);
  });
}
