import { type Model, type NodeInstance, nodeTemplate, releaseOf } from '../../model/model.js';
import { Selectors } from '../../model/selectors.js';
import { ModelView, valueSoFar } from '../../model/views.js';
import { type Application, getApplication } from '../../store/applications.js';
import { pageOfApplications } from '../../store/listings.js';
import { listRuns } from '../../store/runs.js';
import { cached } from '../../tosca/collections.js';
import type { Values } from '../../tosca/value.js';
import type { Platform } from '../platform.js';
import { type LastRuns, lastRuns, lastRunsOfAll } from '../runs/last-run.js';
import { type Run, withTrueStatus } from '../runs/run.js';
import { secretsOf } from '../secrets-of.js';
import { readModel } from './read-model.js';

export interface ApplicationSummary {
  name: string;
  csar: string;
  createdAt: string;
  /** `deployed` once its last change is done, else the status of the run that is not. */
  state: 'deployed' | 'undeployed' | 'frozen' | Exclude<Run['status'], 'done'>;
  /** The run that `resume` would go on with, else the last one. */
  run: Run;
}

export interface InstanceStatus {
  id: string;
  node: string;
  /** The node, with the instance's selector if it has several. */
  label: string;
  type: string;
  /** `error` after a failed lifecycle operation. */
  state: NodeInstance['state'] | 'error';
  drift?: NodeInstance['drift'];
  failure?: NodeInstance['failure'];
  host?: string;
  location?: string;
  attributes: Values;
}

export interface ApplicationStatus extends ApplicationSummary {
  nodes: InstanceStatus[];
  relationships: { id: string; name: string; source: string; target: string }[];
  outputs: Values;
}

function summaryOf(application: Application, { last, change, unfinished }: LastRuns): ApplicationSummary {
  const { name, csar, createdAt, removed } = application;
  const run = withTrueStatus(unfinished ?? last, application);
  const resting = removed ? 'undeployed' : change.kind === 'freeze' ? 'frozen' : 'deployed';
  // An operation that failed when it was called by itself has left the application as it was.
  const isOver = run.status === 'done' || removed || (run.kind === 'invoke' && run.endedAt !== undefined);
  return { name, csar, createdAt, run, state: isOver ? resting : (run.status as ApplicationSummary['state']) };
}

export async function list(
  platform: Platform,
  { offset = 0, limit = Number.POSITIVE_INFINITY } = {},
): Promise<ApplicationSummary[]> {
  const applications = await pageOfApplications(platform.store, offset, limit);
  return (await lastRunsOfAll(platform, applications)).map((runs, index) => summaryOf(applications[index]!, runs));
}

export function stateOf({ state, failure }: NodeInstance): InstanceStatus['state'] {
  return failure && state.endsWith('ing') ? 'error' : state;
}

type ModelStatus = Omit<ApplicationStatus, keyof ApplicationSummary>;

/** The console asks every few seconds, and mostly nothing has changed. */
const descriptions = new WeakMap<Model, ModelStatus>();

function describe(model: Model): ModelStatus {
  const [view, selectors, secrets] = [new ModelView(model), new Selectors(model), secretsOf(model)];
  const nodes = [...model.nodes.values()].map((node): InstanceStatus => {
    const { id, drift, failure, host, location } = node;
    return {
      id,
      node: node.name,
      label: selectors.label(node),
      type: nodeTemplate(model, node).types[0] ?? '',
      state: stateOf(node),
      drift,
      failure,
      host,
      location,
      attributes: secrets.mask(view.attributes(node)),
    };
  });
  const relationships = [...model.relationships.values()].map(({ id, name, source, target }) => ({
    id,
    name,
    source,
    target,
  }));
  return { nodes, relationships, outputs: secrets.mask(outputsOf(model)) };
}

/** Secrets are masked. */
export async function status(platform: Platform, name: string): Promise<ApplicationStatus> {
  const application = await getApplication(platform.store, name);
  const model = await readModel(platform, application);
  const described = structuredClone(cached(descriptions, model, () => describe(model)));
  return { ...summaryOf(application, await lastRuns(platform, application)), ...described };
}

/** The topology's outputs as they are now. Secrets are masked unless `reveal` is set. */
export async function outputs(platform: Platform, name: string, { reveal = false } = {}): Promise<Values> {
  const model = await readModel(platform, await getApplication(platform.store, name));
  const values = outputsOf(model);
  return reveal || Object.keys(values).length === 0 ? structuredClone(values) : secretsOf(model).mask(values);
}

function outputsOf(model: Model): Values {
  const scope = new ModelView(model).scope();
  return Object.fromEntries(
    releaseOf(model).topology.outputs.map(({ name, value }) => [name, valueSoFar(value, scope)]),
  );
}

/** Newest first. */
export async function history({ store }: Platform, name: string, { offset = 0, limit = 20 } = {}): Promise<Run[]> {
  const application = await getApplication(store, name, { orRemoved: true });
  const runs = await listRuns<Run>(store, application.id, { from: application.runs - offset, limit });
  return runs.map((run) => withTrueStatus(run, application));
}
