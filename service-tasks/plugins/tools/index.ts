import type { Plugin } from '../../plugin.js';

export const toolPlugins: readonly Plugin[] = [];
