import { copyModel, type Model } from '../../model/model.js';
import { type Application, findApplication, getApplication, loadModel } from '../../store/applications.js';
import { busy } from '../../store/claims.js';
import { newId, now } from '../../store/store.js';
import { Writer } from '../../store/writer.js';
import { Diagnostics, refusal } from '../../tosca/diagnostics.js';
import type { Platform } from '../platform.js';
import { takeCustody, underCustody } from '../runs/custody.js';
import type { RunHandle } from '../runs/drive.js';
import { lastRuns } from '../runs/last-run.js';
import { isChange, type RunKind } from '../runs/run.js';
import { windUp } from '../runs/wind-up.js';
import { begin, type StartOptions } from './begin.js';
import { type Draft, draft } from './draft.js';
import type { ChangeRequest, Intent } from './intent.js';
import type { Preview } from './preview.js';

/** A change that is planned and checked. Nothing has happened yet. */
export interface Change {
  preview: Preview;
  /** That of the application when this was planned; 0 for a new one. */
  revision: number;
  /** Resolves once the run is on record. Refuses if the application has changed since the preview. */
  start(options?: StartOptions): Promise<RunHandle>;
  /** Call it instead of `start` to let go of the CSAR. */
  discard(): void;
}

export type Intending = (
  current: Model,
  application: Application,
  diagnostics: Diagnostics,
) => Promise<Intent> | Intent;

/** A change of an application that exists. */
export async function changeOf(
  platform: Platform,
  name: string,
  request: ChangeRequest,
  intend: Intending,
): Promise<Change> {
  const seen = await getApplication(platform.store, name);
  const plan = async (application: Application, current: Model): Promise<Draft> => {
    const diagnostics = new Diagnostics();
    const intent = await intend(current, application, diagnostics);
    if (request.allowLocal) intent.target.settings = { ...intent.target.settings, allowLocal: true };
    await refuseIfOccupied(platform, application, intent.kind);
    return draft(platform, intent, request, diagnostics);
  };
  let drafted = await plan(seen, await loadModel(platform.store, seen));
  const { kind } = drafted.intent;

  const start = async (options: StartOptions): Promise<RunHandle> => {
    const custody = await takeCustody(platform, seen.id);
    return underCustody(custody, async () => {
      if (custody.application.revision !== seen.revision) throw stalePlan(name);
      const { last, change } = await lastRuns(platform, custody.application);
      const superseded =
        kind === 'check' ? [] : isChange(kind) ? new Set([last, change]) : isChange(last.kind) ? [] : [last];
      let learned = false;
      for (const run of superseded) learned = (await windUp(platform, custody, run)) || learned;
      if (learned) drafted = await plan(custody.application, copyModel(custody.working));
      return begin(platform, custody, drafted, options);
    });
  };
  return asChange(name, seen.revision, drafted, start);
}

export function stalePlan(application: string): Error {
  return refusal('stale-plan', `"${application}" has changed since this was planned. Give the command again.`);
}

/** The change that makes an application. */
export function firstChange(platform: Platform, name: string, drafted: Draft): Change {
  const { current, target } = drafted.intent;
  const start = async (options: StartOptions): Promise<RunHandle> => {
    const id = newId();
    const blank = { revision: 0, runs: 0, lastRun: '', lastChange: '', removed: false, owner: undefined };
    const application = {
      id,
      name,
      createdAt: now(),
      release: target.release,
      csar: name,
      settings: target.settings,
      ...blank,
    };
    const custody = { application, working: copyModel(current), writer: new Writer(platform.store, id, newId()) };
    return underCustody(custody, () => begin(platform, custody, drafted, options)).catch(async (error: unknown) => {
      await refuseIfTaken(platform, name);
      throw error;
    });
  };
  return asChange(name, 0, drafted, start);
}

function asChange(
  application: string,
  revision: number,
  { intent, preview }: Draft,
  start: (options: StartOptions) => Promise<RunHandle>,
): Change {
  const discard = (): void => intent.csar?.close();
  return {
    preview: { application, ...preview },
    revision,
    start: (options = {}) => start(options).finally(discard),
    discard,
  };
}

export async function refuseIfTaken({ store }: Platform, name: string): Promise<void> {
  const other = await findApplication(store, name);
  if (!other || other.removed) return;
  throw refusal(
    'name-taken',
    `There is an application "${name}" already. Choose another --name, or update, resume or undeploy it.`,
  );
}

/** Taking down is always possible. Anything else needs the last run to be over. */
async function refuseIfOccupied(platform: Platform, application: Application, kind: RunKind): Promise<void> {
  const { name, owner } = application;
  if (owner) throw busy(name, owner);
  if (kind === 'undeploy' || kind === 'rollback' || kind === 'check') return;
  const { last, change } = await lastRuns(platform, application);
  const choices = `Go on with "topoplan resume ${name}", or give it up with "topoplan`;
  if (last.status === 'running' || last.status === 'waiting') {
    const state = last.status === 'waiting' ? 'is waiting' : 'is queued or was interrupted';
    throw refusal('unfinished-run', `The last run of "${name}" (${last.title}) ${state}. ${choices} cancel ${name}".`);
  }
  // These plan towards the stored release and settings, which would quietly undo half of an unfinished change.
  if (isChange(kind) && kind !== 'update' && change.status !== 'done' && change.kind !== kind) {
    throw refusal(
      'unfinished-run',
      `The last change of "${name}" (${change.title}) did not finish. ${choices} rollback ${name}".`,
    );
  }
}
