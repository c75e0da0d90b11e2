import type { Diagnostics } from '../diagnostics.js';
import type { Implementation, NodeTemplate, Operation } from '../topology.js';
import { isScript } from './artifacts.js';
import { ensureOperation } from './machines.js';
import { isInstallable, NATIVE_TYPE } from './native-names.js';
import { TEXT } from './properties.js';

/** The operations of OperatingSystemInterface, each with the inputs that it cannot do without. */
const OPERATING_SYSTEM = new Map([
  ['waitForAvailability', []],
  ['runScript', ['Script']],
  ['transferFile', ['SourceURLorLocalPath', 'TargetAbsolutePath']],
  ['installPackage', ['PackageNames']],
]);

function native(name: string): Implementation {
  const artifact = { name, types: [NATIVE_TYPE], files: [], properties: {} };
  return { artifact, dependencies: [], runsOn: 'self', convention: 'tosca' };
}

/** OpenTOSCA reaches a machine through a service. topoplan is logged in already, so only the CSAR's own scripts count. */
export function withNativeImplementation(operation: Operation): Operation {
  const needed = operation.interface.endsWith('OperatingSystemInterface') && OPERATING_SYSTEM.get(operation.name);
  if (!needed) return operation;
  const scripts = operation.implementations.filter(({ artifact }) => isScript(artifact));
  const declared =
    scripts.length > 0 ? operation.inputs : operation.inputs.map((input) => ({ ...input, required: false }));
  return {
    ...operation,
    inputs: [
      ...declared.filter(({ name }) => !needed.includes(name)),
      ...needed.map((name) => ({ name, type: TEXT, required: true })),
    ],
    implementations: [...scripts, native(operation.name)],
  };
}

/** Archives and packages are installed when their node is created, so it needs such a step even without a script. */
export function settleInstallation(node: NodeTemplate, diagnostics: Diagnostics): void {
  const installable = node.artifacts.find(isInstallable);
  const isPassive = node.operations.every(({ role, implementations }) => !role || implementations.length === 0);
  if (!installable && !(isPassive && node.artifacts.some(({ deployPath }) => deployPath))) return;
  const create = ensureOperation(node, 'create');
  const [first] = create.implementations;
  if (!first) {
    create.implementations = [native('deploymentArtifacts')];
    create.inputs = [];
  } else if (installable && (create.provisions || !isScript(first.artifact))) {
    const message = `"${installable.name}" is not installed, since "${node.name}" is not created on a host. Move it to a node hosted on that one.`;
    diagnostics.blocker('artifact-not-installed', message, installable.at);
  }
}
