import { parse } from 'node:path';
import { type Diagnostic, Diagnostics, suggestion } from '../../tosca/diagnostics.js';
import { own } from '../../tosca/value.js';
import { loadFeel } from '../feel.js';
import { formatRef } from '../operation-ref.js';
import { extensionElements, mappingElements, writeToModel } from '../write/data.js';
import { writeDocument } from '../write/document.js';
import { connect, type Flow, type FlowNode, Ids } from '../write/flow.js';
import type { XmlElement } from '../write/xml.js';
import { WineryData } from './winery-data.js';
import { readWineryElements, titleOf, type WineryElement } from './winery-elements.js';

const tags: Record<string, string> = {
  StartEvent: 'startEvent',
  EndEvent: 'endEvent',
  ToscaNodeManagementTask: 'serviceTask',
  ExclusiveGateway: 'exclusiveGateway',
  ExclusiveGatewayEnd: 'exclusiveGateway',
  ParallelGateway: 'parallelGateway',
};

/** BPMN for a plan in Winery's JSON. There is no `xml` if a diagnostic is an error. */
export async function convertWineryPlan(source: {
  file: string;
  text: string;
}): Promise<{ xml?: string; diagnostics: Diagnostic[] }> {
  await loadFeel();
  const diagnostics = new Diagnostics();
  const elements = readWineryElements(source, diagnostics).filter((element) => !isPlaceholder(element));
  const xml = diagnostics.hasErrors ? undefined : new Conversion(elements, diagnostics).write(source.file);
  return { xml, diagnostics: diagnostics.list };
}

/** Winery saves an element without type or content in each plan. */
function isPlaceholder({ type, name, connections, input, output }: WineryElement): boolean {
  return type === '' && name === '' && connections.length + input.length + output.length === 0;
}

class Conversion {
  readonly #ids = new Ids();
  readonly #flow: Flow = { nodes: [], links: [] };
  readonly #nodes = new Map<string, FlowNode>();
  readonly #parameters: XmlElement[] = [];
  readonly #data: WineryData;

  constructor(
    private readonly elements: WineryElement[],
    private readonly diagnostics: Diagnostics,
  ) {
    this.#data = new WineryData(elements, diagnostics);
  }

  write(file: string): string | undefined {
    const starts = this.elements.filter(({ type }) => type === 'StartEvent');
    if (starts.length !== 1) {
      this.diagnostics.error('start-event', `The plan has ${starts.length} start events. Give it exactly one.`, {
        file,
      });
    }
    // The layout begins with the first node.
    for (const element of new Set([...starts, ...this.elements])) this.#addNode(element);
    for (const element of this.elements) this.#addLinks(element);
    if (this.diagnostics.hasErrors) return undefined;
    this.#reportUnreached();
    const children = extensionElements(this.#parameters);
    return writeDocument({ name: parse(file).name, flow: this.#flow, children }, this.#ids);
  }

  #addNode(element: WineryElement): void {
    const { id, type, name, at } = element;
    const tag = own(tags, type) ?? '';
    if (tag === '') {
      const message = `${titleOf(element)} has the unknown type "${type}".${suggestion(type, Object.keys(tags))}`;
      this.diagnostics.error('unknown-element', message, at);
    }
    if (this.#nodes.has(id))
      this.diagnostics.error('duplicate-id', `Two elements have the id "${id}". Change one.`, at);
    const node: FlowNode = { id: this.#ids.from(name || id), tag, name: name === type ? undefined : name };
    this.#nodes.set(id, node);
    this.#flow.nodes.push(node);
    if (tag === 'serviceTask') this.#bindTask(element, node);
    else this.#addPlanParameters(element, tag);
  }

  #bindTask(element: WineryElement, task: FlowNode): void {
    const { node_template: target, node_operation: operation, at } = element;
    if (target === '' || operation === '') {
      this.diagnostics.error('unbound-task', `${titleOf(element)} needs a node_template and a node_operation.`, at);
    }
    const { mappings, writes } = this.#data.outputs(element);
    task.name ||= `${operation} ${target}`;
    task.attributes = { implementation: formatRef({ target, interface: element.interface || undefined, operation }) };
    task.children = extensionElements([
      ...mappingElements('input', this.#data.inputs(element)),
      ...mappingElements('output', mappings),
    ]);
    for (const name of writes) writeToModel(this.#flow, this.#ids, task, name);
  }

  #addPlanParameters(element: WineryElement, tag: string): void {
    const unused = [...(tag === 'startEvent' ? [] : element.output), ...(tag === 'endEvent' ? [] : element.input)];
    for (const [name] of unused) {
      const message = `${titleOf(element)} cannot have the parameter "${name}", so it is left out.`;
      this.diagnostics.warning('not-converted', message, element.at);
    }
    if (tag === 'startEvent') this.#parameters.push(...this.#data.planInputs(element));
    if (tag !== 'endEvent') return;
    if (element.input.length > 0 && this.elements.some((other) => other !== element && other.type === element.type)) {
      const message = `The outputs of ${titleOf(element)} would apply at every end. Lead all paths to one end event.`;
      this.diagnostics.error('several-ends', message, element.at);
    }
    this.#parameters.push(...mappingElements('output', this.#data.inputs(element)));
  }

  #addLinks(element: WineryElement): void {
    const { connections, conditions, at } = element;
    const from = this.#nodes.get(element.id)!;
    const decides = from.tag === 'exclusiveGateway' && connections.length > 1;
    // The first flow whose condition holds is taken, so flows keep the order of their conditions.
    const targets = new Set([
      ...conditions.map(({ id }) => id).filter((id) => connections.includes(id)),
      ...connections,
    ]);
    for (const target of targets) {
      const to = this.#nodes.get(target);
      if (!to) {
        this.diagnostics.error(
          'unknown-element',
          `${titleOf(element)} leads to "${target}", which is not in the plan. Connect it again.`,
          at,
        );
        continue;
      }
      const branch = conditions.find(({ id }) => id === target);
      const link = connect(this.#flow, this.#ids, from, to);
      if (decides && branch?.default && !from.attributes) from.attributes = { default: link.id };
      else if (branch?.condition.trim()) link.name = link.condition = this.#data.condition(element, branch.condition);
      else if (decides) {
        this.diagnostics.error(
          'missing-condition',
          `The branch from ${titleOf(element)} to "${to.name ?? target}" needs a condition, or to be the only default.`,
          at,
        );
      }
    }
    for (const { id, condition, default: isDefault } of conditions) {
      if (condition.trim() === '' || (targets.has(id) && !(decides && isDefault))) continue;
      const message = `The condition "${condition}" of ${titleOf(element)} is left out: its branch is the default, or is not connected.`;
      this.diagnostics.warning('not-converted', message, at);
    }
  }

  #reportUnreached(): void {
    const byId = new Map(this.elements.map((element) => [element.id, element]));
    const reached = new Set(this.elements.filter(({ type }) => type === 'StartEvent'));
    for (const { connections } of reached) for (const id of connections) reached.add(byId.get(id)!);
    for (const element of this.elements.filter((candidate) => !reached.has(candidate))) {
      const message = `No path from the start leads to ${titleOf(element)}. Connect it before you run the plan.`;
      this.diagnostics.warning('unreachable', message, element.at);
    }
  }
}
