import { attribute, childAt, type XmlElement } from '../../tosca/xml/xml-tree.js';
import { ownChildren, ownElements, type PlanDocument } from './plan-document.js';

/** A loop is a choice between another round and going on. */
const LOOP = 2;

/** Cardoso's control-flow complexity: the number of states that each split can lead to, summed. */
export function controlFlowComplexity({ language, root }: PlanDocument): number {
  const elements = ownElements(root);
  const states = language === 'bpmn' ? bpmnStates(elements) : elements.map(bpelStates);
  return Math.min(
    states.reduce((sum, count) => sum + count, 0),
    Number.MAX_SAFE_INTEGER,
  );
}

function bpmnStates(elements: XmlElement[]): number[] {
  const leaving = new Map<string | undefined, { flows: number; conditions: number }>();
  for (const flow of elements.filter(({ name }) => name === 'sequenceFlow')) {
    const source = attribute(flow, 'sourceRef') ?? '';
    const { flows, conditions } = leaving.get(source) ?? { flows: 0, conditions: 0 };
    leaving.set(source, { flows: flows + 1, conditions: conditions + (childAt(flow, 'conditionExpression') ? 1 : 0) });
  }
  return elements.map((element) => {
    const { name } = element;
    if (name.endsWith('LoopCharacteristics')) return LOOP;
    const { flows = 0, conditions = 0 } = leaving.get(attribute(element, 'id')) ?? {};
    if (flows < 2) return 0;
    if (name === 'exclusiveGateway' || name === 'eventBasedGateway') return flows;
    if (name === 'inclusiveGateway' || name === 'complexGateway') return 2 ** flows - 1;
    // Several flows out of an activity or event all run, but for those with a condition.
    return name === 'parallelGateway' || conditions === 0 ? 1 : 2 ** flows - 1;
  });
}

function bpelStates(element: XmlElement): number {
  const count = (...names: string[]): number => ownChildren(element).filter(({ name }) => names.includes(name)).length;
  switch (element.name) {
    // Both can be passed with no condition true, whether or not that branch is written out.
    case 'if':
      return count('elseif') + 2;
    case 'switch':
      return count('case') + 1;
    case 'pick':
      return count('onMessage', 'onAlarm');
    case 'flow':
      return ownChildren(element).length - count('links', 'sources', 'targets', 'documentation') > 1 ? 1 : 0;
    case 'while':
    case 'repeatUntil':
    case 'forEach':
      return LOOP;
    default:
      return 0;
  }
}
