import { promisify } from 'node:util';
import express, { type Request, type Response, Router } from 'express';
import { serialize, type XmlElement as Written } from '../../bpmn/write/xml.js';
import { refusal } from '../../tosca/diagnostics.js';
import { asText } from '../../tosca/value.js';
import { attribute, childAt, childrenAt, parseXml, type XmlElement } from '../../tosca/xml/xml-tree.js';
import type { Context } from '../context.js';
import { authorise } from '../http/guards.js';
import { problemOf } from '../http/problems.js';
import { parsed, signalOf } from '../http/route.js';
import { MAX_SOAP_MIB, MAX_WAIT_SECONDS, MIB } from '../limits.js';
import { waitFor } from '../routes/runs.js';
import { type InvocationResult, invocationRequest, resultOf, startInvocation } from './invoke.js';
import { NAMESPACE, node, OPERATIONS, wsdl } from './wsdl.js';

const ENVELOPE = 'http://schemas.xmlsoap.org/soap/envelope/';

const readText = promisify(express.text({ limit: MAX_SOAP_MIB * MIB, type: () => true }));

export function soapRouter(context: Context): Router {
  return Router()
    .get('/', ({ protocol, host, baseUrl }, response) => {
      response.type('text/xml').send(wsdl(`${protocol}://${host}${baseUrl}`));
    })
    .post('/', async (request, response) => {
      const content = await answer(context, request, response).catch((error: unknown) => {
        const { status, code, detail } = problemOf(error, context.log);
        // SOAP 1.1 sends every fault as a 500, but leaves signing in and limits to HTTP.
        response.status([401, 403, 413, 429].includes(status) ? status : 500);
        if (status === 401) response.set('WWW-Authenticate', 'Bearer');
        const fault = code === 'must-understand' ? 'MustUnderstand' : status < 500 ? 'Client' : 'Server';
        const reason = node('detail', {}, { tag: 'code', attributes: { xmlns: NAMESPACE }, text: code });
        return node('soap:Fault', {}, ...texts({ faultcode: `soap:${fault}`, faultstring: detail }), reason);
      });
      const envelope = node('soap:Envelope', { 'xmlns:soap': ENVELOPE }, node('soap:Body', {}, content));
      response.type('text/xml').send(serialize(envelope));
    });
}

async function answer(context: Context, request: Request, response: Response): Promise<Written> {
  await authorise(context.platform, request, 'viewer');
  await readText(request, response);
  const message = messageIn(parseXml(String(request.body ?? ''), 'request'));
  const field = (name: string): string | undefined => childAt(message, name)?.text.trim();
  let id = field('id') ?? '';
  if (message.name !== 'getInvocation') {
    const token = await authorise(context.platform, request, 'operator');
    const caller = { ...context, request, token, signal: signalOf(response, context.closing) };
    const inputs = childrenAt(message, 'input').map((one) => [
      childAt(one, 'name')?.text.trim(),
      childAt(one, 'value')?.text,
    ]);
    const fields = ['application', 'node', 'operation'].map((name) => [name, field(name)]);
    const given = { ...Object.fromEntries(fields), inputTexts: Object.fromEntries(inputs) };
    id = await startInvocation(caller, parsed(invocationRequest, given, message.name));
    if (message.name === 'invokeOperation') await waitFor(caller, id, MAX_WAIT_SECONDS);
  }
  return node(`${message.name}Response`, { xmlns: NAMESPACE }, ...written(await resultOf(context, id)));
}

function messageIn(envelope: XmlElement): XmlElement {
  if (envelope.name !== 'Envelope' || envelope.namespace !== ENVELOPE) {
    throw refusal('bad-request', `This is no SOAP 1.1 envelope. Its namespace has to be ${ENVELOPE}.`);
  }
  const header = childAt(envelope, 'Header')?.children.find(
    (one) => attribute(one, 'mustUnderstand', ENVELOPE) === '1',
  );
  if (header) throw refusal('must-understand', `The header ${header.name} is not understood. Leave it out.`);
  const message = childAt(envelope, 'Body')?.children[0];
  if (message?.namespace === NAMESPACE && Object.hasOwn(OPERATIONS, message.name)) return message;
  throw refusal('bad-request', `The body has to hold one of ${Object.keys(OPERATIONS).join(', ')}, in ${NAMESPACE}.`);
}

function texts(fields: Record<string, string>): Written[] {
  return Object.entries(fields).map(([tag, text]) => ({ tag, text }));
}

function written({ id, status, failures, instances, ...first }: InvocationResult): Written[] {
  const said = ({ outputs, stdout }: typeof first): Written[] => [
    ...Object.entries(outputs).map(([name, value]) => node('output', {}, ...texts({ name, value: asText(value) }))),
    ...texts({ stdout }),
  ];
  return [
    ...texts({ id, status }),
    ...said(first),
    ...failures.map(({ code, message }) => node('failure', {}, ...texts({ code, message }))),
    ...instances.map((one) => node('instance', {}, ...texts({ label: one.label, status: one.status }), ...said(one))),
  ];
}
