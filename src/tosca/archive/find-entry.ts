import { posix } from 'node:path';
import type { DefinitionsSource } from '../definitions-source.js';
import { refusal, suggestion } from '../diagnostics.js';

export const MANIFEST = /^(TOSCA-Metadata\/)?TOSCA\.meta$/i;
const DEFINITIONS = /^(Definitions\/)?[^/]+\.(ya?ml|tosca|xml)$/i;
const HOLDS_TOSCA = /^["']?tosca_definitions_version["']?\s*:|<([\w.-]+:)?Definitions[\s>]/m;
const HOLDS_TOPOLOGY = /^["']?(topology|service)_template["']?\s*:|<([\w.-]+:)?ServiceTemplate[\s>]/m;
const NAME_THE_ENTRY = 'with "Entry-Definitions: FILE" in TOSCA-Metadata/TOSCA.meta';

/** Winery keeps each type in a folder of its own, and writes the imports only when it exports a CSAR. */
export const WINERY_TEMPLATE = /(^|\/)ServiceTemplate\.tosca$/;
export const EXPORT_IT =
  'This is part of a Winery repository, whose files do not import their types. Export the service template from Winery as a CSAR.';

/**
 * The path of the definitions that a zip or folder is about: the manifest's choice, else the only candidate.
 * Also notes the manifest's other definitions in `source`.
 */
export async function findEntry(source: DefinitionsSource): Promise<string> {
  const paths = source.files.list.map(({ path }) => path);
  const [manifest, second] = paths.filter((path) => MANIFEST.test(path));
  if (second !== undefined) {
    throw refusal('ambiguous-entry', `The CSAR has both ${manifest} and ${second}. Keep one of them.`);
  }
  const definitions = paths.filter((path) => DEFINITIONS.test(path));
  const text = (manifest === undefined ? undefined : await source.readText(manifest)) ?? '';
  const named = valueInManifest(text, 'Entry-Definitions', '');
  const others = valueInManifest(text, 'Other-Definitions', ' ')?.value.match(/"[^"]+"|[^\s,]+/g) ?? [];
  source.otherDefinitions = others.map(pathIn);
  if (manifest === undefined || !named) return onlyCandidate(source, definitions);

  const entry = pathIn(named.value);
  if (source.files.get(entry)) return entry;
  throw refusal(
    'missing-entry',
    `Entry-Definitions names "${named.value}", which is not in the CSAR.${suggestion(entry, definitions)}`,
    { file: manifest, line: named.line },
  );
}

function pathIn(value: string): string {
  return posix.normalize(value.replace(/^(["'])(.*)\1$/, '$2').replaceAll('\\', '/')).replace(/^\//, '');
}

/** A manifest is not YAML: it has "Name: value" lines, and a line that opens with a space continues the last. */
function valueInManifest(text: string, name: string, joint: string): { value: string; line: number } | undefined {
  const lines = text.split(/\r\n?|\n/);
  const key = new RegExp(`^\\s*${name}\\s*:`, 'i');
  const index = lines.findIndex((line) => key.test(line));
  let value = lines[index]?.replace(key, '');
  if (value === undefined) return undefined;
  for (const line of lines.slice(index + 1)) {
    if (!/^ +[^\s:][^:]*$/.test(line)) break;
    value += joint + line.trimStart();
  }
  value = value.trim();
  return value === '' ? undefined : { value, line: index + 1 };
}

async function onlyCandidate(source: DefinitionsSource, definitions: string[]): Promise<string> {
  let candidates = definitions;
  for (const sign of [HOLDS_TOSCA, HOLDS_TOPOLOGY]) {
    if (candidates.length < 2) break;
    const matching: string[] = [];
    for (const path of candidates) if (sign.test((await source.readText(path)) ?? '')) matching.push(path);
    if (matching.length > 0 || sign === HOLDS_TOSCA) candidates = matching;
  }
  // The standard looks only at the root, so a file there wins over the templates that it imports.
  const atRoot = candidates.filter((path) => /^[^/]+\.ya?ml$/i.test(path));
  const [entry, ...others] = atRoot.length === 1 ? atRoot : candidates;
  if (entry === undefined) {
    if (source.files.list.some(({ path }) => WINERY_TEMPLATE.test(path))) throw refusal('winery-repository', EXPORT_IT);
    throw refusal(
      'missing-entry',
      `No TOSCA definitions were found at the top of the CSAR or in Definitions/. Name the main file ${NAME_THE_ENTRY}.`,
    );
  }
  if (others.length > 0) {
    throw refusal(
      'ambiguous-entry',
      `Several files could be the main one: ${candidates.slice(0, 10).join(', ')}. Name one ${NAME_THE_ENTRY}.`,
    );
  }
  return entry;
}
