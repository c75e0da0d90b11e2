import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { OperationError } from '../../hosts/operation-error.js';
import { type CsarFiles, filesAt } from '../../tosca/files.js';
import type { Artifact, NodeTemplate } from '../../tosca/topology.js';

/** The path of the folder or archive to push. An artifact whose type says "deployment" comes first. */
export function pushable({ artifacts }: NodeTemplate, files: CsarFiles): string | undefined {
  const rank = ({ types }: Artifact): number => Number(types.includes('tosca.artifacts.Deployment'));
  return artifacts
    .toSorted((a, b) => rank(b) - rank(a))
    .flatMap((artifact) => artifact.files)
    .find((path) => (files.get(path) ? /\.(zip|war|jar)$/i.test(path) : filesAt(files, path).length > 0));
}

export function nothingToPush({ name }: NodeTemplate): string {
  return `"${name}" has nothing to push. Give it a deployment artifact that is a folder, zip, war or jar in the CSAR.`;
}

/** The node's code as a zip. */
export async function bitsOf(template: NodeTemplate, files: CsarFiles): Promise<Buffer> {
  const root = pushable(template, files);
  if (root === undefined) throw new OperationError('nothing-to-push', nothingToPush(template));
  if (files.get(root)) return buffer(files.stream(root));
  const zip = new (await import('yazl')).default.ZipFile();
  for (const { path } of filesAt(files, root)) {
    // A CSAR keeps no run bits, and a start command may name any file.
    zip.addBuffer(await buffer(files.stream(path)), posix.relative(root.normalize(), path), { mode: 0o100755 });
  }
  zip.end();
  return buffer(zip.outputStream);
}
