import { posix } from 'node:path';
import type { DefinitionsSource } from '../definitions-source.js';
import { type Diagnostics, refusal, suggestion } from '../diagnostics.js';
import { isUrl } from '../files.js';
import { BASE, pathOfReference, qualified, setting, TOSCA } from './names.js';
import { childrenAt, parseXml, type XmlElement } from './xml-tree.js';

const SCHEMA = 'http://www.w3.org/2001/XMLSchema';
const MAX_FILES = 5000;

/** The top-level elements of all definitions and schemas, by their tag and qualified name. */
export class Definitions {
  readonly #byKind = new Map<string, Map<string, XmlElement>>();
  readonly #diagnostics: Diagnostics;

  constructor(diagnostics: Diagnostics) {
    this.#diagnostics = diagnostics;
  }

  all(kind: string): ReadonlyMap<string, XmlElement> {
    return this.#byKind.get(kind) ?? new Map();
  }

  add(root: XmlElement): void {
    const embedded = childrenAt(root, 'Types', 'schema');
    for (const parent of [root, ...embedded]) {
      for (const element of parent.children) this.#index(element, parent);
    }
  }

  #index(element: XmlElement, parent: XmlElement): void {
    const name = setting(element, element.name.endsWith('Template') ? 'id' : 'name');
    if (name === undefined) return;
    const key = qualified(setting(element, 'targetNamespace') ?? setting(parent, 'targetNamespace') ?? '', name);
    const known = this.#byKind.get(element.name) ?? new Map<string, XmlElement>();
    this.#byKind.set(element.name, known);
    const first = known.get(key);
    if (!first) {
      known.set(key, element);
    } else if (element.namespace !== SCHEMA) {
      const severity = first.at.file === element.at.file ? 'error' : 'warning';
      const message = `${element.name} "${name}" is already defined at ${first.at.file}:${first.at.line}. Keep one definition.`;
      this.#diagnostics[severity]('duplicate-definition', message, element.at);
    }
  }
}

/**
 * Reads the entry, what it imports, and then the rest of Definitions/, since an import need not give a location.
 * Gives nothing if a file could not be read, because every name that it defines would then be reported as well.
 */
export async function loadDefinitions(
  source: DefinitionsSource,
  entry: string,
  diagnostics: Diagnostics,
): Promise<{ root: XmlElement; definitions: Definitions } | undefined> {
  const spent = { elements: 0 };
  const root = parseXml((await source.readText(entry)) ?? '', entry, spent);
  if (root.name !== 'Definitions' || root.namespace !== TOSCA) {
    const message = `This is not TOSCA 1.0 XML: its root must be <Definitions> in the namespace ${TOSCA}.`;
    throw refusal('not-tosca', message, root.at);
  }
  const definitions = new Definitions(diagnostics);
  const seen = new Set([entry]);
  const pending = [root];
  let isComplete = true;

  const load = async (path: string, importer?: XmlElement) => {
    if (seen.has(path)) return;
    if (seen.add(path).size > MAX_FILES) {
      throw refusal('too-many-imports', `The definitions span more than ${MAX_FILES} files. Merge some.`, importer?.at);
    }
    try {
      const text = await source.readText(path);
      if (text !== undefined) pending.push(parseXml(text, path, spent));
      else if (importer) reportMissing(path, importer, source, diagnostics);
    } catch (error) {
      diagnostics.addRefusal(error);
      isComplete = false;
    }
  };
  const followImports = async () => {
    for (const document of pending) {
      definitions.add(document);
      for (const [importer, location] of importsOf(document)) {
        if (isUrl(location)) reportRemote(location, importer, diagnostics);
        else await load(pathOfReference(location, posix.dirname(document.at.file)), importer);
      }
    }
    pending.length = 0;
  };

  await followImports();
  for (const { path } of source.files.list) if (/^Definitions\/[^/]+\.(tosca|xml)$/i.test(path)) await load(path);
  await followImports();
  return isComplete ? { root, definitions } : undefined;
}

/** Imports of definitions and schemas. Others, such as a WSDL, say nothing about the topology. */
function importsOf(document: XmlElement): [XmlElement, string][] {
  return document.children.flatMap((element): [XmlElement, string][] => {
    const isRead = element.name === 'Import' && [TOSCA, SCHEMA].includes(setting(element, 'importType') ?? TOSCA);
    const location = setting(element, isRead ? 'location' : 'schemaLocation');
    return location === undefined ? [] : [[element, location]];
  });
}

function isSchema(importer: XmlElement): boolean {
  return importer.name !== 'Import' || setting(importer, 'importType') === SCHEMA;
}

/** Schemas and the base types can be done without. */
function reportRemote(url: string, importer: XmlElement, diagnostics: Diagnostics): void {
  if (isSchema(importer) || setting(importer, 'namespace') === BASE) return;
  const message = `The import ${url} is not fetched. Put a copy into the CSAR, and import that.`;
  diagnostics.error('remote-import', message, importer.at);
}

function reportMissing(path: string, importer: XmlElement, source: DefinitionsSource, diagnostics: Diagnostics): void {
  if (isSchema(importer)) {
    const message = `The schema "${path}" is not in the CSAR, so its property defaults do not apply. Add the file.`;
    diagnostics.warning('missing-import', message, importer.at);
    return;
  }
  const folder = posix.dirname(path);
  const siblings = source.files.list.map((file) => file.path).filter((other) => posix.dirname(other) === folder);
  const message = `The import "${path}" is not in the CSAR. A location starts from the importing file.`;
  diagnostics.error('missing-import', message + suggestion(path, siblings), importer.at);
}
