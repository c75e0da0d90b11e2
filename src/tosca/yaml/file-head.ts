/** What a definitions file says about itself. */
import { isUrl } from '../files.js';
import { defaultGrammar, type Grammar, grammars, VERSION_2, VERSION_NFV } from './grammar.js';
import { checkKeys, child, entriesOf, pick, textOf, unknown, wordOf } from './shape.js';
import { error, looseness, warning, type YamlNode } from './tree.js';

const KEY = 'tosca_definitions_version';
const OTHER_LANGUAGES = [
  [/^alien_dsl_/, "Alien4Cloud's own language"],
  [/^cloudify_dsl_/, "Cloudify's own language"],
  [/^tosca_simple_yaml_.*_wd\d+$/, 'a working draft of TOSCA'],
] as const;

/** Sets the file's grammar, in place of its importer's, and checks its top level. False if it cannot be read. */
export async function openFile(root: YamlNode, isEntry: boolean): Promise<boolean> {
  const node = child(root, KEY);
  if (node) {
    const version = textOf(node) ?? '';
    const grammar = await grammarOf(version, root);
    if (!grammar) return refuseVersion(node, version) ?? false;
    root.file.grammar = grammar;
    if (entriesOf(root).keys().next().value !== KEY) looseness(node, 'loose-syntax', `Move "${KEY}" to the top.`);
  } else {
    const isFatal = isEntry || root.kind !== 'map' || root.file.grammar.strict;
    const message = `The file does not name its TOSCA version. Start it with "${KEY}: ${root.file.grammar.version}".`;
    (isFatal ? error : warning)(root, 'missing-version', message);
    if (isFatal) return false;
  }
  const { v2, strict, topologyKey } = root.file.grammar;
  checkKeys(root, 'definitions file');
  v2?.checkFile(root);
  textOf(child(root, 'description'));
  const metadata = child(root, 'metadata');
  if (!strict) for (const key of ['template_name', 'template_author']) textOf(child(metadata, key));
  const revision = child(metadata, 'template_version');
  if (revision && !strict && !/^\d/.test(wordOf(revision)))
    warning(revision, 'loose-syntax', 'Write a version here, such as 1.0.');
  const profile = child(root, 'profile');
  if (profile && child(root, topologyKey))
    warning(profile, 'loose-syntax', 'A profile should hold no service template.');
  for (const [name, repository] of entriesOf(child(root, 'repositories'))) {
    if (repository.kind !== 'scalar') checkKeys(repository, 'repository');
    if (!pick([repository], 'url', 'url')) error(repository, 'missing-key', `Repository "${name}" needs a "url".`);
  }
  return true;
}

async function grammarOf(version: string, root: YamlNode): Promise<Grammar | undefined> {
  if (version === VERSION_2) return grammar2(root);
  if (version !== VERSION_NFV) return grammars.get(version);
  return { ...defaultGrammar, version, types: (await import('./nfv-types.js')).NFV_TYPES };
}

function refuseVersion(node: YamlNode, version: string): undefined {
  const known = [...grammars.keys(), VERSION_2, VERSION_NFV].filter((name) => !isUrl(name));
  const [, what] = OTHER_LANGUAGES.find(([pattern]) => pattern.test(version)) ?? [];
  if (what === undefined) return unknown(node, 'TOSCA version', version, known);
  const remedy = `Write "${defaultGrammar.version}" here, and "topoplan validate" shows what else has to change.`;
  return error(node, 'unknown-version', `This is ${what}, whose grammar differs from the standard's. ${remedy}`);
}

/** A file of types does not show which 2.0 it follows, so its importer decides. */
async function grammar2(root: YamlNode): Promise<Grammar> {
  const { draftGrammar, finalGrammar } = await import('./v2/grammar.js');
  if (child(root, finalGrammar.topologyKey)) return finalGrammar;
  return child(root, draftGrammar.topologyKey) || root.file.grammar === draftGrammar ? draftGrammar : finalGrammar;
}
