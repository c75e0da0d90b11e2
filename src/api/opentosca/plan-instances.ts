/** A plan instance is a run. */
import type { Invocation, Run } from '../../platform/runs/run.js';
import { type Application, applicationById } from '../../store/applications.js';
import { applicationsOfCsar, firstRuns, invocationsByRun } from '../../store/listings.js';
import { listRuns, loadRun } from '../../store/runs.js';
import { asText } from '../../tosca/value.js';
import type { Context } from '../context.js';
import { MAX_PAGE } from '../limits.js';
import { below, found, instanceUrl, links, numberOf, USER } from './resources.js';
import type { Plan, Scope } from './scopes.js';

export interface PlanInstance {
  application: Application;
  run: Run;
}

export async function listPlanInstances(
  { platform: { store } }: Context,
  { template, instance }: Scope,
  plan: Plan,
): Promise<PlanInstance[]> {
  if (instance) {
    const runs = await listRuns<Run>(store, instance.id, { from: instance.runs, limit: MAX_PAGE });
    return runs.filter((run) => plan.started(run)).map((run) => ({ application: instance, run }));
  }
  const applications = await applicationsOfCsar(store, template.entry.name);
  const builds = await firstRuns<Run>(
    store,
    applications.map(({ id }) => id),
  );
  return applications.map((application) => ({ application, run: builds.get(application.id)! }));
}

export async function findPlanInstance(
  { platform: { store } }: Context,
  { template, instance }: Scope,
  plan: Plan,
  id: string,
): Promise<PlanInstance> {
  const run = found(await loadRun<Run>(store, id), 'plan instance');
  const application = await applicationById(store, run.application);
  const isInScope = instance ? application.id === instance.id : application.csar === template.entry.name;
  return found(isInScope && plan.started(run) ? { application, run } : undefined, 'plan instance');
}

export function stateOf({ status }: Run): string {
  return status === 'done' ? 'FINISHED' : status === 'failed' || status === 'cancelled' ? 'FAILED' : 'RUNNING';
}

function logDto({ label, operation, status, startedAt, endedAt, failure }: Invocation): object {
  return {
    start_timestamp: startedAt,
    end_timestamp: endedAt,
    status: failure ? 'ERROR' : 'INFO',
    type: 'PLAN_LOG',
    message: `${label}.${operation}: ${failure?.message ?? status}`,
  };
}

export async function planInstanceDtos(
  { platform, readers }: Context,
  { template }: Scope,
  plan: Plan,
  all: PlanInstance[],
): Promise<{ logs: object[] }[]> {
  const calls = await invocationsByRun<Invocation>(
    platform.store,
    all.map(({ run }) => run.id),
  );
  const dtos = [];
  for (const { application, run } of all) {
    const showsOutputs = plan.outputs.length > 0 && run.status === 'done' && !application.removed;
    const values = { ...(showsOutputs && (await readers.call(USER, 'outputs', application.name))), ...run.outputs };
    dtos.push({
      correlation_id: run.id,
      state: stateOf(run),
      type: plan.type.toUpperCase(),
      inputs: [],
      outputs: Object.entries(values).map(([name, value]) => ({ name, type: 'String', value: asText(value) })),
      logs: (calls.get(run.id) ?? []).map(logDto),
      service_template_instance_id: numberOf(application.id),
      ...links(below(plan.url, 'instances', run.id), ['state', 'logs'], {
        service_template_instance: instanceUrl(template, application),
      }),
    });
  }
  return dtos;
}
