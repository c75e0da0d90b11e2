import type { Implementation, Operation } from '../topology.js';
import { isScript } from './artifacts.js';
import { NATIVE_TYPE } from './native-type.js';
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

/** OpenTOSCA reaches a machine through a service. We are logged in already, so only the CSAR's own scripts count. */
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
