import type { Plugin } from '../plugin.js';
import { servicePlugins } from './services/index.js';
import { shellPlugin } from './shell.js';
import { toolPlugins } from './tools/index.js';

/** The first that accepts an artifact runs it. */
export const builtInPlugins: readonly Plugin[] = [...toolPlugins, ...servicePlugins, shellPlugin];
