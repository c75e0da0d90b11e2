export type { Invocation, InvocationResult, Plugin } from './platform/extension.js';
export { buildPlan } from './bpmn/builder/build-plan.js';
export { editPlan } from './bpmn/builder/edit-plan.js';
export { feel } from './bpmn/builder/task-options.js';
export { convertWineryPlan } from './bpmn/convert/convert-winery-plan.js';
export { elementTemplates } from './bpmn/element-templates.js';
export type { Host, HostAccess, Job, JobResult } from './hosts/host.js';
export { OperationError } from './hosts/operation-error.js';
export type { Allocation, CheckContext, Driver, DriverContext, Finding, Location, Tenant } from './locations/driver.js';
export { type Backup, backup } from './platform/backup/backup.js';
export { type Restored, type RestoreOptions, restore } from './platform/backup/restore.js';
export type { Change } from './platform/changes/change.js';
export type { ChangeRequest } from './platform/changes/intent.js';
export type { Preview } from './platform/changes/preview.js';
export { barChart } from './bpmn/metrics/chart.js';
export { type Comparison, compare, comparisonChart } from './platform/evaluation/compare.js';
export type { PlanInput } from './platform/evaluation/find-plans.js';
export { type Metrics, metrics, type PlanMetrics } from './platform/evaluation/metrics.js';
export { checkLocations, listLocations } from './platform/locations.js';
export { openPlatform, type Platform, type PlatformOptions } from './platform/platform.js';
export { generatePlan, readTopology } from './platform/reading/generate-plan.js';
export { events, invocations } from './platform/reading/logs.js';
export {
  type ApplicationStatus,
  type ApplicationSummary,
  history,
  list,
  outputs,
  status,
} from './platform/reading/status.js';
export { type Validation, validate } from './platform/reading/validate.js';
export type { RunHandle, RunOptions } from './platform/runs/drive.js';
export { forgetHostKey } from './platform/runs/known-hosts.js';
export type { Run, RunEvent } from './platform/runs/run.js';
export { type SplitDefinition, type Splitting, splitCsar } from './platform/split/split-csar.js';
export * from './platform/use-cases.js';
export { type Diagnostic, Refusal } from './tosca/diagnostics.js';
export type { Artifact, Topology } from './tosca/topology.js';
export type { Value, Values } from './tosca/value.js';
