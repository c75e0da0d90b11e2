import { once } from 'node:events';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { groupBy } from '../../../src/tosca/collections.js';
import { isUrl } from '../../../src/tosca/files.js';
import { asText, type Values } from '../../../src/tosca/value.js';
import type { XmlElement } from '../../../src/tosca/xml/xml-tree.js';
import type { Invocation, InvocationResult } from '../../plugin.js';
import { httpUrl, shown } from './address.js';
import { inXml, outputsIn, requireOutputs, valueOfAll, withHeaders } from './answer.js';
import { wsdlOf } from './artifacts.js';
import { type Mailbox, openMailbox } from './callback.js';
import { bodyIn, leavesOf, soapRequest, throwFault } from './envelope.js';
import { isSuccess, type Reply } from './http.js';
import type { CallbackSettings } from './index.js';
import { badProperty } from './properties.js';
import { callService, isPassing, type ServiceCall } from './service-call.js';
import { findOperation, type SoapOperation } from './wsdl.js';
import { badWsdl, WsdlDocuments } from './wsdl-documents.js';

interface Target {
  operation: SoapOperation;
  url: URL;
}

export function invokeSoap(invocation: Invocation, settings?: CallbackSettings): Promise<InvocationResult> {
  return callService(invocation, (call) => callSoap(call, call.address(), settings));
}

export async function callSoap(
  call: ServiceCall,
  endpoint: URL | undefined,
  settings: CallbackSettings = {},
): Promise<Values> {
  const { checkpoint, invocation, properties } = call;
  if (checkpoint.answer !== undefined) return callbackOutputs(call, asText(checkpoint.answer));
  const earlier = checkpoint.waiting as Mailbox | undefined;
  if (earlier) {
    // The service may post at any moment, so listening comes before anything that takes time.
    return awaitCallback(call, new URL(earlier.url), settings, async ({ url }) => {
      if (call.idempotent && !checkpoint.accepted) await handOver(call, await findTarget(call, endpoint), url, {});
    });
  }

  const target = await findTarget(call, endpoint);
  const { operation, url } = target;
  const expectsOutputs = Object.keys(properties.map('outputs')).length + invocation.operation.outputs.length > 0;
  if (properties.flag('callback') ?? (expectsOutputs && !operation.hasOutput)) {
    return awaitCallback(call, url, settings, (waiting) => handOver(call, target, waiting.url, { waiting }));
  }
  const reply = await call.deliver(soapRequest(operation, url, invocation));
  const body = checkedBody(call, reply);
  if (!body && operation.hasOutput) throw call.refusal(reply, 'bad-answer');
  return outputsOf(call, body, reply.headers);
}

async function findTarget(call: ServiceCall, endpoint: URL | undefined): Promise<Target> {
  const { implementation, operation: declared } = call.invocation;
  const file = wsdlOf(implementation.artifact);
  const named = file !== undefined && isUrl(file) ? httpUrl(file, "The WSDL's address") : file;
  const origin = endpoint ?? (named instanceof URL ? named : undefined);
  if (origin) call.trust(origin);
  const source = named ?? (endpoint && new URL(`${endpoint.search ? `${endpoint.search}&` : '?'}wsdl`, endpoint));
  if (!source) throw badProperty('The artifact needs a WSDL file or the property "endpoint".');

  const documents = await WsdlDocuments.load(source, call);
  const name = call.properties.text('operation') ?? declared.name;
  const operation = findOperation(documents, name, call.properties.text('port_type'));
  if (endpoint) return { operation, url: endpoint };
  if (!operation.address) throw badWsdl('The WSDL gives no address. Name it in the property "endpoint".');
  const url = httpUrl(operation.address, "The WSDL's service address");
  if (!origin) call.trust(url);
  else if (url.origin !== origin.origin) {
    throw badWsdl(`The WSDL sends calls elsewhere, to ${shown(url)}. If that is right, name it in "endpoint".`);
  }
  return { operation, url };
}

/** Throws for a fault or an error status. */
function checkedBody(call: ServiceCall, reply: Reply): XmlElement | undefined {
  const body = bodyIn(reply.body);
  if (body) throwFault(body, (text) => call.quote(text));
  if (!isSuccess(reply)) throw call.refusal(reply, [302, 303].includes(reply.status) ? 'bad-answer' : undefined);
  return body;
}

/** If it is unclear whether the request arrived, the callback will tell. */
async function handOver(call: ServiceCall, target: Target, replyTo: string, checkpoint: Values): Promise<void> {
  try {
    const request = soapRequest(target.operation, target.url, call.invocation, replyTo);
    checkedBody(call, await call.deliver(request, checkpoint));
    await call.save({ accepted: true });
  } catch (error) {
    if (!call.arrived || !isPassing(error)) throw error;
    call.log(error.message);
  }
}

async function awaitCallback(
  call: ServiceCall,
  service: URL,
  settings: CallbackSettings,
  begin: (mailbox: Mailbox) => Promise<void>,
): Promise<Values> {
  const answered = new AbortController();
  const earlier = call.checkpoint.waiting as Mailbox | undefined;
  const { mailbox, close } = await openMailbox(service, settings, earlier, async (answer) => {
    if (!bodyIn(answer)) return false;
    // Stored before the service hears that it has arrived, since it will not send it again.
    await call.save({ answer: call.checkpoint.answer ?? answer });
    answered.abort();
    return true;
  });
  try {
    await begin(mailbox);
    call.log(`Waiting for a callback at ${new URL(mailbox.url).origin}`);
    const ended = AbortSignal.any([answered.signal, call.signal]);
    if (!ended.aborted) await once(ended, 'abort');
  } catch (error) {
    // A service may call back before it answers the request, and then the callback counts.
    if (call.checkpoint.answer === undefined) throw error;
  } finally {
    close();
  }
  if (call.checkpoint.answer !== undefined) return callbackOutputs(call, asText(call.checkpoint.answer));
  const remedy = 'If the service cannot reach that address, set "callback" in config.yaml.';
  throw new OperationError('no-callback', `No callback came in time at ${new URL(mailbox.url).origin}. ${remedy}`);
}

function callbackOutputs(call: ServiceCall, answer: string): Values {
  const body = bodyIn(answer);
  if (body) throwFault(body, (text) => call.quote(text));
  const declared = call.invocation.operation.outputs.map(({ name }) => name);
  const failure = body?.children[0]?.children.find(
    ({ name, text }) => /^(Fault|Error)$/.test(name) && text.trim() !== '' && !declared.includes(name),
  );
  if (failure) throw new OperationError('service-fault', `The service reported an error${call.quote(failure.text)}`);
  return outputsOf(call, body, {});
}

function outputsOf(call: ServiceCall, body: XmlElement | undefined, headers: Reply['headers']): Values {
  const declared = new Map(call.invocation.operation.outputs.map(({ name }) => [name.toLowerCase(), name]));
  const leaves = (body?.children ?? []).flatMap(leavesOf).filter(({ name }) => name !== 'MessageID');
  const groups = groupBy(leaves, ({ name }) => declared.get(name.toLowerCase()) ?? name);
  const picked = requireOutputs(outputsIn(withHeaders(headers, inXml(body?.children[0])), call), call);
  return { ...Object.fromEntries([...groups].map(([name, all]) => [name, valueOfAll(all)])), ...picked };
}
