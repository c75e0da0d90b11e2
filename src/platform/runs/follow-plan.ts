import { targetsTopology } from '../../bpmn/bind/topology-operations.js';
import type { BoundPlan } from '../../bpmn/plan.js';
import type { CallResult, Execution, OperationCall } from '../../engine/contract.js';
import { startRun } from '../../engine/start-run.js';
import { required } from '../../model/model.js';
import { Refusal } from '../../tosca/diagnostics.js';
import { own } from '../../tosca/value.js';
import { bindPlans, catalogOf } from '../plans.js';
import { readNode } from './read-node.js';
import { CHECK_PART } from './run.js';
import type { Session } from './session.js';

export interface Following {
  signal: AbortSignal;
  /** Nothing more may begin. */
  halted?: AbortSignal;
  /** Saves binding the plan again. */
  bound?: BoundPlan;
}

/** Runs one part of a run on the engine, from its journal onwards. */
export async function followPlan(
  session: Session,
  key: string,
  { signal, halted, bound }: Following,
): Promise<Execution> {
  const { spec, recorder, invoker } = session;
  const part = spec.parts[key]!;
  const { before, target } = required(session.models, key);
  const catalog = catalogOf(before, target);
  let plan = bound;
  if (!plan) {
    const prepared = await bindPlans(part, catalog, Object.keys(part.inputs));
    plan = prepared.plan;
    if (!plan) throw new Refusal(prepared.diagnostics);
  }

  const invokeOperation = async (engineCall: OperationCall): Promise<CallResult> => {
    const callKey = `${key}/${engineCall.key}`;
    const call = {
      ...engineCall,
      key: callKey,
      inputs: { ...engineCall.inputs, ...spec.overrides['*'], ...own(spec.overrides, callKey) },
      halted: halted ? AbortSignal.any([halted, engineCall.halted]) : engineCall.halted,
    };
    if (targetsTopology(call.ref, catalog)) return (await import('./topology-tasks.js')).runTopologyTask(session, call);
    const result = await invoker.invokeOperation(session.course(key), call);
    // A check that fails has found what is to be healed.
    return result.status === 'failed' && key.endsWith(CHECK_PART) ? { status: 'done', outputs: {} } : result;
  };
  const isMain = key === spec.main;
  return startRun({
    plan,
    inputs: part.inputs,
    journal: recorder.journal(key),
    invokeOperation,
    readNode: (name) => readNode(session.course(key), name),
    signal,
    onElement: (event) => recorder.emit({ type: 'element', ...event, ...(!isMain && { part: key }) }),
    onWaits: (waits) => isMain && session.saveRun({ waits }),
  });
}
