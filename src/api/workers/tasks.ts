/** All that a worker does for the server. Arguments and results are JSON. */
import { deleteCsar } from '../../platform/catalogue.js';
import { compare, comparisonChart } from '../../platform/evaluation/compare.js';
import { metrics } from '../../platform/evaluation/metrics.js';
import { checkLocations } from '../../platform/locations.js';
import {
  checkPlan,
  deletePlan,
  holderOf,
  listPlans,
  readPlan,
  savePlan,
  type Subject,
} from '../../platform/plan-library.js';
import type { Platform } from '../../platform/platform.js';
import { describeTopology, outlineTopology, type TopologyView } from '../../platform/reading/describe-topology.js';
import { invocations, placedInvocations } from '../../platform/reading/logs.js';
import { outputs, status } from '../../platform/reading/status.js';
import { cancel } from '../../platform/runs/steer.js';
import { createToken, revokeToken } from '../../platform/tokens.js';
import { cached } from '../../tosca/collections.js';
import { hasErrors, Refusal } from '../../tosca/diagnostics.js';
import type { Topology } from '../../tosca/topology.js';
import { type JsonText, toJsonText } from '../http/json-text.js';
import { addExample, addUpload } from './add-csars.js';
import { finish, goOn, preview, start, takeUpRun } from './run-tasks.js';

type Posted = { file: string; xml: string };

const descriptions = new WeakMap<Topology, JsonText<TopologyView>>();

async function topology(platform: Platform, subject: Subject) {
  const stored = (await holderOf(platform, subject)).topology;
  return cached(descriptions, stored, () => toJsonText(describeTopology(stored)));
}

async function outline(platform: Platform, subject: Subject) {
  return outlineTopology((await holderOf(platform, subject)).topology);
}

async function measurePlan(_platform: Platform, plan: Posted) {
  return (await metrics(plan)).plans[0]!;
}

async function assessPlan(platform: Platform, subject: Subject, plan: Posted, inputs?: string[]) {
  const diagnostics = await checkPlan(platform, subject, plan, inputs);
  // Why it cannot be counted is among the diagnostics.
  const figures = await measurePlan(platform, plan).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
  });
  return { valid: !hasErrors(diagnostics), diagnostics, metrics: figures ?? undefined };
}

async function comparePlans(_platform: Platform, plans: Posted[]) {
  const comparison = await compare(plans);
  return { ...comparison, chart: comparisonChart(comparison) };
}

export const tasks = {
  addUpload,
  addExample,
  deleteCsar,
  topology,
  outline,
  status,
  outputs,
  invocations,
  placedInvocations,
  listPlans,
  readPlan,
  savePlan,
  deletePlan,
  assessPlan,
  measurePlan,
  comparePlans,
  checkLocations,
  createToken,
  revokeToken,
  preview,
  cancel,
  start,
  goOn,
  takeUpRun,
  finish,
};

export type TaskName = keyof typeof tasks;
export type TaskArgs<Name extends TaskName> =
  Parameters<(typeof tasks)[Name]> extends [unknown, ...infer Args] ? Args : never;
export type TaskResult<Name extends TaskName> = Awaited<ReturnType<(typeof tasks)[Name]>>;
