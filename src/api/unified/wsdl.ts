import { type Attributes, serialize, type XmlElement } from '../../bpmn/write/xml.js';

export const NAMESPACE = 'urn:topoplan:invocation:1';

export function node(tag: string, attributes: Attributes = {}, ...children: XmlElement[]): XmlElement {
  return { tag, attributes, children };
}

/** A name that ends in `?` is optional, and one that ends in `*` may be repeated. */
function complexType(name: string, fields: Record<string, string>): XmlElement {
  const elements = Object.entries(fields).map(([field, type]) =>
    node('xs:element', {
      name: field.replace(/[?*]$/, ''),
      type,
      minOccurs: /[?*]$/.test(field) ? 0 : undefined,
      maxOccurs: field.endsWith('*') ? 'unbounded' : undefined,
    }),
  );
  return node('xs:complexType', { name }, node('xs:sequence', {}, ...elements));
}

const TEXT = 'xs:string';
const SAID = { 'output*': 'tns:Parameter', stdout: TEXT };

const TYPES = {
  Parameter: { name: TEXT, value: TEXT },
  Invocation: { application: TEXT, node: TEXT, operation: TEXT, 'input*': 'tns:Parameter' },
  Reference: { id: TEXT },
  Failure: { code: TEXT, message: TEXT },
  Instance: { label: TEXT, status: TEXT, ...SAID },
  Result: { id: TEXT, status: TEXT, ...SAID, 'failure*': 'tns:Failure', 'instance*': 'tns:Instance' },
};

/** The type of each operation's request. Every reply is a `Result`. */
export const OPERATIONS = {
  invokeOperation: 'Invocation',
  invokeOperationAsync: 'Invocation',
  getInvocation: 'Reference',
};

/** WSDL 1.1, document/literal, for SOAP 1.1. */
export function wsdl(address: string): string {
  const names = Object.keys(OPERATIONS);
  const elements = Object.entries(OPERATIONS).flatMap(([name, type]) => [
    { name, type: `tns:${type}` },
    { name: `${name}Response`, type: 'tns:Result' },
  ]);
  const schema = node(
    'xs:schema',
    { targetNamespace: NAMESPACE, elementFormDefault: 'qualified' },
    ...Object.entries(TYPES).map(([name, fields]) => complexType(name, fields)),
    ...elements.map((element) => node('xs:element', element)),
  );
  const messages = elements.map(({ name }) =>
    node('message', { name }, node('part', { name: 'parameters', element: `tns:${name}` })),
  );
  const abstract = names.map((name) =>
    node(
      'operation',
      { name },
      node('input', { message: `tns:${name}` }),
      node('output', { message: `tns:${name}Response` }),
    ),
  );
  const literal = ['input', 'output'].map((tag) => node(tag, {}, node('soap:body', { use: 'literal' })));
  const bound = names.map((name) =>
    node('operation', { name }, node('soap:operation', { soapAction: name }), ...literal),
  );
  const transport = node('soap:binding', { style: 'document', transport: 'http://schemas.xmlsoap.org/soap/http' });
  const port = node(
    'port',
    { name: 'InvokerPort', binding: 'tns:InvokerBinding' },
    node('soap:address', { location: address }),
  );
  return serialize(
    node(
      'definitions',
      {
        xmlns: 'http://schemas.xmlsoap.org/wsdl/',
        'xmlns:soap': 'http://schemas.xmlsoap.org/wsdl/soap/',
        'xmlns:xs': 'http://www.w3.org/2001/XMLSchema',
        'xmlns:tns': NAMESPACE,
        targetNamespace: NAMESPACE,
      },
      node('types', {}, schema),
      ...messages,
      node('portType', { name: 'Invoker' }, ...abstract),
      node('binding', { name: 'InvokerBinding', type: 'tns:Invoker' }, transport, ...bound),
      node('service', { name: 'InvokerService' }, port),
    ),
  );
}
