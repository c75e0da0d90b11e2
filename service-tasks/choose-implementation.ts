import type { CsarFiles } from '../src/tosca/files.js';
import type { Artifact, Implementation, Operation } from '../src/tosca/topology.js';
import type { Plugin } from './plugin.js';

export interface Choice {
  plugin: Plugin;
  implementation: Implementation;
}

export function artifactName({ files, name }: Artifact): string {
  return files[0] ?? name;
}

/** The most specific implementation that can run here, or why none can. */
export function chooseImplementation(
  operation: Operation,
  files: CsarFiles,
  plugins: readonly Plugin[],
): Choice | { obstacle: string } {
  const obstacles: string[] = [];
  for (const implementation of operation.implementations) {
    const { artifact } = implementation;
    const plugin = plugins.find((candidate) => candidate.accepts(artifact));
    const obstacle = plugin
      ? plugin.obstacle?.(implementation, files)
      : `No plugin runs "${artifactName(artifact)}" (${artifact.types[0] ?? 'no type'}). ` +
        `There are plugins for: ${plugins.map(({ name }) => name).join(', ')}.`;
    if (plugin && obstacle === undefined) return { plugin, implementation };
    obstacles.push(obstacle ?? '');
  }
  return { obstacle: obstacles.join(' ') };
}
