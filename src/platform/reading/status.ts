import { type Model, type NodeInstance, nodeTemplate, releaseOf } from '../../model/model.js';
import { Selectors } from '../../model/selectors.js';
import { ModelView, valueSoFar } from '../../model/views.js';
import { type Application, getApplication, listApplications, loadModel } from '../../store/applications.js';
import { listRuns } from '../../store/runs.js';
import type { Values } from '../../tosca/value.js';
import type { Platform } from '../platform.js';
import { lastRuns } from '../runs/last-run.js';
import { type Run, withTrueStatus } from '../runs/run.js';
import { secretsOf } from '../secrets-of.js';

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

async function summaryOf(platform: Platform, application: Application): Promise<ApplicationSummary> {
  const { name, csar, createdAt, removed } = application;
  const { last, change, unfinished } = await lastRuns(platform, application);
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
  const applications = (await listApplications(platform.store)).slice(offset, offset + limit);
  return Promise.all(applications.map((application) => summaryOf(platform, application)));
}

/** Secrets are masked. */
export async function status(platform: Platform, name: string): Promise<ApplicationStatus> {
  const application = await getApplication(platform.store, name);
  const model = await loadModel(platform.store, application);
  const [view, selectors, secrets] = [new ModelView(model), new Selectors(model), secretsOf(model)];
  const nodes = [...model.nodes.values()].map((node): InstanceStatus => {
    const { id, state, drift, failure, host, location } = node;
    return {
      id,
      node: node.name,
      label: selectors.label(node),
      type: nodeTemplate(model, node).types[0] ?? '',
      state: failure && state.endsWith('ing') ? 'error' : state,
      drift,
      failure,
      host,
      location,
      attributes: secrets.mask(view.attributes(node)),
    };
  });
  const relationships = [...model.relationships.values()].map(({ id, name: template, source, target }) => ({
    id,
    name: template,
    source,
    target,
  }));
  return { ...(await summaryOf(platform, application)), nodes, relationships, outputs: secrets.mask(outputsOf(model)) };
}

/** The topology's outputs as they are now. Secrets are masked unless `reveal` is set. */
export async function outputs({ store }: Platform, name: string, { reveal = false } = {}): Promise<Values> {
  const model = await loadModel(store, await getApplication(store, name));
  const values = outputsOf(model);
  return reveal || Object.keys(values).length === 0 ? values : secretsOf(model).mask(values);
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
