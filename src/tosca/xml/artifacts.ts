import { posix } from 'node:path';
import { literal } from '../expression.js';
import { filesAt, isUrl } from '../files.js';
import type { Artifact } from '../topology.js';
import { demand, localName, pathOfReference, setting } from './names.js';
import { PACKAGES, UNPACK_TO } from './native-names.js';
import { readContent, textOf } from './properties.js';
import type { Reading } from './reading.js';
import { childAt, childrenAt, type XmlElement } from './xml-tree.js';

const MAX_WILDCARDS = 4;

/** Reads an ImplementationArtifact or a DeploymentArtifact together with the template that it refers to. */
export function readArtifact(element: XmlElement, reading: Reading): Artifact {
  const { types } = reading;
  const template = types.referenced('ArtifactTemplate', element, 'artifactRef');
  const lineage = template
    ? types.lineage('ArtifactType', template, 'type')
    : types.lineage('ArtifactType', element, 'artifactType');
  const properties = { ...readContent(template, reading), ...readContent(element, reading) };
  const references = childrenAt(template, 'ArtifactReferences', 'ArtifactReference');
  const files = references.flatMap((reference) => filesOf(reference, reading));
  const primary = primaryScript({ files, properties });
  return {
    name: setting(element, 'name') ?? setting(template, 'id') ?? localName(lineage.names[0] ?? ''),
    types: lineage.names,
    files: [...new Set(primary === undefined ? files : [primary, ...files])],
    properties,
    at: (references[0] ?? template ?? element).at,
  };
}

/** The script that the interop convention starts. Winery's templates may carry the property with other content. */
export function primaryScript({ files, properties }: Pick<Artifact, 'files' | 'properties'>): string | undefined {
  const text = textOf(properties.PrimaryScript);
  if (text === undefined || files.some((file) => file.startsWith('artifacttemplates/'))) return undefined;
  const path = pathOfReference(text);
  return files.includes(path) ? path : (files.find((file) => file.endsWith(`/${path}`)) ?? path);
}

/** A deployment artifact that gives each of its files a place on the host becomes one artifact for each. */
export function readDeploymentArtifact(element: XmlElement, reading: Reading): Artifact[] {
  const artifact = readArtifact(element, reading);
  const template = reading.types.referenced('ArtifactTemplate', element, 'artifactRef');
  const named = (name: string) =>
    [...element.children, ...childrenAt(template, 'Properties').flatMap(({ children }) => children)].flatMap(
      (holder) => (holder.name === name ? holder : childrenAt(holder, name)),
    );
  const placesOf = (name: string, reference: string, location: string) =>
    new Map(
      named(name).map((information) => [
        pathOfReference(setting(information, reference) ?? artifact.files[0] ?? ''),
        setting(childAt(information, location), 'path'),
      ]),
    );
  const packages = [
    ...named('PackageInformation').map((entry) => demand(entry, 'packageName', reading.diagnostics)),
    ...named('GroupInformation').map((entry) => `@${demand(entry, 'groupName', reading.diagnostics)}`),
  ];
  if (packages.length > 0) return [{ ...artifact, properties: { [PACKAGES]: literal(packages) } }];

  const places = placesOf('FileDeploymentInformation', 'fileReference', 'DeploymentLocation');
  const folders = placesOf('ArchiveDeploymentInformation', 'archiveReference', 'ContentDeploymentLocation');
  if (places.size + folders.size === 0) return [artifact];
  for (const name of ['FileDeploymentInformation', 'ArchiveDeploymentInformation'])
    refuseOwnership(named(name), reading);
  return [...new Set([...artifact.files, ...places.keys(), ...folders.keys()])].map((file, index) => {
    const [deployPath, folder] = [places.get(file), folders.get(file)];
    const name = index === 0 ? artifact.name : `${artifact.name}-${index + 1}`;
    const properties: Artifact['properties'] = folder ? { [UNPACK_TO]: literal(folder) } : {};
    return { ...artifact, name, files: [file], properties, ...(deployPath && { deployPath }) };
  });
}

/** Without its owner and permissions, a file might be readable by users that it is meant to be kept from. */
function refuseOwnership(elements: XmlElement[], reading: Reading): void {
  for (const element of elements) {
    const name = ['permissions', 'userID', 'groupID'].find((one) => setting(element, one) !== undefined);
    if (name === undefined) refuseOwnership(element.children, reading);
    else {
      const message = `"${name}" of a deployed file is not supported. Remove it, and let a script set it.`;
      reading.diagnostics.blocker('unsupported', message, element.at);
    }
  }
}

/** Whether it is code that runs on a host, as opposed to a service that is called. */
export function isScript({ types, files }: Artifact): boolean {
  return (
    types.some((type) => /script|shell|ansible|puppet|chef|juju|python|wheel/i.test(localName(type))) ||
    /\.(sh|bash|py|pp|rb|ya?ml)$/i.test(files[0] ?? '')
  );
}

function filesOf(element: XmlElement, reading: Reading): string[] {
  const reference = demand(element, 'reference', reading.diagnostics);
  if (reference === '') return [];
  if (isUrl(reference)) return [reference];
  const path = pathOfReference(reference).replace(/\/$/, '');
  const [includes = [], excludes = []] = ['Include', 'Exclude'].map((name) =>
    childrenAt(element, name).map((child) => demand(child, 'pattern', reading.diagnostics)),
  );
  if (includes.length + excludes.length === 0) return [path];
  if ([...includes, ...excludes].some((pattern) => pattern.split(/\*+/).length > MAX_WILDCARDS + 1)) {
    const message = `A pattern may have ${MAX_WILDCARDS} wildcards at most. Use several simpler patterns.`;
    reading.diagnostics.error('bad-pattern', message, element.at);
    return [];
  }

  const excluded = excludes.map(matcher);
  const kept = (file: string) => !excluded.some((pattern) => pattern.test(posix.relative(path, file)));
  return (includes.length > 0 ? includes : ['**']).flatMap((include) => {
    const pattern = matcher(include);
    const below = /[*?]/.test(include) ? filesAt(reading.files, path === '.' ? '' : path) : [];
    const matches = below.map((file) => file.path).filter((file) => pattern.test(posix.relative(path, file)));
    // A pattern that finds nothing stays, so that it is reported like any other absent file.
    return (matches.length > 0 ? matches : [posix.join(path, include)]).filter(kept);
  });
}

function matcher(pattern: string): RegExp {
  const source = pattern.normalize().replace(/\*{2,}\/?|[*?]|[.+^${}()|[\]\\]/g, (token) => {
    if (token.startsWith('**')) return token.endsWith('/') ? '(?:.*/)?' : '.*';
    return token === '*' ? '[^/]*' : token === '?' ? '[^/]' : `\\${token}`;
  });
  return new RegExp(`^${source}$`);
}
