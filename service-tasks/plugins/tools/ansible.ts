import type { Artifact } from '../../../src/tosca/topology.js';
import type { Plugin } from '../../plugin.js';
import { fileObstacle } from '../scripts/script-files.js';
import { hasType, isArchive, primaryOf } from './artifacts.js';

/** Types that say nothing of what a file is. Under any other, a YAML file may as well be a Compose file. */
const UNSPECIFIC = /^tosca\.artifacts\.(Root|File|Implementation)$|ScriptArtifact$/;

function isAnsible(artifact: Artifact): boolean {
  const [type] = artifact.types;
  const untyped = type === undefined || UNSPECIFIC.test(type);
  return hasType(artifact, /ansible|playbook/i) || (untyped && /\.ya?ml$/i.test(primaryOf(artifact)));
}

/** A playbook, run from this machine as xOpera does. */
export const ansiblePlugin: Plugin = {
  name: 'ansible',
  runsOn: 'orchestrator',
  accepts: (artifact) => isAnsible(artifact) && !isArchive(primaryOf(artifact)),
  obstacle: fileObstacle,
  invoke: async (invocation) => (await import('./ansible/controller.js')).runFromController(invocation),
};

/** An archive with a playbook, run on the host itself as OpenTOSCA does. */
export const ansibleArchivePlugin: Plugin = {
  name: 'ansible-archive',
  runsOn: 'host',
  accepts: (artifact) => isAnsible(artifact) && isArchive(primaryOf(artifact)),
  obstacle: fileObstacle,
  invoke: async (invocation) => (await import('./ansible/archive.js')).runArchive(invocation),
};
