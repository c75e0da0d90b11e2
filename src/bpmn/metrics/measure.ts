import type { XmlElement } from '../../tosca/xml/xml-tree.js';
import { controlFlowComplexity } from './complexity.js';
import { isOperation, ownElements, type PlanDocument } from './plan-document.js';

/** Only `elementsWithDiagram` and `bytes` include the diagram. */
export interface Figures {
  elements: number;
  elementsWithDiagram: number;
  /** Without namespace declarations. */
  attributes: number;
  bytes: number;
  operations: number;
  /** To two decimals. Null if there is no operation. */
  elementsPerOperation: number | null;
  /** Of the XML. The root is 1. */
  depth: number;
  controlFlowComplexity: number;
  /** Elements by name, the most frequent first. An extension's name has its prefix. */
  kinds: Record<string, number>;
}

export function measure(document: PlanDocument): Figures {
  const { root, language, bytes } = document;
  const counts = { elements: 0, elementsWithDiagram: 0, attributes: 0, depth: 0 };
  const kinds = new Map<string, number>();
  const pending = [{ element: root, depth: 1, inDiagram: false }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { element, depth } = next;
    const inDiagram = next.inDiagram || element.name === 'BPMNDiagram';
    for (const child of element.children) pending.push({ element: child, depth: depth + 1, inDiagram });
    counts.elementsWithDiagram += 1;
    if (inDiagram) continue;
    counts.elements += 1;
    counts.attributes += element.attributes.length;
    counts.depth = Math.max(counts.depth, depth);
    tally(kinds, kindOf(element, root), 1);
  }
  const operations = ownElements(root).filter((element) => isOperation(element, language)).length;
  return completed({ ...counts, bytes, operations, controlFlowComplexity: controlFlowComplexity(document) }, kinds);
}

/** The figures of several plans together: sums, and the greatest depth. */
export function total(plans: readonly Figures[]): Figures {
  const sum = (name: Exclude<keyof Counts, 'depth'>): number => plans.reduce((all, plan) => all + plan[name], 0);
  const kinds = new Map<string, number>();
  for (const [kind, count] of plans.flatMap((plan) => Object.entries(plan.kinds))) tally(kinds, kind, count);
  const counts = {
    elements: sum('elements'),
    elementsWithDiagram: sum('elementsWithDiagram'),
    attributes: sum('attributes'),
    depth: plans.reduce((deepest, { depth }) => Math.max(deepest, depth), 0),
    bytes: sum('bytes'),
    operations: sum('operations'),
    controlFlowComplexity: sum('controlFlowComplexity'),
  };
  return completed(counts, kinds);
}

type Counts = Omit<Figures, 'elementsPerOperation' | 'kinds'>;

function completed(counts: Counts, kinds: Map<string, number>): Figures {
  const { elements, operations } = counts;
  return {
    ...counts,
    elementsPerOperation: operations === 0 ? null : Math.round((100 * elements) / operations) / 100,
    kinds: Object.fromEntries([...kinds].sort(([a, one], [b, other]) => other - one || (a < b ? -1 : 1))),
  };
}

function tally(kinds: Map<string, number>, kind: string, count: number): void {
  kinds.set(kind, (kinds.get(kind) ?? 0) + count);
}

function kindOf({ name, namespace, prefixes }: XmlElement, root: XmlElement): string {
  if (namespace === root.namespace) return name;
  for (const [prefix, declared] of prefixes) if (declared === namespace && prefix !== '') return `${prefix}:${name}`;
  return name;
}
