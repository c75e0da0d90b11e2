/** The applications of one CSAR, by its name, and what is read about all of them at once. */
import type { NodeInstance } from '../../model/model.js';
import { type Application, applicationById } from '../../store/applications.js';
import {
  applicationIds,
  everyApplication,
  firstRuns,
  instancesOfNode,
  invocationsByRun,
} from '../../store/listings.js';
import { listRuns } from '../../store/runs.js';
import type { Platform } from '../platform.js';
import type { Invocation, Run } from '../runs/run.js';

export interface RunOfApplication {
  application: Application;
  run: Run;
}

/** Oldest first. Those that were undeployed are among them. */
export async function deploymentsOf({ store }: Platform, csar: string): Promise<Application[]> {
  return (await everyApplication(store)).filter((application) => application.csar === csar);
}

export async function findDeployment(
  { store }: Platform,
  csar: string,
  isMeant: (id: string) => boolean,
): Promise<Application | undefined> {
  const id = (await applicationIds(store)).find(isMeant);
  const application = id === undefined ? undefined : await applicationById(store, id);
  return application?.csar === csar ? application : undefined;
}

/** Each with the run that deployed it. */
export async function withBuilds({ store }: Platform, applications: Application[]): Promise<RunOfApplication[]> {
  const builds = await firstRuns<Run>(
    store,
    applications.map(({ id }) => id),
  );
  return applications.map((application) => ({ application, run: builds.get(application.id)! }));
}

/** Newest first. */
export async function latestRuns(
  { store }: Platform,
  application: Application,
  limit: number,
): Promise<RunOfApplication[]> {
  const runs = await listRuns<Run>(store, application.id, { from: application.runs, limit });
  return runs.map((run) => ({ application, run }));
}

/** The instances of a node template, in every application of the CSAR that is not undeployed. */
export async function instancesEverywhere(
  platform: Platform,
  csar: string,
  name: string,
): Promise<{ application: Application; node: NodeInstance }[]> {
  const live = (await deploymentsOf(platform, csar)).filter(({ removed }) => !removed);
  const instances = await instancesOfNode(
    platform.store,
    live.map(({ id }) => id),
    name,
  );
  return live.flatMap((application) => (instances.get(application.id) ?? []).map((node) => ({ application, node })));
}

/** Without the outputs, which would have to be masked. */
export type Outcome = Omit<Invocation, 'outputs'>;

/** How the invocations of each run went, by the run's id. */
export function outcomesOf({ store }: Platform, runs: Run[]): Promise<Map<string, Outcome[]>> {
  return invocationsByRun<Outcome>(
    store,
    runs.map(({ id }) => id),
  );
}
