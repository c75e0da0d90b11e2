/** Short ways to write the BPMN of a test. */

type Attributes = Record<string, string | number | boolean | undefined>;

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

export function element(kind: string, id: string | undefined, attributes: Attributes = {}, ...content: string[]) {
  const written = Object.entries({ id, ...attributes })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${escaped(String(value))}"`);
  return `<${kind}${written.join('')}>${content.join('')}</${kind}>`;
}

export const expression = (kind: string, text: string) =>
  element(kind, undefined, { 'xsi:type': 'tFormalExpression' }, escaped(text));

export const task = (id: string, ...content: string[]) =>
  element('serviceTask', id, { implementation: 'tosca:app/Probe/work' }, ...content);
export const tasks = (...ids: string[]) => ids.map((id) => task(id)).join('');
export const start = (id = 'start', ...content: string[]) => element('startEvent', id, {}, ...content);
export const end = (id = 'end', ...content: string[]) => element('endEvent', id, {}, ...content);
export const gateway = (kind: string, id: string, otherwise?: string) =>
  element(`${kind}Gateway`, id, { default: otherwise });
export const subProcess = (id: string, ...content: string[]) => element('subProcess', id, {}, ...content);
export const catchEvent = (id: string, definition: string) => element('intermediateCatchEvent', id, {}, definition);
export const throwEvent = (id: string, definition: string) => element('intermediateThrowEvent', id, {}, definition);
export const approval = (id: string, name?: string) => element('userTask', id, { name });
export const boundary = (id: string, attachedToRef: string, definition: string, cancelActivity = true) =>
  element('boundaryEvent', id, { attachedToRef, cancelActivity }, definition);
export const compute = (id: string, variable: string, feel: string) =>
  element(
    'scriptTask',
    id,
    { scriptFormat: 'feel', 'tosca:resultVariable': variable },
    `<script>${escaped(feel)}</script>`,
  );

/** An event sub-process that leads from its start event through the given tasks. */
export const eventSubProcess = (
  id: string,
  definition: string,
  isInterrupting: boolean,
  steps: string[],
  content = tasks(...steps),
) =>
  element(
    'subProcess',
    id,
    { triggeredByEvent: true },
    element('startEvent', `${id}_start`, { isInterrupting }, definition),
    content,
    path(`${id}_start`, ...steps),
  );

/** Its id is `source-target`. */
export const flow = (sourceRef: string, targetRef: string, condition?: string, id = `${sourceRef}-${targetRef}`) =>
  element('sequenceFlow', id, { sourceRef, targetRef }, condition ? expression('conditionExpression', condition) : '');

export const path = (...ids: string[]) =>
  ids
    .slice(1)
    .map((id, index) => flow(ids[index], id))
    .join('');

export const timer = (text: string, kind = 'Duration') =>
  `<timerEventDefinition>${expression(`time${kind}`, text)}</timerEventDefinition>`;
export const error = (code?: string) =>
  element('errorEventDefinition', undefined, { errorRef: code && `error_${code}` });
export const message = (name: string) =>
  element('messageEventDefinition', undefined, { messageRef: `message_${name}` });
export const signal = (name: string) => element('signalEventDefinition', undefined, { signalRef: `signal_${name}` });
export const link = (name: string) => element('linkEventDefinition', undefined, { name });
export const compensation = (activityRef?: string) => element('compensateEventDefinition', undefined, { activityRef });
export const terminate = '<terminateEventDefinition/>';
export const cancel = '<cancelEventDefinition/>';

/** Gives an activity the compensation handler `undo_ID`. The association must follow all flow elements. */
export const undoable = (id: string, ...content: string[]) =>
  boundary(`${id}_compensation`, id, compensation()) +
  element(
    'serviceTask',
    `undo_${id}`,
    { implementation: 'tosca:app/Probe/work', isForCompensation: true },
    ...content,
  ) +
  element('association', `${id}_association`, { sourceRef: `${id}_compensation`, targetRef: `undo_${id}` });

export const extensions = (...content: string[]) => element('extensionElements', undefined, {}, ...content);
export const input = (name: string, value?: string, more: Attributes = {}) =>
  element('tosca:input', undefined, { name, value, ...more });
export const output = (name: string, value: string) => element('tosca:output', undefined, { name, value });

export const times = (count: string, isSequential: boolean, until?: string) =>
  element(
    'multiInstanceLoopCharacteristics',
    undefined,
    { isSequential },
    expression('loopCardinality', count),
    until ? expression('completionCondition', until) : '',
  );

export const forEach = (inputCollection: string, inputElement: string, isSequential: boolean, more: Attributes = {}) =>
  element(
    'multiInstanceLoopCharacteristics',
    undefined,
    { isSequential },
    extensions(element('zeebe:loopCharacteristics', undefined, { inputCollection, inputElement, ...more })),
  );

export const process = (id: string, ...content: string[]) => element('process', id, {}, ...content);

/** Declares the errors, messages and signals that the processes refer to. */
export function definitions(...processes: string[]) {
  const body = processes.join('');
  const referred = new Map(
    [...body.matchAll(/Ref="((error|message|signal)_([^"]+))"/g)].map((match) => [match[1], match]),
  );
  const roots = [...referred.values()].map(([, id, kind, name]) =>
    element(kind, id, kind === 'error' ? { errorCode: name } : { name }),
  );
  const namespaces = {
    xmlns: 'http://www.omg.org/spec/BPMN/20100524/MODEL',
    'xmlns:xsi': 'http://www.w3.org/2001/XMLSchema-instance',
    'xmlns:tosca': 'urn:topoplan:bpmn4tosca',
    'xmlns:zeebe': 'http://camunda.org/schema/zeebe/1.0',
    targetNamespace: 'urn:test',
  };
  return element('definitions', 'definitions', namespaces, body, ...roots);
}
