/** Loads a definitions file and all that it imports, each file once. */
import { posix } from 'node:path';
import type { DefinitionsSource } from '../definitions-source.js';
import type { Diagnostics } from '../diagnostics.js';
import { isUrl } from '../files.js';
import { openFile } from './file-head.js';
import { defaultGrammar, type Grammar } from './grammar.js';
import { parseYaml } from './parse-yaml.js';
import { checkKeys, child, itemsOf, pick, textOf } from './shape.js';
import { blocker, error, type YamlNode } from './tree.js';

const MAX_FILES = 2000;
const SIMPLE_PROFILE = /^org\.oasis-open\.(tosca\.)?simple:2\.0$/;
const CATALOGUE_ENTRY = /^[\w.-]+:\d[\w.-]*$/;

export interface Document {
  root: YamlNode;
  /** `absent` stands for a profile that is not at hand. */
  imports: { document: Document | 'built-in' | 'absent'; prefix?: string }[];
}

/** The paths from the CSAR's root that a reference may mean: beside its file, as the standard says, or at the root. */
export function pathsFor(reference: string, from: YamlNode): [string, string] {
  const path = reference.replaceAll('\\', '/');
  const fromRoot = posix.join('.', path);
  return [path.startsWith('/') ? fromRoot : posix.join(posix.dirname(from.file.path), path), fromRoot];
}

export function topologyIn({ root }: Document): YamlNode | undefined {
  return child(root, root.file.grammar.topologyKey);
}

/** The entry comes first. Undefined if any file cannot be read, as each of its types would be one more error. */
export async function loadDocuments(
  source: DefinitionsSource,
  entry: string,
  diagnostics: Diagnostics,
): Promise<Document[] | undefined> {
  return new Loader(source, entry, diagnostics).loadAll();
}

class Loader {
  readonly #documents = new Map<string, Document | undefined>();
  readonly #source: DefinitionsSource;
  readonly #entry: string;
  readonly #diagnostics: Diagnostics;
  #profiles: Map<string, string> | undefined;

  constructor(source: DefinitionsSource, entry: string, diagnostics: Diagnostics) {
    this.#source = source;
    this.#entry = entry;
    this.#diagnostics = diagnostics;
  }

  async loadAll(): Promise<Document[] | undefined> {
    let complete = true;
    for (const file of [this.#entry, ...(this.#source.otherDefinitions ?? [])]) {
      if (await this.#load(file, defaultGrammar)) continue;
      this.#diagnostics.error('missing-file', `The definitions file "${file}" is not in the CSAR. Add it.`, { file });
      return undefined;
    }
    // A Map's iterator also visits the entries that are added meanwhile.
    for (const document of this.#documents.values()) {
      complete &&= document !== undefined;
      for (const item of itemsOf(child(document?.root, 'imports'))) {
        const definition = importDefinition(item);
        const imported = await this.#import(definition, document as Document);
        const prefix = textOf(child(definition, 'namespace_prefix') ?? child(definition, 'namespace'));
        if (imported) document?.imports.push({ document: imported, prefix });
        else complete = false;
      }
    }
    return complete ? [...this.#documents.values()].filter((document) => document !== undefined) : undefined;
  }

  /** False if there is no such file. */
  async #load(path: string, inherited: Grammar): Promise<boolean> {
    if (this.#documents.has(path)) return true;
    let root: YamlNode | undefined;
    try {
      const text = await this.#source.readText(path);
      if (text === undefined) return false;
      root = parseYaml(text, { path, diagnostics: this.#diagnostics, grammar: inherited });
    } catch (cause) {
      this.#diagnostics.addRefusal(cause);
    }
    this.#documents.set(path, root && (await openFile(root, path === this.#entry)) ? { root, imports: [] } : undefined);
    return true;
  }

  async #import(definition: YamlNode, from: Document): Promise<Document['imports'][number]['document'] | undefined> {
    const file = pick([definition], 'file', 'file') ?? child(definition, 'url');
    const profile = child(definition, 'profile');
    if (profile && file) return error(profile, 'wrong-shape', 'An import has a "url" or a "profile". Remove one.');
    if (profile) return this.#profile(profile, from);
    const key = definition.file.grammar.strict ? '"url" or a "profile"' : '"file"';
    let reference = file ? textOf(file) : error(definition, 'missing-key', `An import needs a ${key}.`);
    if (!file || reference === undefined) return undefined;
    // Alien4Cloud's catalogue name for the types that are built in here.
    if (reference.startsWith('tosca-normative-types:')) return 'built-in';
    const repository = child(definition, 'repository');
    if (repository) {
      const name = textOf(repository) ?? '';
      const declared = [from, ...this.#documents.values()].map((one) => child(child(one?.root, 'repositories'), name));
      const url = textOf(pick(declared.filter((one) => one !== undefined).slice(0, 1), 'url', 'url'));
      if (url === undefined)
        return error(repository, 'unknown-repository', `There is no repository "${name}". Declare it.`);
      reference = `${url.replace(/\/$/, '')}/${reference.replace(/^\//, '')}`;
    }
    reference = reference.replace(/^file:(\/\/(?=\/))?/, '');
    if (isUrl(reference))
      return error(
        file,
        'unsupported',
        'Imports are not fetched from a URL. Copy the file into the CSAR, and import it by its path.',
      );
    return this.#follow(file, pathsFor(reference, file));
  }

  async #follow(at: YamlNode, paths: string[]): Promise<Document | undefined> {
    if (this.#documents.size >= MAX_FILES && !paths.some((path) => this.#documents.has(path))) {
      return error(at, 'too-large', `More than ${MAX_FILES} files are imported. Merge some of them.`);
    }
    for (const path of paths) if (await this.#load(path, at.file.grammar)) return this.#documents.get(path);
    const remedy = CATALOGUE_ENTRY.test(textOf(at) ?? '')
      ? "It names an archive in Alien4Cloud's catalogue. Copy that in, and import its definitions by their path."
      : `Add ${paths[0]}, or correct the path.`;
    return error(at, 'missing-import', `The import "${textOf(at)}" is not in the CSAR. ${remedy}`);
  }

  async #profile(at: YamlNode, from: Document): Promise<Document | 'built-in' | 'absent' | undefined> {
    const name = textOf(at) ?? '';
    if (SIMPLE_PROFILE.test(name)) return 'built-in';
    this.#profiles ??= await this.#findProfiles();
    const path = this.#profiles.get(name);
    if (path !== undefined) return this.#follow(at, [path]);
    const message = `The profile "${name}" is not at hand. Add the file that declares it to the CSAR.`;
    // A file of types is written for others to import, and they may bring the profile.
    const isLibrary = from.root.file.path === this.#entry && !topologyIn(from);
    return isLibrary ? (blocker(at, 'missing-import', message) ?? 'absent') : error(at, 'missing-import', message);
  }

  /** The paths of the files that declare profiles, by name. */
  async #findProfiles(): Promise<Map<string, string>> {
    const profiles = new Map<string, string>();
    for (const path of this.#source.yamlFiles?.().slice(0, MAX_FILES) ?? []) {
      const text = await this.#source.readText(path).catch(() => undefined);
      const name = /^profile *: *["']?([^\s"']+)/m.exec(text ?? '')?.[1];
      if (name !== undefined && !profiles.has(name)) profiles.set(name, path);
    }
    return profiles;
  }
}

/** Takes off the label that 1.0 allows: `- label: file.yaml`. */
function importDefinition(item: YamlNode): YamlNode {
  const { strict, keys } = item.file.grammar;
  const [only, other] = item.kind === 'map' ? item.entries : [];
  const definition = only && !other && !strict && !keys.import.has(only[0]) ? only[1] : item;
  if (definition.kind !== 'scalar') checkKeys(definition, 'import');
  return definition;
}
