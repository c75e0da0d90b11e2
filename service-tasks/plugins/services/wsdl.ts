/** Reads from a WSDL 1.1 what it takes to call one operation. */
import { suggestion } from '../../../src/tosca/diagnostics.js';
import { attribute, childAt, childrenAt, type XmlElement } from '../../../src/tosca/xml/xml-tree.js';
import { badWsdl, type Definition, type WsdlDocuments } from './wsdl-documents.js';

const VERSIONS = new Map<string, SoapOperation['version']>([
  ['http://schemas.xmlsoap.org/wsdl/soap/', '1.1'],
  ['http://schemas.xmlsoap.org/wsdl/soap12/', '1.2'],
]);
const GROUPS = new Set(['complexType', 'complexContent', 'extension', 'restriction', 'sequence', 'all', 'choice']);

/** An element of a request. */
export interface Shape {
  name: string;
  namespace: string;
  /** In the schema's order. Undefined for text, and where the schema leaves the content open. */
  children(): Shape[] | undefined;
}

export interface SoapOperation {
  name: string;
  version: '1.1' | '1.2';
  soapAction: string;
  /** WS-Addressing's action. */
  action: string;
  usesAddressing: boolean;
  address: string | undefined;
  /** The children of the envelope's body. */
  body: Shape[];
  /** The one element of `body` holds the inputs, rather than being one. */
  wrapped: boolean;
  hasOutput: boolean;
}

const nameOf = (element: XmlElement | undefined): string => attribute(element, 'name') ?? '';
const namespaceOf = ({ container }: Definition): string => attribute(container, 'targetNamespace') ?? '';

export function findOperation(documents: WsdlDocuments, name: string, portTypeName?: string): SoapOperation {
  const bindings = documents.all('binding').filter(({ element }) => versionOf(element));
  const offered = bindings.flatMap(({ element: binding }) => {
    const portType = documents.demand(binding, 'type', 'portType');
    return childrenAt(portType.element, 'operation').map((operation) => ({ binding, portType, operation }));
  });
  const named = offered.filter(({ operation }) => nameOf(operation).toLowerCase() === name.toLowerCase());
  const wanted = named.filter(({ portType }) => nameOf(portType.element) === portTypeName?.replace(/^.*[}:]/, ''));
  const candidates = wanted.length > 0 ? wanted : named;
  const chosen = candidates.find(({ operation }) => nameOf(operation) === name) ?? candidates[0];
  if (!chosen) {
    const known = offered.map(({ operation }) => nameOf(operation));
    throw badWsdl(`The WSDL has no SOAP operation "${name}".${suggestion(name, known)}`);
  }
  const { binding, portType, operation } = chosen;
  const portTypes = new Set(candidates.map((candidate) => nameOf(candidate.portType.element)));
  if (portTypes.size > 1) throw badWsdl(`Say in "PortType" whose "${name}" is meant: ${[...portTypes].join(', ')}.`);

  const bound = childrenAt(binding, 'operation').find((element) => nameOf(element) === nameOf(operation));
  const input = childAt(operation, 'input');
  if (!input) throw badWsdl(`"${name}" takes no request.`, operation);
  const soapAction = attribute(childAt(bound, 'operation'), 'soapAction') ?? '';
  const hasOutput = childAt(operation, 'output') !== undefined;
  const inputName = nameOf(input) || nameOf(operation) + (hasOutput ? 'Request' : '');
  const namespace = namespaceOf(portType).replace(/\/$/, '');
  const implied = [namespace, nameOf(portType.element), inputName].join(namespace.startsWith('urn:') ? ':' : '/');
  const port = documents
    .all('service')
    .flatMap(({ element }) => childrenAt(element, 'port'))
    .find((element) => documents.find(element, 'binding', 'binding')?.element === binding);
  const policies = documents.all('Policy').map(({ element }) => element);
  return {
    name: nameOf(operation),
    version: versionOf(binding) ?? '1.1',
    soapAction,
    action: attribute(input, 'Action') ?? (soapAction || implied),
    usesAddressing: [binding, ...(childAt(binding, 'PolicyReference') ? policies : [])].some(mentionsAddressing),
    address: attribute(childAt(port, 'address'), 'location'),
    hasOutput,
    ...requestOf(documents, binding, bound, documents.demand(input, 'message', 'message')),
  };
}

function versionOf(binding: XmlElement): SoapOperation['version'] | undefined {
  return VERSIONS.get(childAt(binding, 'binding')?.namespace ?? '');
}

function mentionsAddressing({ name, children }: XmlElement): boolean {
  return /^(Using)?Addressing$/.test(name) || children.some(mentionsAddressing);
}

function requestOf(
  documents: WsdlDocuments,
  binding: XmlElement,
  bound: XmlElement | undefined,
  message: Definition,
): Pick<SoapOperation, 'body' | 'wrapped'> {
  const soapBody = childAt(bound, 'input', 'body');
  if (attribute(soapBody, 'use') === 'encoded') throw badWsdl('Only literal messages are supported.', soapBody);
  const listed = attribute(soapBody, 'parts')?.split(/\s+/);
  const parts = childrenAt(message.element, 'part')
    .filter((part) => listed?.includes(nameOf(part)) ?? true)
    .map((part) =>
      attribute(part, 'element') === undefined
        ? shapeOf(documents, { ...message, element: part }, false)
        : shapeOf(documents, documents.demand(part, 'element', 'element'), true),
    );
  const style = attribute(childAt(bound, 'operation'), 'style') ?? attribute(childAt(binding, 'binding'), 'style');
  if (style !== 'rpc') return { body: parts, wrapped: parts.length === 1 && parts[0]?.children() !== undefined };
  const namespace = attribute(soapBody, 'namespace') ?? namespaceOf(message);
  return { body: [{ name: nameOf(bound), namespace, children: () => parts }], wrapped: true };
}

function shapeOf(documents: WsdlDocuments, definition: Definition, qualified: boolean): Shape {
  const { element, container } = definition;
  return {
    name: nameOf(element),
    namespace: qualified ? namespaceOf(definition) : '',
    children() {
      const inline = childAt(element, 'complexType');
      const type = inline ? { element: inline, container } : typeOf(documents, element, 'type');
      const isOpen = !type || childAt(type.element, 'simpleContent') || childAt(type.element, 'sequence', 'any');
      return isOpen ? undefined : membersOf(documents, type, new Set());
    },
  };
}

/** Undefined for a simple type. A type that is missing must not pass for one, or inputs would be left out. */
function typeOf(documents: WsdlDocuments, element: XmlElement, attributeName: string): Definition | undefined {
  const [name, prefix = ''] = attribute(element, attributeName)?.split(':').toReversed() ?? [];
  const isBuiltIn = name === undefined || element.prefixes.get(prefix)?.startsWith('http://www.w3.org/');
  if (isBuiltIn || documents.find(element, attributeName, 'simpleType')) return undefined;
  return documents.demand(element, attributeName, 'complexType');
}

function membersOf(documents: WsdlDocuments, { element, container }: Definition, seen: Set<XmlElement>): Shape[] {
  if (seen.has(element)) return [];
  seen.add(element);
  const base = element.name === 'extension' ? typeOf(documents, element, 'base') : undefined;
  const own = element.children.flatMap((child) => {
    const definition = { element: child, container };
    if (GROUPS.has(child.name)) return membersOf(documents, definition, seen);
    if (child.name === 'group') return membersOf(documents, documents.demand(child, 'ref', 'group'), seen);
    if (child.name !== 'element') return [];
    if (attribute(child, 'ref')) return [shapeOf(documents, documents.demand(child, 'ref', 'element'), true)];
    const form = attribute(child, 'form') ?? attribute(container, 'elementFormDefault');
    return [shapeOf(documents, definition, form === 'qualified')];
  });
  return [...(base ? membersOf(documents, base, seen) : []), ...own];
}
