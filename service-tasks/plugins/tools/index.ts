import type { Plugin } from '../../plugin.js';
import { ansibleArchivePlugin, ansiblePlugin } from './ansible.js';
import { chefPlugin } from './chef.js';
import { jujuPlugin } from './juju.js';
import { nativePlugin } from './native.js';
import { puppetPlugin } from './puppet.js';
import { pythonPlugin } from './python.js';

export const toolPlugins: readonly Plugin[] = [
  nativePlugin,
  ansiblePlugin,
  ansibleArchivePlugin,
  puppetPlugin,
  chefPlugin,
  jujuPlugin,
  pythonPlugin,
];
