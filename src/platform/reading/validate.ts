import type { Plugin } from '../../../service-tasks/plugin.js';
import { type Diagnostic, Diagnostics, hasErrors } from '../../tosca/diagnostics.js';
import { type Csar, countsOf, readCsar } from '../../tosca/read-csar.js';
import { configuredPlugins } from '../configuration/configuration.js';
import type { SuppliedPlan } from '../plans.js';

export interface Validation {
  path: string;
  valid: boolean;
  /** Of the entry template. */
  nodes: number;
  relationships: number;
  diagnostics: Diagnostic[];
}

export interface ValidateOptions {
  /** A plan to check against the CSAR. */
  plan?: SuppliedPlan;
  /** The names of the inputs that the plan will be given. */
  inputs?: string[];
  /** Besides the built-in and the configured ones. */
  plugins?: Plugin[];
}

/** Checks a CSAR, the plans that it ships, and a plan for it. What only stands in the way of running is a warning. */
export async function validate(path: string, options: ValidateOptions = {}): Promise<Validation> {
  const { csar, diagnostics } = await readCsar(path, { toDeploy: false });
  try {
    if (csar && !hasErrors(diagnostics)) diagnostics.push(...(await findings(csar, options)));
  } finally {
    csar?.close();
  }
  const { nodes, relationships } = countsOf(csar?.topology);
  return {
    path,
    valid: !hasErrors(diagnostics),
    nodes,
    relationships,
    diagnostics,
  };
}

/** What the definitions alone do not show. */
export async function findings(
  csar: Pick<Csar, 'topology' | 'files' | 'locate'>,
  { plan, inputs = [], plugins = [] }: ValidateOptions,
): Promise<Diagnostic[]> {
  const { topology, files } = csar;
  const { obstaclesIn } = await import('../changes/obstacles.js');
  const { sequencesFor } = await import('../../planning/ordering-rules.js');
  const inside = new Diagnostics();
  for (const { message, operation, servedByLocation } of obstaclesIn(topology, files, [
    ...plugins,
    ...(await configuredPlugins()),
  ])) {
    const remark = servedByLocation ? ' With --location it is not needed.' : '';
    inside.warning('cannot-run', message + remark, operation.implementations[0]?.artifact.at ?? operation.at);
  }
  try {
    for (const { name } of topology.nodes) sequencesFor(name, topology.orderingRules);
  } catch (error) {
    inside.addRefusal(error);
  }
  if (plan === undefined && topology.plans.length === 0) return csar.locate(inside.list);
  const { planFindings } = await import('./plan-findings.js');
  const outside = await planFindings(csar, plan, inputs, inside);
  return [...csar.locate(inside.list), ...outside];
}
