import { join } from 'node:path';

declare const TOPOPLAN_VERSION: string;

export const VERSION = TOPOPLAN_VERSION;

/** A file of the installed package. The build puts every chunk directly into dist/, so this holds in any of them. */
export function packageFile(...path: string[]): string {
  return join(import.meta.dirname, '..', ...path);
}
