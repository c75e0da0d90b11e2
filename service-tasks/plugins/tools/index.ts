import type { Plugin } from '../../plugin.js';
import { ansibleArchivePlugin, ansiblePlugin } from './ansible.js';
import { nativePlugin } from './native.js';
import { puppetPlugin } from './puppet.js';

export const toolPlugins: readonly Plugin[] = [nativePlugin, ansiblePlugin, ansibleArchivePlugin, puppetPlugin];
