/** What the store keeps of a run. Plain JSON, and part of the store's format. */
import type { FailurePolicy } from '../../../service-tasks/invoke-operation.js';
import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import type { PlanSource } from '../../bpmn/plan.js';
import type { ElementEvent, Failure, Wait } from '../../engine/contract.js';
import type { Secrets } from '../../model/secrets.js';
import type { PlanOptions } from '../../planning/changes.js';
import type { Application, ModelSnapshot } from '../../store/applications.js';
import type { Values } from '../../tosca/value.js';

/** These aim at another model. */
const CHANGE_KINDS = [
  'deploy',
  'undeploy',
  'update',
  'scale',
  'heal',
  'migrate',
  'rollback',
  'freeze',
  'defrost',
] as const;

export type RunKind = (typeof CHANGE_KINDS)[number] | 'run' | 'invoke' | 'check';

export function isChange(kind: RunKind): boolean {
  return (CHANGE_KINDS as readonly RunKind[]).includes(kind);
}

/** `interrupted` is never stored: it is a `running` run whose process is gone. */
export type RunStatus = 'running' | 'interrupted' | 'waiting' | 'done' | 'failed' | 'cancelled';

export interface Run {
  id: string;
  /** The application's id. */
  application: string;
  /** From 1, within the application. */
  number: number;
  kind: RunKind;
  /** Such as `scale forum 3`. */
  title: string;
  status: RunStatus;
  startedBy: string;
  startedAt: string;
  endedAt?: string;
  failures: Failure[];
  waits: Wait[];
  /** Of the plan, or of a single operation. Secrets are masked. */
  outputs: Values;
  /** It left nothing of the application. */
  removed?: boolean;
}

export function withTrueStatus(run: Run, application: Application): Run {
  const isLive = application.owner !== undefined && (run.id === application.lastRun || run.number === application.runs);
  return run.status === 'running' && !isLive ? { ...run, status: 'interrupted' } : run;
}

/** One plan of a run, with the models that it leads from and to. */
export interface RunPart {
  plan: PlanSource;
  /** The plans that it calls, by name. */
  called: Record<string, PlanSource>;
  generated: boolean;
  inputs: Values;
  before: ModelSnapshot;
  /** Absent if it is `before`. */
  target?: ModelSnapshot;
  options: PlanOptions;
}

/** Ends the key of the part that checks the nodes for a `heal` task. */
export const CHECK_PART = '.check';

/** A call's key is that of its part, a slash, and the engine's own key. */
export function partOf(call: string): string {
  return call.slice(0, Math.max(0, call.lastIndexOf('/')));
}

/** All that is needed to go on with a run, besides its journal. */
export interface RunSpec {
  /** The key of the part that the run follows. The first is `''`; a topology task's part has its call's key. */
  main: string;
  parts: Record<string, RunPart>;
  policy: FailurePolicy;
  /** The plan has reached its end, past failures. */
  exhausted?: boolean;
  /** Operation inputs that the user gave, by call key; `*` for every call. */
  overrides: Record<string, Values>;
  /** The release that the user gave in place of each faulty one. */
  corrected: Record<string, string>;
}

const SHOWN = [
  'number',
  'element',
  'instance',
  'label',
  'interface',
  'operation',
  'attempt',
  'status',
  'startedAt',
  'endedAt',
  'host',
  'location',
  'plugin',
  'artifact',
  'inputs',
  'outputs',
  'exitStatus',
  'failure',
] as const;

/** An invocation as users see it. What it printed is in the run's events. */
export type Invocation = Pick<InvocationRecord, (typeof SHOWN)[number]> & { seconds?: number };

export function publicInvocation(record: InvocationRecord, secrets: Secrets): Invocation {
  const outputs = record.maskedOutputs ?? record.outputs;
  return {
    ...(Object.fromEntries(SHOWN.map((field) => [field, record[field]])) as Invocation),
    outputs: outputs && secrets.mask(outputs),
    seconds: secondsOf(record),
  };
}

export function secondsOf({ startedAt, endedAt }: InvocationRecord): number | undefined {
  return endedAt === undefined ? undefined : (Date.parse(endedAt) - Date.parse(startedAt)) / 1000;
}

export type RunEventBody =
  | { type: 'run'; status: RunStatus }
  /** `part` is set for the plan of a topology task. */
  | ({ type: 'element'; part?: string } & ElementEvent)
  | ({ type: 'operation' } & Pick<
      Invocation,
      'number' | 'element' | 'label' | 'operation' | 'status' | 'attempt' | 'seconds'
    >)
  | { type: 'log'; number: number; label: string; operation: string; text: string };

/** `position` counts from 1 within the run. */
export type RunEvent = RunEventBody & { position: number; at: string };
