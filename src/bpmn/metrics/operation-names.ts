import { attribute, type XmlElement } from '../../tosca/xml/xml-tree.js';
import { MAX_LABEL_LENGTH, splits } from '../bind/operations.js';
import { fold } from '../catalog.js';
import { parseRef } from '../operation-ref.js';
import { extension, isOperation, ownElements, type PlanDocument } from './plan-document.js';

/**
 * Names the operations of each plan `Node.operation`, however they are written. There is no CSAR to ask, so a label
 * that can be read in several ways is read with a node that some `tosca:` reference among the plans names.
 */
export function operationNames(documents: readonly PlanDocument[]): Map<XmlElement, string> {
  const texts = documents.flatMap(({ root, language }) =>
    ownElements(root)
      .filter((element) => isOperation(element, language))
      .map((element) => ({ element, text: language === 'bpmn' ? taskText(element) : invokeText(element) })),
  );
  const nodes = new Set(texts.flatMap(({ text }) => parseRef(text)?.target ?? []).map(fold));
  const spellings = new Map<string, string>();
  return new Map(
    texts.map(({ element, text }) => {
      const name = nameOf(text, nodes);
      if (!spellings.has(fold(name))) spellings.set(fold(name), name);
      return [element, spellings.get(fold(name)) ?? name];
    }),
  );
}

function taskText(task: XmlElement): string {
  const type = attribute(extension(task, 'taskDefinition'), 'type');
  const bound = [attribute(task, 'implementation'), attribute(task, 'topic'), type].find(
    (text) => text !== undefined && /[./:\s]/.test(text),
  );
  return bound ?? (attribute(task, 'name')?.trim() || attribute(task, 'id')) ?? task.name;
}

function invokeText(invoke: XmlElement): string {
  return `${attribute(invoke, 'partnerLink') ?? ''}.${attribute(invoke, 'operation') ?? ''}`;
}

function nameOf(text: string, nodes: ReadonlySet<string>): string {
  const ref = parseRef(text);
  if (ref) return `${ref.target}${ref.instance === undefined ? '' : `[${ref.instance}]`}.${ref.operation}`;
  const label = text.replace(/\s+/g, ' ').trim();
  if (label.length > MAX_LABEL_LENGTH) return label;
  const dotted = splits(label, './').map(([node, rest]) => ({
    node,
    operation: splits(rest, './').at(-1)?.[1] ?? rest,
  }));
  const spoken = splits(label, ' ').map(([operation, node]) => ({ node, operation }));
  const readings = [...dotted, ...spoken];
  // A sentence of three words or more is more likely prose than "operation Node".
  const likeliest = spoken.length === 0 ? dotted[0] : spoken.length === 1 ? spoken[0] : undefined;
  const reading = readings.find(({ node }) => nodes.has(fold(node))) ?? likeliest;
  return reading ? `${reading.node}.${reading.operation}` : label;
}
