import { posix } from 'node:path';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { Refusal } from '../../../src/tosca/diagnostics.js';
import { isUrl, leavesRoot } from '../../../src/tosca/files.js';
import { pathOfReference } from '../../../src/tosca/xml/names.js';
import { attribute, childrenAt, parseXml, type XmlElement } from '../../../src/tosca/xml/xml-tree.js';
import { shown } from './address.js';
import { isSuccess, readBody } from './http.js';
import type { ServiceCall } from './service-call.js';

const MAX_DOCUMENTS = 100;

/** A definition, with the WSDL or schema that it stands in. */
export interface Definition {
  element: XmlElement;
  container: XmlElement;
}

export function badWsdl(message: string, element?: XmlElement): OperationError {
  return new OperationError('bad-wsdl', element ? `${element.at.file}:${element.at.line}: ${message}` : message);
}

/** The top-level definitions of a WSDL and of all that it imports. */
export class WsdlDocuments {
  readonly #definitions = new Map<string, Definition[]>();
  readonly #unread: string[] = [];

  /** `source` is a path in the CSAR, or a URL. */
  static async load(source: string | URL, call: ServiceCall): Promise<WsdlDocuments> {
    const documents = new WsdlDocuments();
    const sources = new Map([[String(source), source]]);
    const spent = { elements: 0 };
    for (const current of sources.values()) {
      if (sources.size > MAX_DOCUMENTS) throw badWsdl(`The WSDL imports more than ${MAX_DOCUMENTS} files.`);
      const root = await read(current, call, spent);
      if (current === source && root.name !== 'definitions') throw badWsdl('This is not WSDL 1.1.', root);
      for (const container of [root, ...childrenAt(root, 'types', 'schema')]) {
        for (const element of container.children) {
          const location = attribute(element, 'schemaLocation') ?? attribute(element, 'location');
          const imported = location === undefined ? undefined : locate(location, current, call);
          if (imported) sources.set(String(imported), sources.get(String(imported)) ?? imported);
          else if (location !== undefined) documents.#unread.push(location);
          else documents.#add({ element, container });
        }
      }
    }
    return documents;
  }

  all(kind: string): Definition[] {
    return this.#definitions.get(kind) ?? [];
  }

  /** What an attribute of `from` names. A schema that is included without a namespace fits any. */
  find(from: XmlElement, attributeName: string, kind: string): Definition | undefined {
    const [name, prefix = ''] = attribute(from, attributeName)?.trim().split(':').toReversed() ?? [];
    const namespace = from.prefixes.get(prefix) ?? '';
    const named = name === undefined ? [] : this.all(`${kind} ${name}`);
    return named.find(({ container }) => (attribute(container, 'targetNamespace') ?? namespace) === namespace);
  }

  demand(from: XmlElement, attributeName: string, kind: string): Definition {
    const found = this.find(from, attributeName, kind);
    if (found) return found;
    const unread = this.#unread.length > 0 ? ` Not read, being absent or elsewhere: ${this.#unread.join(', ')}.` : '';
    throw badWsdl(`The ${kind} "${attribute(from, attributeName)}" is not defined.${unread}`, from);
  }

  #add(definition: Definition): void {
    const { element } = definition;
    for (const key of [element.name, `${element.name} ${attribute(element, 'name')}`]) {
      const list = this.all(key);
      list.push(definition);
      this.#definitions.set(key, list);
    }
  }
}

/** An import stays within the CSAR, or within the origin that the WSDL came from. */
function locate(location: string, from: string | URL, { invocation }: ServiceCall): string | URL | undefined {
  if (from instanceof URL) {
    const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
    return url?.origin === from.origin ? url : undefined;
  }
  const path = posix.join(posix.dirname(from), pathOfReference(location));
  return isUrl(location) || leavesRoot(path) || !invocation.csar.files.get(path) ? undefined : path;
}

async function read(source: string | URL, call: ServiceCall, spent: { elements: number }): Promise<XmlElement> {
  const name = source instanceof URL ? shown(source) : source;
  try {
    return parseXml((await textOf(source, call)).trimStart(), name, spent);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw badWsdl(`The WSDL cannot be read. ${name}:${error.diagnostics[0]?.line ?? 1}: ${error.message}`);
  }
}

async function textOf(source: string | URL, call: ServiceCall): Promise<string> {
  if (typeof source === 'string') return readBody(call.invocation.csar.files.stream(source), () => undefined);
  const reply = await call.send({ method: 'GET', url: source }, { sameOrigin: true });
  if (isSuccess(reply)) return reply.body;
  const { message } = call.refusal(reply);
  throw new OperationError(reply.status >= 500 ? 'service-busy' : 'bad-wsdl', `Cannot fetch the WSDL. ${message}`);
}
