import type { Plugin } from '../../plugin.js';

export const servicePlugins: readonly Plugin[] = [];
