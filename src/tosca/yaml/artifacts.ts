import { posix } from 'node:path';
import { cached } from '../collections.js';
import { literal } from '../expression.js';
import { type CsarFiles, filesAt, isUrl } from '../files.js';
import type { Artifact } from '../topology.js';
import type { Checksum } from './checksums.js';
import { pathsFor } from './documents.js';
import { draft } from './drafts.js';
import { propertyValues } from './fields.js';
import { checkKeys, child, entriesOf, type Layers, pick, textOf, unknown } from './shape.js';
import { positionOf, warning, type YamlNode } from './tree.js';
import type { Type } from './types.js';
import type { ValueReader } from './values.js';

const TYPES_BY_EXTENSION = new Map([
  ['.sh', 'tosca.artifacts.Implementation.Bash'],
  ['.py', 'tosca.artifacts.Implementation.Python'],
]);

export class ArtifactReader {
  /** Those of the artifacts read so far, still to be verified. */
  readonly checksums: Checksum[] = [];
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
    const properties = propertyValues(draft(values.reading, artifact.name, type, layers, at), values);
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
    const [value, algorithm] = [pick(layers, 'checksum'), pick(layers, 'checksum_algorithm')];
    if (value) this.checksums.push({ path: artifact.files[0] ?? '', value, algorithm });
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
