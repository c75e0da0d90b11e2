import { attribute, childAt, childrenAt, type XmlElement } from '../../tosca/xml/xml-tree.js';
import { Graph } from '../validate/graph.js';
import { ownChildren, ownElements, type PlanDocument } from './plan-document.js';

/** The instant at which an element begins or ends. Only a beginning has `begins`. */
export interface Instant {
  begins?: XmlElement;
  next: Instant[];
}

type SpanOf = (element: XmlElement) => { begin: Instant; end: Instant };

const BPEL_HANDLERS = ['faultHandlers', 'catch', 'catchAll', 'compensationHandler', 'terminationHandler'];

/** What can come after what; for a repeated activity, within one round. Unreachable elements are vertices too. */
export function flowGraph({ language, root }: PlanDocument): Graph<Instant> {
  const elements = ownElements(root);
  const spans = new Map<XmlElement, ReturnType<SpanOf>>();
  const spanOf: SpanOf = (element) => {
    let span = spans.get(element);
    if (!span) {
      const end = { next: [] };
      span = { begin: { begins: element, next: [end] }, end };
      spans.set(element, span);
    }
    return span;
  };
  for (const parent of elements) {
    // Backwards, so that the graph numbers unordered elements as the file does.
    for (const child of ownChildren(parent).toReversed()) {
      spanOf(parent).begin.next.push(spanOf(child).begin);
      spanOf(child).end.next.push(spanOf(parent).end);
    }
  }
  if (language === 'bpmn') orderBpmn(elements, spanOf);
  else orderBpel(elements, spanOf);
  return new Graph(spanOf(root).begin, ({ next }) => next);
}

function orderBpmn(elements: XmlElement[], spanOf: SpanOf): void {
  const byId = new Map(elements.map((element) => [attribute(element, 'id') ?? element, element]));
  const named = (element: XmlElement, reference: string) =>
    byId.get(attribute(element, reference)?.replace(/^.*:/, '') ?? '');
  for (const scope of elements) {
    const links = meetingPoints();
    for (const element of ownChildren(scope)) {
      const [source, target] =
        element.name === 'boundaryEvent'
          ? [named(element, 'attachedToRef'), element]
          : [named(element, 'sourceRef'), named(element, 'targetRef')];
      const orders = ['sequenceFlow', 'boundaryEvent'].includes(element.name);
      if (orders && source && target) spanOf(source).end.next.push(spanOf(target).begin);
      const link = childAt(element, 'linkEventDefinition');
      if (!link) continue;
      const point = links(attribute(link, 'name') || attribute(element, 'name'));
      if (element.name === 'intermediateThrowEvent') spanOf(element).end.next.push(point);
      else point.next.push(spanOf(element).begin);
    }
  }
}

function orderBpel(elements: XmlElement[], spanOf: SpanOf): void {
  const links = meetingPoints();
  for (const element of elements) {
    const { begin, end } = spanOf(element);
    const children = ownChildren(element);
    // BPEL 1.1 has no wrapper around an activity's links.
    const linked = (side: string) =>
      [...childrenAt(element, `${side}s`, side), ...(element.name === `${side}s` ? [] : childrenAt(element, side))].map(
        (one) => links(attribute(one, 'linkName')),
      );
    for (const point of linked('source')) end.next.push(point);
    for (const point of linked('target')) point.next.push(begin);
    if (element.name === 'sequence') {
      children.forEach((child, index) => {
        const following = children[index + 1];
        if (following) spanOf(child).end.next.push(spanOf(following).begin);
      });
    } else {
      const isHandler = ({ name }: XmlElement): boolean => BPEL_HANDLERS.includes(name);
      const trouble = { next: children.filter(isHandler).map((handler) => spanOf(handler).begin) };
      for (const child of children) if (!isHandler(child)) spanOf(child).end.next.push(trouble);
    }
  }
}

/** One instant for each name of a link. */
function meetingPoints(): (name: string | undefined) => Instant {
  const points = new Map<string | undefined, Instant>();
  return (name) => {
    const point = points.get(name) ?? { next: [] };
    points.set(name, point);
    return point;
  };
}
