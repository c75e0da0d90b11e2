import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import type { HostFile } from '../../../src/hosts/host.js';
import { cached } from '../../../src/tosca/collections.js';
import { type CsarFile, type CsarFiles, filesAt, isUrl } from '../../../src/tosca/files.js';
import type { Artifact, Implementation } from '../../../src/tosca/topology.js';
import type { Invocation, ReleaseFiles } from '../../plugin.js';

/** A larger script is an installer with a payload, and is sent as it is. */
const MAX_TEXT_BYTES = 4 * 1024 * 1024;

export interface Script {
  /** The words of its `#!` line. */
  shebang: string[];
  /** Without byte order mark and carriage returns. Absent if the file is not plain text. */
  text?: { content: Buffer; digest: string };
}

const scripts = new WeakMap<CsarFiles, Map<string, Promise<Script>>>();

/** Reads each file once, however many operations and hosts use it. */
export function readScript(files: CsarFiles, path: string): Promise<Script> {
  const known = cached(scripts, files, () => new Map<string, Promise<Script>>());
  return cached(known, path, () => loadScript(files, path));
}

async function loadScript(files: CsarFiles, path: string): Promise<Script> {
  const isText = (files.get(path)?.size ?? 0) <= MAX_TEXT_BYTES;
  let raw = '';
  for await (const chunk of files.stream(path) as AsyncIterable<Buffer>) {
    // Latin-1 maps bytes to characters one to one, so the script's own encoding survives.
    raw += chunk.toString('latin1');
    if (!isText) break;
  }
  const clean = raw.replace(/^\xef\xbb\xbf/, '').replaceAll('\r\n', '\n');
  const shebang = /^#!(.*)/.exec(clean)?.[1]?.match(/\S+/g) ?? [];
  if (!isText || clean.includes('\0')) return { shebang };
  const content = Buffer.from(clean, 'latin1');
  return { shebang, text: { content, digest: createHash('sha256').update(content).digest('hex') } };
}

export function hasShellExtension(path: string): boolean {
  return /\.(ba)?sh$/i.test(path);
}

/** Why an implementation's files cannot be put on a host. */
export function fileObstacle({ artifact, dependencies }: Implementation, files: CsarFiles): string | undefined {
  if (artifact.files.length === 0) return `The artifact "${artifact.name}" names no file.`;
  const problems = [artifact, ...dependencies]
    .flatMap(({ files: references }) => references)
    .flatMap((reference) => {
      if (isUrl(reference)) return `${reference} is a URL, and nothing is fetched. Put the file in the CSAR.`;
      return filesAt(files, reference).length > 0
        ? []
        : `The CSAR has no file ${reference}. Add it, or correct the path.`;
    });
  return problems.length > 0 ? problems.join(' ') : undefined;
}

export function artifactFiles(artifact: Pick<Artifact, 'files'>, files: CsarFiles): CsarFile[] {
  return artifact.files.flatMap((reference) => filesAt(files, reference));
}

export function openToscaFolder({ csar }: Invocation): string {
  const name = csar.name.replaceAll('/', '_');
  return name.endsWith('.csar') ? name : `${name}.csar`;
}

/** OpenTOSCA leaves a reference URL-encoded, and its scripts have those names in them. */
export function openToscaReference(path: string): string {
  return encodeURI(path);
}

/** Where a file of the CSAR lies on the host. */
export function pathOnHost(invocation: Invocation, path: string): string {
  return invocation.implementation.convention === 'opentosca'
    ? posix.join(openToscaFolder(invocation), openToscaReference(path))
    : posix.join(invocation.csar.folder, path);
}

/** All that an operation needs on its host. `scriptPaths` are cleaned and made executable, like any `.sh` file of it. */
export async function filesFor(invocation: Invocation, scriptPaths: string[]): Promise<HostFile[]> {
  const { implementation, deploymentArtifacts, attachments, csar } = invocation;
  const placed = [...attachments, ...inLayout(invocation, deploymentArtifacts), ...atDeployPaths(invocation)];
  for (const artifact of [implementation.artifact, ...implementation.dependencies]) {
    for (const file of artifactFiles(artifact, csar.files)) {
      const isScript = hasShellExtension(file.path) || scriptPaths.includes(file.path);
      const place = pathOnHost(invocation, file.path);
      placed.push(isScript ? await scriptFile(csar.files, file, place) : hostFile(csar.files, file, place));
    }
  }
  return renewedOnCreate(invocation, placed);
}

/** What a script edits stays edited for the node's life, but must not pass to a node created there later. */
export function renewedOnCreate({ operation }: Invocation, files: HostFile[]): HostFile[] {
  return operation.role === 'create' ? files.map((file) => ({ ...file, pristine: true })) : files;
}

/** The artifacts' files as they are, in the CSAR's layout. */
export function inLayout(invocation: Invocation, artifacts: Pick<Artifact, 'files'>[]): HostFile[] {
  const { files } = invocation.csar;
  return artifacts
    .flatMap((artifact) => artifactFiles(artifact, files))
    .map((file) => hostFile(files, file, pathOnHost(invocation, file.path)));
}

export function atDeployPaths({ deploymentArtifacts, csar }: Invocation): HostFile[] {
  return deploymentArtifacts.flatMap((artifact) =>
    artifact.files.flatMap((reference) =>
      filesAt(csar.files, reference).flatMap((file) => {
        const place = deployedPath(artifact, reference, file.path);
        return place === undefined ? [] : hostFile(csar.files, file, place);
      }),
    ),
  );
}

/** Paths on a host start from its home anyway. */
export function withoutTilde(path: string): string {
  return path.replace(/^~(\/|$)/, './');
}

/** A deploy path names the file itself, unless it ends in a slash or the artifact is a folder or several files. */
export function deployedPath(
  { deployPath, files }: Pick<Artifact, 'deployPath' | 'files'>,
  reference: string,
  path: string,
): string | undefined {
  if (!deployPath) return undefined;
  const place = withoutTilde(deployPath);
  if (path !== reference) return posix.join(place, posix.relative(reference, path));
  return place.endsWith('/') || files.length > 1 ? posix.join(place, posix.basename(path)) : posix.normalize(place);
}

export function hostFile(files: ReleaseFiles, { path, size }: CsarFile, place: string): HostFile {
  return { path: place, size, digest: files.digest(path), open: () => files.stream(path) };
}

export async function scriptFile(files: ReleaseFiles, source: CsarFile, place: string): Promise<HostFile> {
  const file = hostFile(files, source, place);
  const { text } = await readScript(files, source.path);
  // The digest tells it from the same bytes placed without the run bit.
  const script = { ...file, executable: true, digest: `${text?.digest ?? file.digest}+x` };
  return text ? { ...script, size: text.content.length, open: () => Readable.from([text.content]) } : script;
}
