import { Catalog } from '../../../src/bpmn/catalog.js';
import { preparePlan } from '../../../src/bpmn/prepare-plan.js';

const text = { base: 'string' };
const script = { artifact: { name: 'run', types: [], files: ['run.sh'], properties: {} }, dependencies: [] };

export const operation = (name, more = {}) => ({
  interface: 'Standard',
  name,
  inputs: [],
  outputs: [],
  implementations: [script],
  ...more,
});

export const node = (name, more = {}) => ({
  name,
  kind: 'component',
  types: [],
  properties: { port: { type: text } },
  attributes: { runs: { type: text } },
  capabilities: [{ name: 'host', types: [], properties: { num_cpus: { type: text } }, attributes: {} }],
  artifacts: [],
  stateful: false,
  operations: [
    operation('install', { role: 'create' }),
    operation('start', { role: 'start' }),
    operation('work', { interface: 'http://example.org/interfaces/Probe', outputs: [{ name: 'result' }] }),
    operation('resize', { inputs: [{ name: 'size', type: { base: 'integer' }, required: true }] }),
    operation('idle', { implementations: [] }),
  ],
  ...more,
});

const relationship = (source, kind, target) => ({
  name: `${source}_to_${target}`,
  source,
  target,
  kind,
  operations: [operation('add_target')],
});

export const catalog = new Catalog([
  {
    nodes: ['vm', 'runtime', 'web', 'db', 'web-1', 'My Shop', 'org.cache'].map((name) => node(name)),
    relationships: [
      relationship('runtime', 'hosting', 'vm'),
      relationship('web', 'hosting', 'runtime'),
      relationship('web', 'dependency', 'db'),
    ],
  },
]);

export const definitions = (content) =>
  `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:tosca="urn:topoplan:bpmn4tosca"
 xmlns:c7="http://camunda.org/schema/1.0/bpmn" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="d">
${content}
</definitions>`;

/** The first line of `content` is line 4 of the file. */
export const process = (content, id = 'plan') => `<process id="${id}">\n${content}\n</process>`;

export const extend = (content) => `<extensionElements>${content}</extensionElements>`;

export const task = (id, content = '') => `<task id="${id}" name="db.work">${content}</task>`;

export const flow = (source, target, condition, id = '') =>
  `<sequenceFlow ${id && `id="${id}"`} sourceRef="${source}" targetRef="${target}">${
    condition ? `<conditionExpression><![CDATA[${condition}]]></conditionExpression>` : ''
  }</sequenceFlow>`;

/** Each path is a list of ids, such as `a b c`. */
export const paths = (...lists) =>
  lists
    .map((list) => list.split(' '))
    .flatMap((ids) => ids.slice(1).map((id, index) => flow(ids[index], id)))
    .join('');

export const gateways = (kind, ...ids) => ids.map((id) => `<${kind}Gateway id="${id}"/>`).join('');

export const prepareFile = (content, options = {}) =>
  preparePlan({ file: 'plan.bpmn', xml: definitions(content) }, { catalog, ...options });

export const prepare = (content, options = {}) => prepareFile(process(content), options);

export const summary = ({ diagnostics }) => diagnostics.map(({ code, element }) => `${code} ${element}`);

export const findings = async (content, options = {}) => summary(await prepare(content, options));

/** The bound plan. Any error fails the test with its message. */
export async function bound(content, options = {}) {
  const { plan, diagnostics } = await prepare(content, options);
  if (!plan) throw new Error(diagnostics.map(({ message }) => message).join('\n'));
  return plan;
}
