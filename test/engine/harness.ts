import { setImmediate } from 'node:timers/promises';
import { Catalog } from '../../src/bpmn/catalog.js';
import { preparePlan } from '../../src/bpmn/prepare-plan.js';
import type { CallResult, ElementEvent, JournalEntry, OperationCall } from '../../src/engine/contract.js';
import { startRun } from '../../src/engine/start-run.js';
import { definitions, process } from './drawing.js';

const any = { type: { base: 'any' } };
const work = { interface: 'Probe', name: 'work', inputs: [], outputs: [], implementations: [{}] };
const app = {
  name: 'app',
  types: [],
  kind: 'component',
  properties: {},
  attributes: { runs: any, password: any },
  capabilities: [],
  artifacts: [],
  operations: [work],
};
const catalog = new Catalog([{ nodes: [app], relationships: [] }]);

/** Prepares a plan for one node, `app`. `others` are the files that it may call. */
export async function bind(xml: string, others: Record<string, string> = {}) {
  const findPlan = async (name: string) => others[name] && { file: name, xml: others[name] };
  const { plan, diagnostics } = await preparePlan({ file: 'plan.bpmn', xml }, { catalog, findPlan });
  if (!plan) throw new Error(diagnostics.map(({ message }) => message).join('\n'));
  return plan;
}

export const planOf = (...content: string[]) => bind(definitions(process('plan', ...content)));

export const done = (outputs = {}): CallResult => ({ status: 'done', outputs });
export const failed = (code = 'broken', catchable = true): CallResult => ({
  status: 'failed',
  failure: { code, message: `it is ${code}`, catchable },
});

type Behaviour = (call: OperationCall) => CallResult | Promise<CallResult>;

export interface Options {
  inputs?: object;
  /** The journal of an earlier run. It is added to. */
  journal?: JournalEntry[];
  nodes?: object;
  /** By task id. Any other task is done at once. */
  tasks?: Record<string, Behaviour | 'held'>;
  otherwise?: Behaviour | 'held';
}

/** Starts a run whose operations do as the test says. A `held` one lasts until `finish`. */
export function launch(
  plan,
  { inputs = {}, journal = [], nodes = {}, tasks = {}, otherwise = () => done() }: Options = {},
) {
  const calls: OperationCall[] = [];
  const held = new Map<OperationCall, (result: CallResult) => void>();
  const events: ElementEvent[] = [];
  const waits = [];
  const controller = new AbortController();
  const execution = startRun({
    plan,
    inputs,
    journal: { recorded: [...journal], append: (entry) => journal.push(JSON.parse(JSON.stringify(entry))) },
    async invokeOperation(call) {
      calls.push(call);
      const behaviour = tasks[call.element] ?? otherwise;
      return behaviour === 'held' ? new Promise((resolve) => held.set(call, resolve)) : behaviour(call);
    },
    readNode: (name) => nodes[name],
    signal: controller.signal,
    onElement: (event) => events.push(event),
    onWaits: (list) => waits.push(list),
  });
  return {
    outcome: execution.outcome,
    journal,
    calls,
    held,
    events,
    waits,
    /** The ids of the tasks called so far. */
    get ran() {
      return calls.map((call) => call.element);
    },
    async finish(id: string, result = done()) {
      await setImmediate();
      const call = [...held.keys()].find(({ element }) => element === id);
      if (!call) throw new Error(`${id} is not running`);
      held.get(call)(result);
      held.delete(call);
      await setImmediate();
    },
    cancel: () => controller.abort(),
    approve: (task?: string, variables = {}, approved = true) =>
      execution.answer({ kind: 'approval', task, approved, variables }),
    send: (name: string, variables = {}) => execution.answer({ kind: 'message', name, variables }),
  };
}

/** Runs a plan to its outcome. */
export async function run(plan, options?: Options) {
  const running = launch(await plan, options);
  const outcome = await running.outcome;
  return { ...running, ...outcome };
}

/** An operation that lasts until its `signal` aborts. */
export const untilAborted: Behaviour = ({ signal }) =>
  new Promise((resolve) => {
    if (signal.aborted) resolve({ status: 'stopped' });
    signal.addEventListener('abort', () => resolve({ status: 'stopped' }));
  });
