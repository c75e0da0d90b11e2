import type { FailurePolicy } from '../../../service-tasks/invoke-operation.js';
import type { PlanSource } from '../../bpmn/plan.js';
import type { Model } from '../../model/model.js';
import type { PlanOptions } from '../../planning/changes.js';
import type { DataGuard } from '../../planning/data-loss.js';
import type { StepGraph } from '../../planning/step-graph.js';
import type { Values } from '../../tosca/value.js';
import type { GivenInputs } from '../inputs.js';
import type { SuppliedPlan } from '../plans.js';
import type { OpenCsar } from '../releases.js';
import type { RunKind } from '../runs/run.js';

/** What every changing use case takes. */
export interface ChangeRequest extends GivenInputs {
  /** Runs instead of the generated plan. */
  plan?: SuppliedPlan;
  /** Lets the CSAR's code run on this machine. */
  allowLocal?: boolean;
  /** The stateful nodes whose data may be lost. */
  discardData?: string[];
}

/** What a use case wants: two models, and how to get from one to the other. */
export interface Intent {
  kind: RunKind;
  title: string;
  current: Model;
  target: Model;
  options?: PlanOptions;
  policy?: FailurePolicy;
  /** Whose data must not be lost. Absent where removal is the very point. */
  protects?: DataGuard['protects'];
  /** A plan of the CSAR, or steps, that stand in for the difference between the models. */
  source?: PlanSource;
  steps?: StepGraph;
  /** Inputs for every operation that is called. */
  overrides?: Values;
  /** The inputs that the use case has taken for itself. */
  consumed?: string[];
  /** The CSAR that the target's release was just made from. */
  csar?: OpenCsar;
}
