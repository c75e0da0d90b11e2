/** What the REST API sends and takes, derived from its own schemas. */
import type { z } from 'zod';
import type * as changes from '../../api/schemas/changes.js';
import type * as csars from '../../api/schemas/csars.js';
import type * as runs from '../../api/schemas/runs.js';

export type { RunEvent } from '../../platform/runs/run.js';
export type { Diagnostic } from '../../tosca/diagnostics.js';

export type Csar = z.output<typeof csars.csar>;
export type Topology = z.output<typeof csars.topology>;
export type Parameter = Topology['inputs'][number];
export type Operation = Topology['operations'][number];
export type PlanEntry = z.output<typeof csars.planEntry>;
export type Assessment = z.output<typeof csars.assessment>;
export type Comparison = z.output<typeof csars.comparison>;
export type Preview = z.output<typeof changes.preview>;
export type ChangeRequest = z.input<typeof changes.changeBody>;
export type Run = z.output<typeof runs.run>;
export type RunPlans = z.output<typeof runs.runPlans>;
export type Invocation = z.output<typeof runs.invocation>;
export type Application = z.output<typeof runs.application>;
export type ApplicationSummary = z.output<typeof runs.applicationSummary>;

export interface Session {
  name: string;
  role: 'viewer' | 'operator' | 'admin';
  server: { version: string; allowLocal: boolean };
}

export interface Location {
  name: string;
  driver: string;
  summary: string;
  usable: boolean;
}

/** What has a topology and plans. Its path is the same in the API and in the console. */
export interface Subject {
  kind: 'csars' | 'applications';
  id: string;
}
