import { refusal } from '../../tosca/diagnostics.js';
import { attribute, parseXml, type XmlElement } from '../../tosca/xml/xml-tree.js';
import type { PlanSource } from '../plan.js';

export type Language = 'bpmn' | 'bpel';

/** A plan as it was written. Unlike a plan that is to run, it is neither bound nor validated. */
export interface PlanDocument {
  file: string;
  language: Language;
  bytes: number;
  root: XmlElement;
}

const ROOTS: { language: Language; name: string; namespace: RegExp }[] = [
  { language: 'bpmn', name: 'definitions', namespace: /^https?:\/\/www\.omg\.org\/spec\/BPMN\// },
  { language: 'bpel', name: 'process', namespace: /\/wsbpel\/2\.0\/process\/|\/business-process\/?$/ },
];

const OPERATION_KINDS: Record<Language, string[]> = {
  bpmn: ['task', 'serviceTask', 'sendTask', 'scriptTask'],
  bpel: ['invoke'],
};

/** `bytes` is the size as stored, which differs from the text's if the file is not UTF-8. */
export function readDocument({ file, xml }: PlanSource, bytes = Buffer.byteLength(xml)): PlanDocument {
  const root = parseXml(xml, file);
  const language = ROOTS.find(({ name, namespace }) => root.name === name && namespace.test(root.namespace))?.language;
  if (language) return { file, language, bytes, root };
  const message = `This is neither BPMN 2.0 nor BPEL: its root is "${root.name}" in the namespace "${root.namespace}". Give a plan, or a CSAR that holds one.`;
  throw refusal('not-a-plan', message, root.at);
}

/** The children that belong to the element's own language, as opposed to extensions. */
export function ownChildren({ children, namespace }: XmlElement): XmlElement[] {
  return children.filter((child) => child.namespace === namespace);
}

/** The element and all below it that its language defines, parents first. A BPEL literal is data, not language. */
export function ownElements(top: XmlElement): XmlElement[] {
  const found = [top];
  for (const element of found) {
    if (element.name !== 'literal') for (const child of ownChildren(element)) found.push(child);
  }
  return found;
}

/** Whether it does work outside the engine. A FEEL script only computes a variable. */
export function isOperation(element: XmlElement, language: Language): boolean {
  if (!OPERATION_KINDS[language].includes(element.name)) return false;
  if (element.name !== 'scriptTask') return true;
  const format = attribute(element, 'scriptFormat')?.trim().toLowerCase();
  return format !== 'feel' && extension(element, 'script') === undefined;
}

export function extension(element: XmlElement, name: string): XmlElement | undefined {
  return element.children
    .find((child) => child.name === 'extensionElements')
    ?.children.find((child) => child.name === name);
}
