/** The tasks that plan, start and continue runs. */
import { openCatalogued } from '../../platform/catalogue.js';
import { type AnyChangeRequest, planChange } from '../../platform/changes/by-kind.js';
import type { StartOptions } from '../../platform/changes/begin.js';
import { type Change, stalePlan } from '../../platform/changes/change.js';
import type { Preview } from '../../platform/changes/preview.js';
import { readPlan, withSavedPlans } from '../../platform/plan-library.js';
import type { Platform } from '../../platform/platform.js';
import { runById, untilAtRest } from '../../platform/reading/runs.js';
import type { OpenCsar } from '../../platform/releases.js';
import type { RunHandle } from '../../platform/runs/drive.js';
import { type ResumeRequest, resume } from '../../platform/runs/resume.js';
import type { Run } from '../../platform/runs/run.js';
import { approve, send } from '../../platform/runs/steer.js';
import { answered } from '../../platform/serving/answered.js';
import { localRefusal, refuseLocalApplication } from '../../platform/serving/no-local-code.js';
import { takeUp } from '../../platform/serving/take-up.js';
import { type Application, getApplication } from '../../store/applications.js';
import { loadSavedPlans } from '../../store/saved-plans.js';
import type { ChangeBody, Continuation } from '../schemas/changes.js';

type ServerPlatform = Platform & { allowLocal: boolean };

/** A run shows as over a moment before it lets go of its application. */
const LETTING_GO_MS = 5000;

/** Results, until the server asks for them. Passing an answer on to a run that this process drives adds a second. */
const results = new Map<string, Promise<Run>[]>();

function keep({ id, result }: RunHandle): string {
  result.catch(() => undefined);
  results.set(id, [...(results.get(id) ?? []), result]);
  return id;
}

export async function finish(_platform: Platform, id: string): Promise<Pick<Run, 'kind' | 'status'>> {
  const [result, ...others] = results.get(id)!;
  if (others.length > 0) results.set(id, others);
  else results.delete(id);
  const { kind, status } = await result!;
  return { kind, status };
}

/** Refuses what this server may not run. Returns the application that the request is about. */
async function admitted(
  platform: ServerPlatform,
  { application: name, allowLocal }: { application?: string; allowLocal?: boolean },
): Promise<Application | undefined> {
  if (allowLocal && !platform.allowLocal) throw localRefusal('The request asks for allowLocal');
  if (name === undefined) return undefined;
  const application = await getApplication(platform.store, name);
  if (!platform.allowLocal) await refuseLocalApplication(platform, application);
  if (application.owner && (await runById(platform, application.lastRun)).run.status !== 'running') {
    await untilAtRest(platform, application.lastRun, LETTING_GO_MS);
  }
  return application;
}

/** The use cases read a text as a path. So here each one is replaced by what it names in the store. */
async function plan(platform: ServerPlatform, body: ChangeBody): Promise<Change> {
  const { csar: reference, plan: given, ifRevision, ...rest } = { csar: undefined, ...body };
  const application = await admitted(platform, rest);
  const csar = await opened(platform, reference);
  const csarName = csar?.name ?? application?.csar ?? '';
  const isSaved = async (name: string) =>
    (await loadSavedPlans(platform.store, csarName)).some((one) => one.name === name);
  let planned = {};
  if (typeof given === 'object') planned = { plan: await withSavedPlans(platform, csarName, given) };
  else if (given !== undefined && body.kind === 'run' && !(await isSaved(given))) planned = { name: given };
  else if (given !== undefined) {
    const { xml } = await readPlan(platform, csar ? { csar: csar.id } : { application: application!.name }, given);
    planned = { plan: await withSavedPlans(platform, csarName, { file: `${given}.bpmn`, xml }) };
  }
  const change = await planChange(platform, { ...rest, ...planned, csar } as AnyChangeRequest);
  if ((ifRevision ?? change.revision) !== change.revision) throw stalePlan(change.preview.application);
  return change;
}

function opened(platform: Platform, reference: string | undefined): Promise<OpenCsar> | undefined {
  return reference === undefined ? undefined : openCatalogued(platform, reference);
}

export async function preview(platform: ServerPlatform, body: ChangeBody): Promise<Preview & { revision: number }> {
  const change = await plan(platform, body);
  change.discard();
  return { ...change.preview, revision: change.revision };
}

export async function start(
  platform: ServerPlatform,
  body: ChangeBody,
  options: Pick<StartOptions, 'queue' | 'idempotencyKey'>,
): Promise<string> {
  const handle = await (await plan(platform, body)).start(options);
  return options.queue ? handle.id : keep(handle);
}

export async function goOn(platform: ServerPlatform, request: Continuation): Promise<string> {
  const { lastRun } = (await admitted(platform, request))!;
  if (request.kind === 'approve') return keep(await answered(platform, lastRun, () => approve(platform, request)));
  if (request.kind === 'send') return keep(await answered(platform, lastRun, () => send(platform, request)));
  const csar = await opened(platform, request.csar);
  return keep(await resume(platform, { ...request, csar } as ResumeRequest));
}

export async function takeUpRun(platform: ServerPlatform, id: string): Promise<string | undefined> {
  const { application } = await runById(platform, id);
  if (!platform.allowLocal && !application.removed) await refuseLocalApplication(platform, application);
  const handle = await takeUp(platform, application.id, id);
  return handle && keep(handle);
}
