/** `flows` is written `a>b b>c`; a `?` after one gives it a condition. */
export function bpmn(body, flows = '', diagram = '') {
  const sequenceFlows = flows
    .split(' ')
    .filter(Boolean)
    .map((flow, index) => {
      const [source, target] = flow.replace('?', '').split('>');
      const condition = flow.endsWith('?') ? '<conditionExpression>x</conditionExpression>' : '';
      return `<sequenceFlow id="f${index}" sourceRef="${source}" targetRef="${target}">${condition}</sequenceFlow>`;
    });
  const xml = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:x="urn:x">
<process id="p">${body}${sequenceFlows.join('')}</process>${diagram}</definitions>`;
  return { file: 'plan.bpmn', xml };
}

/** Each is the operation `run` of the node of that name. */
export function tasks(names) {
  return names
    .split(' ')
    .map((name) => `<task id="${name}" name="${name}.run"/>`)
    .join('');
}

export function bpel(body) {
  const xml = `<process xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable">${body}</process>`;
  return { file: 'plan.bpel', xml };
}

export function invoke(name, body = '') {
  return `<invoke partnerLink="${name}" operation="run">${body}</invoke>`;
}
