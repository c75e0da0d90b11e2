import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../../engine/contract.js';
import { applicationById, getApplication } from '../../store/applications.js';
import { loadRun } from '../../store/runs.js';
import { Diagnostics, refusal } from '../../tosca/diagnostics.js';
import { type GivenInputs, typedInputs } from '../inputs.js';
import type { Platform } from '../platform.js';
import { recordOf, underCustody } from './custody.js';
import type { RunHandle, RunOptions } from './drive.js';
import { lastRuns } from './last-run.js';
import { askOwnerOrTake, POLL_MS } from './mailbox.js';
import { resumeWith } from './resume.js';
import type { Run } from './run.js';
import { windUp } from './wind-up.js';

/** Stops the last run, whichever process drives it, and resolves once its scripts have ended. It can be resumed. */
export async function cancel(platform: Platform, name: string): Promise<Run> {
  const { id, owner } = await getApplication(platform.store, name);
  const custody = await askOwnerOrTake(platform, id, { kind: 'cancel' });
  if (!custody) {
    const ended = await untilLetGo(platform, id);
    return ended.status === 'running' ? cancel(platform, name) : ended;
  }
  return underCustody(custody, async () => {
    const { last } = await lastRuns(platform, custody.application);
    const wasOpen = last.status === 'running' || last.status === 'waiting';
    if (!(await windUp(platform, custody, last)) && !wasOpen && !owner) {
      throw refusal('nothing-to-cancel', `"${name}" has no run under way: its last one is ${last.status}.`);
    }
    custody.application.revision++;
    custody.writer.saveApplication(recordOf(custody));
    await custody.writer.close();
    return last;
  });
}

/** Gives the last run. It is still `running` if the owner died first. */
async function untilLetGo({ store }: Platform, id: string): Promise<Run> {
  const asked = await applicationById(store, id);
  for (let seen = asked; seen.owner && seen.revision === asked.revision; seen = await applicationById(store, id)) {
    await sleep(POLL_MS / 2);
  }
  return (await loadRun<Run>(store, asked.lastRun))!;
}

/** The inputs become variables of the plan. */
export interface ApproveRequest extends GivenInputs {
  application: string;
  /** The task's id or label. Needed only if several wait. */
  task?: string;
  reject?: boolean;
}

export function approve(platform: Platform, request: ApproveRequest, options?: RunOptions): Promise<RunHandle> {
  const { application, task, reject } = request;
  return answer(
    platform,
    application,
    { kind: 'approval', task, approved: !reject, variables: variablesOf(request) },
    options,
  );
}

export interface SendRequest extends GivenInputs {
  application: string;
  /** The name of a message or a signal. */
  message: string;
}

export function send(platform: Platform, request: SendRequest, options?: RunOptions): Promise<RunHandle> {
  return answer(
    platform,
    request.application,
    { kind: 'message', name: request.message, variables: variablesOf(request) },
    options,
  );
}

function variablesOf(given: GivenInputs): Answer['variables'] {
  return typedInputs(given, [], new Diagnostics());
}

/** If another process drives the run, that one takes the answer and goes on; the result is then the run as it stands. */
async function answer(platform: Platform, name: string, given: Answer, options: RunOptions = {}): Promise<RunHandle> {
  const { store } = platform;
  const { id } = await getApplication(store, name);
  const custody = await askOwnerOrTake(platform, id, { kind: 'answer', answer: given });
  if (!custody) {
    const run = (await loadRun<Run>(store, (await applicationById(store, id)).lastRun))!;
    return { id: run.id, result: Promise.resolve(run) };
  }
  return underCustody(custody, async () => {
    const { last } = await lastRuns(platform, custody.application);
    if (last.status === 'waiting' || last.status === 'running')
      return resumeWith(platform, custody, last, given, options);
    const remedy = last.status === 'done' ? '' : ` Go on with it first: topoplan resume ${name}`;
    throw refusal(
      'nothing-waits',
      `Nothing waits for an answer: the last run of "${name}" is ${last.status}.${remedy}`,
    );
  });
}
