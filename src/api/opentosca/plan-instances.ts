/** A plan instance is a run. */
import {
  deploymentsOf,
  latestRuns,
  type Outcome,
  outcomesOf,
  type RunOfApplication,
  withBuilds,
} from '../../platform/reading/deployments.js';
import { runById } from '../../platform/reading/runs.js';
import type { Run } from '../../platform/runs/run.js';
import { asText } from '../../tosca/value.js';
import type { Context } from '../context.js';
import { MAX_PAGE } from '../limits.js';
import { below, found, instanceUrl, links, numberOf, USER } from './resources.js';
import type { Plan, Scope } from './scopes.js';

export async function listPlanInstances(
  { platform }: Context,
  { template, instance }: Scope,
  plan: Plan,
): Promise<RunOfApplication[]> {
  if (instance) return (await latestRuns(platform, instance, MAX_PAGE)).filter(({ run }) => plan.started(run));
  return withBuilds(platform, await deploymentsOf(platform, template.entry.name));
}

export async function findPlanInstance(
  { platform }: Context,
  { template, instance }: Scope,
  plan: Plan,
  id: string,
): Promise<RunOfApplication> {
  const { application, run } = await runById(platform, id);
  const isInScope = instance ? application.id === instance.id : application.csar === template.entry.name;
  return found(isInScope && plan.started(run) ? { application, run } : undefined, 'plan instance');
}

export function stateOf({ status }: Run): string {
  return status === 'done' ? 'FINISHED' : status === 'failed' || status === 'cancelled' ? 'FAILED' : 'RUNNING';
}

function logDto({ label, operation, status, startedAt, endedAt, failure }: Outcome): object {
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
  all: RunOfApplication[],
): Promise<{ logs: object[] }[]> {
  const calls = await outcomesOf(
    platform,
    all.map(({ run }) => run),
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
