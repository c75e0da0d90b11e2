import type { Position } from '../diagnostics.js';
import { isUrl } from '../files.js';
import type { Topology } from '../topology.js';

/** The paths of the files and folders that a topology's artifacts and plans name, each with one place that does. */
export function referencedFiles({ nodes, relationships, plans }: Topology): Map<string, Position | undefined> {
  const implementations = [...nodes, ...relationships]
    .flatMap(({ operations }) => operations)
    .flatMap((operation) => operation.implementations);
  const holders = [
    ...nodes.flatMap(({ artifacts }) => artifacts),
    ...implementations.flatMap(({ artifact, dependencies }) => [artifact, ...dependencies]),
    ...plans.map(({ file, at }) => ({ files: [file], at })),
  ];
  return new Map(
    holders.flatMap(({ files, at }) => files.filter((path) => !isUrl(path)).map((path) => [path, at] as const)),
  );
}
