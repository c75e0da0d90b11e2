import { append } from '../tosca/collections.js';
import { type Diagnostics, messageOf, type Position, Refusal } from '../tosca/diagnostics.js';
import { attribute, parseXml, type XmlElement } from '../tosca/xml/xml-tree.js';
import { localName } from './elements.js';
import { type BpmnElement, createModdle, type ModdleContext, type ModdleWarning } from './moddle.js';
import type { PlanSource } from './plan.js';

export const MAX_PLAN_BYTES = 32 * 1024 ** 2;
export const PLAN_TOO_LARGE = 'The plan is larger than 32 MiB. Split it, and join the parts with call activities.';

const BPMN = 'http://www.omg.org/spec/BPMN/20100524/MODEL';
/** The ids that bpmn-moddle accepts. It drops an element with any other. */
const LEGAL_ID = /^([a-z][\w.-]*:)?[a-z_][\w.-]*$/i;
/** Comments and CDATA are matched only so that a diagram quoted in one is left alone. */
const DIAGRAM =
  /<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)|<((?:[\w.-]+:)?BPMNDiagram)(?=[\s/>])(?:[^<>]*\/>|.*?(?:<\/\1\s*>|$))/gs;

/** References that change what runs. Any other may dangle. */
const VITAL_REFERENCES = new Set(
  ['attachedTo', 'error', 'message', 'signal', 'activity', 'dataObject', 'eventDefinition', 'source', 'target']
    .map((name) => `bpmn:${name}Ref`)
    .concat('bpmn:default'),
);

/** A parsed plan, and the place to report what is wrong with its elements. */
export class PlanFile {
  readonly source: PlanSource;
  readonly context: ModdleContext;
  readonly #diagnostics: Diagnostics;
  readonly #tree: () => XmlElement;
  /** For an element that was saved without an id: how many such siblings of its kind precede it. */
  readonly #ranks = new Map<BpmnElement, number>();
  readonly #withoutId = new Map<XmlElement, Map<string, XmlElement[]>>();
  readonly #dangling = new Map<BpmnElement | undefined, ModdleWarning[]>();
  #byId: Map<string, XmlElement> | undefined;

  constructor(source: PlanSource, context: ModdleContext, tree: () => XmlElement, diagnostics: Diagnostics) {
    this.source = source;
    this.context = context;
    this.#tree = tree;
    this.#diagnostics = diagnostics;
    this.#giveIds(context.rootElement);
    for (const warning of context.warnings) append(this.#dangling, warning.element, warning);
  }

  error(code: string, message: string, element: BpmnElement): void {
    this.#diagnostics.add({ severity: 'error', code, message, ...this.at(element), element: ownerOf(element).id });
  }

  warning(code: string, message: string, element: BpmnElement): void {
    this.#diagnostics.add({ severity: 'warning', code, message, ...this.at(element), element: ownerOf(element).id });
  }

  at(element: BpmnElement): Position {
    return this.#xmlOf(ownerOf(element)).at;
  }

  /** The text of a reference that names no element. */
  danglingReference(element: BpmnElement, property: string): string | undefined {
    return this.#dangling
      .get(element)
      ?.find((warning) => warning.property === `bpmn:${property}`)
      ?.value?.trim();
  }

  #xmlOf(element: BpmnElement): XmlElement {
    const rank = this.#ranks.get(element);
    if (rank === undefined || !element.$parent) {
      this.#byId ??= new Map(bpmnElements(this.#tree()).map((xml) => [attribute(xml, 'id', '') ?? '', xml]));
      return (element.id && this.#byId.get(element.id)) || this.#tree();
    }
    const parent = this.#xmlOf(element.$parent);
    let kinds = this.#withoutId.get(parent);
    if (!kinds) {
      kinds = new Map();
      for (const child of parent.children) if (!attribute(child, 'id', '')) append(kinds, child.name, child);
      this.#withoutId.set(parent, kinds);
    }
    return kinds.get(localName(element))?.[rank] ?? parent;
  }

  #giveIds(parent: BpmnElement): void {
    const { elementsById } = this.context;
    const counts = new Map<string, number>();
    for (const element of [parent.rootElements, parent.flowElements, parent.artifacts].flatMap((list) => list ?? [])) {
      if (!element.id) {
        const rank = counts.get(element.$type) ?? 0;
        counts.set(element.$type, rank + 1);
        element.id = `${localName(element)}_${this.#ranks.size + 1}`;
        while (elementsById[element.id]) element.id += '_';
        elementsById[element.id] = element;
        this.#ranks.set(element, rank);
      }
      if (element.flowElements) this.#giveIds(element);
    }
  }
}

/** The element that a modeler can select: the task, say, that a mapping or an event definition belongs to. */
function ownerOf(element: BpmnElement): BpmnElement {
  let owner = element;
  while (owner.$parent && !isSelectable(owner)) owner = owner.$parent;
  return owner;
}

function isSelectable(element: BpmnElement): boolean {
  return ['bpmn:FlowElement', 'bpmn:Process', 'bpmn:MessageFlow'].some((type) => element.$instanceOf(type));
}

/** Parses all but the diagram. Undefined if the file is too broken to look further. */
export async function readPlan(
  source: PlanSource,
  generated: boolean,
  diagnostics: Diagnostics,
): Promise<PlanFile | undefined> {
  const { file } = source;
  if (Buffer.byteLength(source.xml) > MAX_PLAN_BYTES) {
    diagnostics.error('too-large', PLAN_TOO_LARGE, { file });
    return undefined;
  }
  if (/[\0\uFFFD]/.test(source.xml)) {
    diagnostics.error('not-utf8', 'This file is not UTF-8 text. Save it with the encoding UTF-8.', { file });
    return undefined;
  }
  const xml = withoutDiagram(source.xml.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
  // bpmn-moddle keeps no lines and forgives broken XML. A generated plan needs the second parse only for a finding.
  let root: XmlElement | undefined;
  const tree = () => (root ??= parseXml(xml, file));
  try {
    if (!generated && !checkDocument(tree(), diagnostics)) return undefined;
    const plan = new PlanFile(source, await createModdle().fromXML(xml), tree, diagnostics);
    for (const warning of plan.context.warnings) reportLoss(warning, plan, diagnostics);
    return plan;
  } catch (error) {
    if (error instanceof Refusal) for (const diagnostic of error.diagnostics) diagnostics.add(diagnostic);
    else diagnostics.error('not-bpmn', `This is not a BPMN 2.0 file: ${messageOf(error)}.`, { file });
    return undefined;
  }
}

function withoutDiagram(xml: string): string {
  return xml.replace(DIAGRAM, (found, tag?: string) => (tag ? '\n'.repeat(found.split('\n').length - 1) : found));
}

function bpmnElements(root: XmlElement): XmlElement[] {
  const elements = [root];
  for (const { children } of elements) for (const child of children) if (child.namespace === BPMN) elements.push(child);
  return elements;
}

function checkDocument(root: XmlElement, diagnostics: Diagnostics): boolean {
  if (root.name !== 'definitions' || root.namespace !== BPMN) {
    const message = `This is not a BPMN 2.0 file: its root must be "definitions" in the namespace ${BPMN}.`;
    diagnostics.error('not-bpmn', message, root.at);
    return false;
  }
  const seen = new Set<string>();
  let sound = true;
  for (const xml of bpmnElements(root)) {
    const id = attribute(xml, 'id', '');
    if (!id) continue;
    if (seen.has(id) || !LEGAL_ID.test(id)) {
      const message = seen.has(id)
        ? `The id "${id}" is used twice. Give each element its own.`
        : `The id "${id}" is not allowed. Begin with a letter, and use only A to Z, digits, "_", "-" and ".".`;
      diagnostics.add({ severity: 'error', code: 'bad-id', message, ...xml.at, element: id });
      sound = false;
    }
    seen.add(id);
  }
  return sound;
}

/** bpmn-moddle drops what it cannot read, with a warning. A plan must not run without it. */
function reportLoss(warning: ModdleWarning, plan: PlanFile, diagnostics: Diagnostics): void {
  const { element, property = '', value, error, message } = warning;
  if (error) {
    const tag = /^unparsable content <([^\s/>]+)/.exec(message)?.[1];
    const line = Number(/\n\tline: (\d+)/.exec(message)?.[1] ?? 0) + 1;
    const problem = `The element <${tag}> cannot be read here (${error.message}). Correct or remove it.`;
    if (tag) diagnostics.error('unreadable-element', problem, { file: plan.source.file, line });
  } else if (element && (property.startsWith('tosca:') || element.$type.startsWith('tosca:'))) {
    plan.error('unknown-extension', `A ${localName(element)} has no attribute "${property}". Remove it.`, element);
  } else if (element && VITAL_REFERENCES.has(property) && value && !isDecoration(element)) {
    const problem = `Its ${property.slice('bpmn:'.length)} names "${value}", but no element has that id.`;
    plan.error('dangling-reference', problem, element);
  }
}

function isDecoration(element: BpmnElement): boolean {
  return element.$instanceOf('bpmn:Association') || !ownerOf(element).$instanceOf('bpmn:FlowElement');
}
