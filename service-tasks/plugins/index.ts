import type { Plugin } from '../plugin.js';
import { shellPlugin } from './shell.js';

/** The first that accepts an artifact runs it. */
export const builtInPlugins: readonly Plugin[] = [shellPlugin];
