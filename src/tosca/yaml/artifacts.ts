import { posix } from 'node:path';
import { cached } from '../collections.js';
import { type Expression, literal } from '../expression.js';
import { type CsarFiles, filesAt, isUrl } from '../files.js';
import type { Artifact } from '../topology.js';
import { pathsFor } from './documents.js';
import { draft } from './drafts.js';
import { readFields } from './fields.js';
import { checkKeys, child, entriesOf, type Layers, membersOf, pick, textOf, unknown } from './shape.js';
import { positionOf, warning, type YamlNode } from './tree.js';
import type { Type } from './types.js';
import type { ValueReader } from './values.js';

const TYPES_BY_EXTENSION = new Map([
  ['.sh', 'tosca.artifacts.Implementation.Bash'],
  ['.py', 'tosca.artifacts.Implementation.Python'],
]);

export class ArtifactReader {
  readonly #files: CsarFiles;
  readonly #repositories: Map<string, YamlNode>;
  readonly #paths = new Map<string, string | undefined>();

  /** `roots` are those of all definitions files. */
  constructor(files: CsarFiles, roots: YamlNode[]) {
    this.#files = files;
    this.#repositories = new Map(roots.toReversed().flatMap((root) => [...entriesOf(child(root, 'repositories'))]));
  }

  /** An artifact without `name` is written inline in an operation. */
  read(layers: Layers, values: ValueReader, name?: string): Artifact {
    const at = layers.at(-1) as YamlNode;
    for (const layer of layers) if (layer.kind !== 'scalar') checkKeys(layer, 'artifact');
    const checksum = pick(layers, 'checksum');
    if (checksum) warning(checksum, 'not-enforced', 'The checksum is not verified.');
    const file = pick(layers, 'file', 'file');
    const reference = textOf(file) ?? '';
    const { types } = values.reading;
    const untyped = name === undefined ? 'tosca.artifacts.Implementation' : 'tosca.artifacts.File';
    const implied = TYPES_BY_EXTENSION.get(posix.extname(reference).toLowerCase()) ?? untyped;
    const type = types.resolve('artifact', pick(layers, 'type')) ?? (types.find('artifact', implied) as Type);
    const artifact: Artifact = {
      name: name ?? (posix.basename(reference) || type.name),
      types: type.names,
      files: [],
      properties: {},
      deployPath: textOf(pick(layers, 'deploy_path')),
      at: positionOf(at),
    };
    const properties = propertiesOf(artifact.name, type, layers, values);
    const repository = this.#repositoryUrl(pick(layers, 'repository'));
    if (!file || reference === '') artifact.files = [];
    else if (isUrl(reference)) artifact.files = [reference];
    else if (repository === undefined) {
      artifact.files = [
        this.#existing(reference, file) ?? (isImage(artifact) ? reference : pathsFor(reference, file)[0]),
      ];
    } else if (isImage(artifact)) {
      artifact.files = [reference];
      properties.unshift(['repository', literal(repository)]);
    } else artifact.files = [`${repository.replace(/\/$/, '')}/${reference.replace(/^\//, '')}`];
    artifact.properties = Object.fromEntries(properties);
    return artifact;
  }

  #existing(reference: string, from: YamlNode): string | undefined {
    return cached(this.#paths, `${from.file.path}\0${reference}`, () => {
      const [beside, fromRoot] = pathsFor(reference, from);
      return [beside, fromRoot].find((path) => filesAt(this.#files, path).length > 0);
    });
  }

  #repositoryUrl(node: YamlNode | undefined): string | undefined {
    const name = textOf(node);
    if (!node || name === undefined) return undefined;
    const repository = this.#repositories.get(name) ?? unknown(node, 'repository', name, this.#repositories.keys());
    const credential = child(repository, 'credential');
    if (credential) warning(credential, 'not-enforced', "A repository's credential is not used.");
    return repository && textOf(pick([repository], 'url', 'url'));
  }
}

/** An image's "file" is usually its name in a registry. */
export function isImage({ types }: Artifact): boolean {
  return types.some((type) => /\.Image\b|docker/i.test(type));
}

/** A plugin says which properties it takes, so a type that declares none accepts any. */
function propertiesOf(name: string, type: Type, layers: Layers, values: ValueReader): [string, Expression][] {
  const owner = draft(values.reading, name, type, layers, layers.at(-1) as YamlNode);
  if (owner.properties.size === 0) {
    return [...membersOf(layers, 'properties')].map(([key, nodes]) => [
      key,
      values.expression(nodes.at(-1) as YamlNode),
    ]);
  }
  return Object.entries(readFields(owner, values).properties).flatMap(([key, { value }]) =>
    value ? [[key, value]] : [],
  );
}
