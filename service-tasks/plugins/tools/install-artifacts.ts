import type { Artifact } from '../../../src/tosca/topology.js';
import { asText } from '../../../src/tosca/value.js';
import { isInstallable, PACKAGES, UNPACK_TO } from '../../../src/tosca/xml/native-names.js';
import type { Invocation } from '../../plugin.js';
import { inLayout, withoutTilde } from '../scripts/script-files.js';
import { pathWord, runScriptJob } from '../scripts/script-job.js';
import { primaryOf } from './artifacts.js';
import { installPackages, steps, unpack } from './steps.js';

/** Installs a node's packages and unpacks its archives, which interop CSARs expect of the runtime. */
export async function installArtifacts(invocation: Invocation): Promise<void> {
  const artifacts = invocation.deploymentArtifacts.filter(isInstallable);
  if (artifacts.length === 0) return;
  const packages = artifacts.flatMap((artifact) => listed(artifact, PACKAGES));
  const archives = artifacts.flatMap((artifact) =>
    listed(artifact, UNPACK_TO).map((folder) =>
      unpack(invocation, primaryOf(artifact), pathWord(withoutTilde(folder))),
    ),
  );
  await runScriptJob(invocation, {
    name: `Installing ${artifacts.map(({ name }) => name).join(', ')}`,
    step: 'artifacts',
    sudo: 'if-possible',
    variables: {},
    command: steps(...(packages.length > 0 ? [installPackages(packages)] : []), ...archives),
    files: inLayout(invocation, artifacts),
  });
}

function listed({ properties }: Artifact, name: string): string[] {
  const property = properties[name];
  return property?.kind === 'value' ? [property.value].flat().map(asText) : [];
}
