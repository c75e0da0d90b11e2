/** Loads a definitions file and all that it imports, each file once. */
import { posix } from 'node:path';
import type { DefinitionsSource } from '../definitions-source.js';
import { type Diagnostics, Refusal } from '../diagnostics.js';
import { defaultGrammar, grammars } from './grammar.js';
import { checkKeys, child, entriesOf, itemsOf, pick, textOf, unknown, unsupported } from './shape.js';
import { error, parseYaml, warning, type YamlNode } from './tree.js';

const MAX_FILES = 2000;

export interface Document {
  root: YamlNode;
  imports: { document: Document; prefix?: string }[];
}

export function isUrl(reference: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/\//i.test(reference);
}

/** The paths from the CSAR's root that a reference may mean: beside its file, as the standard says, or at the root. */
export function pathsFor(reference: string, from: YamlNode): [string, string] {
  const path = reference.replaceAll('\\', '/');
  const fromRoot = posix.join('.', path);
  return [path.startsWith('/') ? fromRoot : posix.join(posix.dirname(from.file.path), path), fromRoot];
}

/** The entry comes first. Undefined if any file cannot be read, as each of its types would be one more error. */
export async function loadDocuments(
  source: DefinitionsSource,
  entry: string,
  diagnostics: Diagnostics,
): Promise<Document[] | undefined> {
  const documents = new Map<string, Document | undefined>();
  let complete = true;

  /** False if there is no such file. */
  async function load(path: string, inherited = defaultGrammar): Promise<boolean> {
    if (documents.has(path)) return true;
    let root: YamlNode | undefined;
    try {
      const text = await source.readText(path);
      if (text === undefined) return false;
      root = parseYaml(text, { path, diagnostics, grammar: inherited });
    } catch (cause) {
      if (!(cause instanceof Refusal)) throw cause;
      for (const diagnostic of cause.diagnostics) diagnostics.add(diagnostic);
    }
    const document = root && chooseGrammar(root, path === entry) ? { root, imports: [] } : undefined;
    documents.set(path, document);
    complete &&= document !== undefined;
    return true;
  }

  async function follow(file: YamlNode, reference: string): Promise<Document | undefined> {
    if (isUrl(reference)) return unsupported(file, 'Importing from a URL', 'Copy the file into the CSAR.');
    if (documents.size >= MAX_FILES) return error(file, 'too-large', `More than ${MAX_FILES} files are imported.`);
    const paths = pathsFor(reference, file);
    for (const path of paths) if (await load(path, file.file.grammar)) return documents.get(path);
    const message = `The import "${reference}" is not in the CSAR. Add ${paths[0]}, or correct the path.`;
    return error(file, 'missing-import', message);
  }

  if (!(await load(entry))) {
    diagnostics.error('missing-file', `The definitions file "${entry}" is not in the CSAR. Add it.`, { file: entry });
    return undefined;
  }
  // A Map's iterator also visits the entries that are added meanwhile.
  for (const document of documents.values()) {
    for (const item of itemsOf(child(document?.root, 'imports'))) {
      const definition = importDefinition(item);
      const file = pick([definition], 'file', 'file') ?? error(item, 'missing-key', 'An import needs a "file".');
      const reference = textOf(file);
      // Alien4Cloud's catalogue name for the types that are built in here.
      if (reference?.startsWith('tosca-normative-types:')) continue;
      const repository = child(definition, 'repository');
      if (repository) unsupported(repository, 'Importing from a repository', 'Copy the file into the CSAR.');
      const imported = file && reference && !repository ? await follow(file, reference) : undefined;
      if (!imported) complete = false;
      else document?.imports.push({ document: imported, prefix: textOf(child(definition, 'namespace_prefix')) });
    }
  }
  return complete ? [...documents.values()].filter((document) => document !== undefined) : undefined;
}

/** Takes off the label that 1.0 allows: `- label: file.yaml`. */
function importDefinition(item: YamlNode): YamlNode {
  const isLabelled = item.kind === 'map' && item.entries.size === 1 && !item.entries.has('file');
  const definition = (isLabelled && item.entries.values().next().value) || item;
  if (definition.kind !== 'scalar') checkKeys(definition, 'import');
  return definition;
}

function chooseGrammar(root: YamlNode, isEntry: boolean): boolean {
  const key = 'tosca_definitions_version';
  const node = child(root, key);
  if (node) {
    const version = textOf(node) ?? '';
    const grammar = grammars.get(version);
    if (!grammar) {
      const known = [...grammars.keys()].filter((name) => !isUrl(name));
      if (version === 'tosca_2_0') unsupported(node, 'TOSCA 2.0', `Use one of ${known.join(', ')}.`);
      else unknown(node, 'TOSCA version', version, known);
      return false;
    }
    root.file.grammar = grammar;
    if (entriesOf(root).keys().next().value !== key) warning(node, 'loose-syntax', `Move "${key}" to the top.`);
  } else {
    const isFatal = isEntry || root.kind !== 'map';
    const message = `The file does not name its TOSCA version. Start it with "${key}: ${root.file.grammar.version}".`;
    (isFatal ? error : warning)(root, 'missing-version', message);
    if (isFatal) return false;
  }
  checkKeys(root, 'definitions file');
  textOf(child(root, 'description'));
  entriesOf(child(root, 'metadata'));
  for (const [name, repository] of entriesOf(child(root, 'repositories'))) {
    if (repository.kind !== 'scalar') checkKeys(repository, 'repository');
    if (!pick([repository], 'url', 'url')) error(repository, 'missing-key', `Repository "${name}" needs a "url".`);
  }
  return true;
}
