import { Catalog } from '../../src/bpmn/catalog.js';
import { preparePlan } from '../../src/bpmn/prepare-plan.js';
import { startRun } from '../../src/engine/start-run.js';

const text = { base: 'string' };

function node(name) {
  const operation = (operationName, inputs = []) => ({
    interface: 'Admin',
    name: operationName,
    inputs,
    outputs: [{ name: 'file' }],
    implementations: [{}],
  });
  const operations = [
    ...['create', 'configure', 'start', 'stop', 'test'].map((plain) => operation(plain)),
    operation('backup', [{ name: 'level', type: { base: 'any' }, required: false }]),
    operation('restore', [{ name: 'file', type: text, required: true }]),
    { ...operation('idle'), implementations: [] },
  ];
  const attributes = { port: { type: text }, file: { type: text } };
  return {
    name,
    types: [],
    kind: 'component',
    properties: {},
    attributes,
    capabilities: [],
    artifacts: [],
    stateful: false,
    operations,
  };
}

/** A topology for plans to name. */
export const shop = { name: 'shop', nodes: ['web', 'db', 'cache.eu-1'].map(node), relationships: [] };

/**
 * Validates a plan for the shop and runs it on the engine. Each operation ends after a turn of the event loop, with
 * the output `file`, unless `failing` names it. `trace` has each call as `Node[instance].operation`.
 */
export async function runOnShop(xml, { inputs = {}, failing = [], approved = true, plans = {} } = {}) {
  const findPlan = async (name) => plans[name] && { file: name, xml: plans[name] };
  const { plan, diagnostics } = await preparePlan(
    { file: 'plan.bpmn', xml },
    { catalog: new Catalog([shop]), findPlan },
  );
  if (diagnostics.length > 0) throw new Error(diagnostics.map(({ message }) => message).join('\n'));

  const defaults = Object.fromEntries(plan.inputs.map((input) => [input.name, input.default ?? null]));
  const [calls, trace, entries] = [[], [], []];
  let [running, mostAtOnce] = [0, 0];
  const start = () =>
    startRun({
      plan,
      inputs: { ...defaults, ...inputs },
      journal: { recorded: [...entries], append: (entry) => entries.push(entry) },
      signal: new AbortController().signal,
      readNode: () => ({ port: '80', instances: [{ instance: '1' }, { instance: '2' }] }),
      async invokeOperation(call) {
        const { target, instance, operation } = call.ref;
        const name = `${target}${instance ? `[${instance}]` : ''}.${operation}`;
        calls.push(call);
        trace.push(name);
        mostAtOnce = Math.max(mostAtOnce, ++running);
        await new Promise((resolve) => setImmediate(resolve));
        running--;
        if (!failing.includes(name)) return { status: 'done', outputs: { file: `${target}.tar` } };
        return { status: 'failed', failure: { code: 'script-failed', message: name, catchable: true } };
      },
    });

  let outcome = await start().outcome;
  if (outcome.status === 'waiting') {
    trace.push(outcome.waits[0].name);
    const resumed = start();
    await resumed.answer({ kind: 'approval', approved, variables: {} });
    outcome = await resumed.outcome;
  }
  return { plan, outcome, calls, trace: trace.join(' '), mostAtOnce };
}
