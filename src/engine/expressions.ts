import { evaluateFeel, FeelError, feelin } from '../bpmn/feel.js';
import type { Mapping, PlanValue } from '../bpmn/plan.js';
import { asText, isMap, own, type Value, type Values } from '../tosca/value.js';
import { describe, type FlowNode } from './graph.js';
import type { Place } from './place.js';
import { DataError } from './plan-error.js';
import type { Variables } from './variables.js';

/** An expression needs only this much of a place. */
type Site = Pick<Place, 'process' | 'variables'> & { node: Pick<FlowNode, 'id' | 'label'> };

/** FEEL's clock functions, and the functions that turn their text back into a value. */
const clocks = { now: 'date and time', today: 'date' };

export function dataError({ node }: Site, problem: string, code = 'bad-value'): DataError {
  return new DataError(code, `${describe(node)}: ${problem}`, node.id);
}

/** Evaluates FEEL over the variables and `extra`. What it reads of the model and the clock is journalled. */
export function evaluate(site: Site, expression: string, extra?: Values): Value {
  const { run, plan } = site.process;
  const context: Record<string, unknown> = { ...site.variables.all(), ...extra };
  const names = plan.nodesRead.get(expression);
  if (names) {
    const wanted = attributeFilter(expression);
    context.nodes = Object.fromEntries(names.map((name) => [name, readNode(site, name, wanted)]));
  }
  for (const [clock, parser] of Object.entries(clocks)) {
    if (!new RegExp(`\\b${clock}\\s*\\(`).test(expression)) continue;
    const text = run.history.read(site.node.id, clock, () => evaluateFeel(`${clock}()`, {}));
    context[clock] = () => feelin().evaluate(`${parser}(text)`, { text }).value;
  }
  try {
    return evaluateFeel(expression, context as Values);
  } catch (error) {
    throw error instanceof FeelError ? dataError(site, error.message, 'bad-expression') : error;
  }
}

export function holds(site: Site, condition: string, extra?: Values): boolean {
  const value = evaluate(site, condition, extra);
  if (typeof value !== 'boolean') throw dataError(site, `the condition "${condition}" gives neither true nor false.`);
  return value;
}

export function valueOf(site: Site, from: PlanValue, extra?: Values): Value {
  return 'feel' in from ? evaluate(site, from.feel, extra) : from.value;
}

export function mapped(site: Site, mappings: Mapping[] | undefined, extra?: Values): Values {
  return Object.fromEntries((mappings ?? []).map(({ name, from }) => [name, valueOf(site, from, extra)]));
}

/** Applies the output mappings of an element that is not a bound task. A sub-process's see the variables `inside`. */
export function mapOutputs(site: Site, inside = site.variables): void {
  site.variables.assign(mapped({ ...site, variables: inside }, site.process.plan.mappings.get(site.node.id)?.outputs));
}

/** The variables inside a sub-process: its input mappings hide those outside. */
export function variablesInside(site: Site): Variables {
  return site.variables.with(mapped(site, site.process.plan.mappings.get(site.node.id)?.inputs));
}

/** A selector gives a number, text, or an item of `nodes.NAME.instances`. */
export function instanceOf(site: Site, selector: PlanValue): string {
  const value = valueOf(site, selector);
  const instance = isMap(value) ? own(value, 'instance') : value;
  if (typeof instance === 'number' || (typeof instance === 'string' && instance !== '')) return asText(instance);
  throw dataError(site, 'the instance must be a number, text, or an item of nodes.NAME.instances.');
}

/** The wanted attributes of a node. Only they are journalled. */
export function readNode(site: Site, name: string, wanted: (attribute: string) => boolean): Values {
  const { run } = site.process;
  return run.history.read(site.node.id, `nodes.${name}`, () => {
    const attributes = run.readNode(name);
    if (!attributes) throw dataError(site, `there is no node "${name}".`, 'unknown-node');
    return Object.fromEntries(Object.entries(attributes).filter(([attribute]) => wanted(attribute)));
  });
}

/** An expression that always goes on to an attribute, as in `nodes.db.port`, can only need those that it spells. */
function attributeFilter(expression: string): (attribute: string) => boolean {
  const uses = expression.split(/\bnodes\b/).slice(1);
  const spellsAll = uses.every((rest) => /^\.\w+(-\w+)*\.\w/.test(rest));
  return (attribute) => !spellsAll || expression.includes(attribute);
}
