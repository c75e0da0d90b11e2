import { OperationError } from '../../../src/hosts/operation-error.js';
import { Refusal, suggestion } from '../../../src/tosca/diagnostics.js';
import { isMap, own, type Value, type Values } from '../../../src/tosca/value.js';
import { childAt, parseXml, type XmlElement } from '../../../src/tosca/xml/xml-tree.js';
import type { Invocation } from '../../plugin.js';
import { keyOf } from './artifacts.js';
import type { Request } from './http.js';
import { badProperty } from './properties.js';
import { type Element, fillElement, writeXml } from './write-xml.js';
import type { Shape, SoapOperation } from './wsdl.js';

const ADDRESSING = 'http://www.w3.org/2005/08/addressing';
const ENVELOPES = {
  '1.1': 'http://schemas.xmlsoap.org/soap/envelope/',
  '1.2': 'http://www.w3.org/2003/05/soap-envelope',
};

export function soapRequest(operation: SoapOperation, url: URL, invocation: Invocation, replyTo?: string): Request {
  const { version, soapAction, action, body: shapes, wrapped } = operation;
  const messageId = `urn:topoplan:${invocation.id}`;
  const addressed = replyTo !== undefined || operation.usesAddressing;
  const inputs: Values = { ...invocation.inputs };
  if (replyTo !== undefined) {
    inputs[keyOf(inputs, 'MessageID') ?? 'MessageID'] = messageId;
    inputs[keyOf(inputs, 'ReplyTo') ?? 'ReplyTo'] = replyTo;
  }

  const body = writeXml((document) => {
    const envelope = document.ele('soap:Envelope', { 'xmlns:soap': ENVELOPES[version], 'xmlns:wsa': ADDRESSING });
    const header = envelope.ele('soap:Header');
    // OpenTOSCA's services look for these two without a namespace.
    for (const prefix of replyTo === undefined ? [] : ['', 'wsa:']) {
      header.ele(`${prefix}MessageID`).txt(messageId);
      fillElement(header.ele(`${prefix}ReplyTo`), { 'wsa:Address': replyTo ?? null });
    }
    if (addressed) {
      const once = replyTo === undefined ? messageId : null;
      fillElement(header, { 'wsa:To': url.href, 'wsa:Action': action, 'wsa:MessageID': once });
    }
    fillElement(header, contextHeaders(invocation));
    const soapBody = envelope.ele('soap:Body');
    const wrapper = wrapped ? shapes[0] : undefined;
    appendAll(wrapper ? elementFor(soapBody, wrapper) : soapBody, wrapper?.children() ?? shapes, inputs);
  });

  const quoted = JSON.stringify(soapAction);
  const headers: Record<string, string> =
    version === '1.1'
      ? { 'content-type': 'text/xml; charset=utf-8', soapaction: quoted }
      : { 'content-type': `application/soap+xml; charset=utf-8${soapAction && `; action=${quoted}`}` };
  return { method: 'POST', url, headers, body };
}

function contextHeaders({ implementation, csar, context }: Invocation): Values {
  if (implementation.convention !== 'opentosca') return {};
  return {
    CSARID: csar.name,
    NODETEMPLATEID_STRING: context.TOPOPLAN_NODE ?? null,
    SERVICEINSTANCEID_URI: context.ServiceInstanceID ?? null,
  };
}

function appendAll(parent: Element, shapes: Shape[], values: Values): void {
  for (const shape of shapes) append(parent, shape, own(values, shape.name) ?? values[keyOf(values, shape.name) ?? '']);
}

function append(parent: Element, shape: Shape, value: Value | undefined): void {
  if (value === undefined || value === null) return;
  const children = shape.children();
  // A list for an element that only wraps its items.
  const [only, ...others] = children ?? [];
  const fits = (item: Value): boolean => isMap(item) && keyOf(item, only?.name ?? '') !== undefined;
  if (Array.isArray(value) && only && others.length === 0 && !value.some(fits)) {
    return append(parent, shape, { [only.name]: value });
  }
  if (Array.isArray(value)) return value.forEach((item) => append(parent, shape, item));
  if (!children || !isMap(value)) return fillElement(elementFor(parent, shape), value);
  const names = children.map(({ name }) => name);
  const stray = Object.keys(value).find((key) => keyOf({ [key]: null }, ...names) === undefined);
  if (stray !== undefined) throw badProperty(`"${shape.name}" has no element "${stray}".${suggestion(stray, names)}`);
  appendAll(elementFor(parent, shape), children, value);
}

function elementFor(parent: Element, { name, namespace }: Shape): Element {
  return namespace ? parent.ele(`m:${name}`, { 'xmlns:m': namespace }) : parent.ele(name);
}

/** An empty envelope in the sender's version. OpenTOSCA's services expect one in return for a callback. */
export function receiptFor(contentType = ''): { type: string; text: string } {
  const version = contentType.includes('soap+xml') ? '1.2' : '1.1';
  const text = writeXml((document) => document.ele('Envelope', { xmlns: ENVELOPES[version] }).ele('Body'));
  return { type: version === '1.1' ? 'text/xml' : 'application/soap+xml', text };
}

/** The body of an envelope, or undefined if the text is none. */
export function bodyIn(text: string): XmlElement | undefined {
  try {
    const root = parseXml(text.trim(), 'answer');
    return root.name === 'Envelope' ? childAt(root, 'Body') : undefined;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

export function leavesOf(element: XmlElement): XmlElement[] {
  if (element.children.length > 0) return element.children.flatMap(leavesOf);
  return element.text.trim() === '' ? [] : [element];
}

export function throwFault(body: XmlElement, quote: (text: string) => string): void {
  const fault = body.children.find(({ name }) => name === 'Fault');
  if (!fault) return;
  const code = (childAt(fault, 'faultcode') ?? childAt(fault, 'Code', 'Value'))?.text.trim() ?? '';
  const told = fault.children.filter(({ name }) => /^(faultstring|reason|detail)$/i.test(name)).flatMap(leavesOf);
  const said = [...told.map(({ text }) => text.trim()), code && `(${code})`].join(' ');
  throw new OperationError('service-fault', `The service reported a fault${quote(said)}`);
}
