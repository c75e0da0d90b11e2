/** How a topology marks what topoplan does on a host by itself. Part of the store's format. */
import type { Artifact } from '../topology.js';

/** The type of an implementation artifact that has no file. Its name says what to do. */
export const NATIVE_TYPE = 'topoplan.artifacts.Native';

/** Properties of a deployment artifact: the operating system's packages, and the folder for an archive's content. */
export const PACKAGES = 'topoplan:packages';
export const UNPACK_TO = 'topoplan:unpackTo';

export function isInstallable({ properties }: Artifact): boolean {
  return PACKAGES in properties || UNPACK_TO in properties;
}
