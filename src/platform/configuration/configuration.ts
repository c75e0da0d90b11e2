/** What `config.yaml` adds to topoplan. Reading it creates nothing, and loads no parser if there is no such file. */
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Plugin } from '../../../service-tasks/plugin.js';
import type { ServiceSettings } from '../../../service-tasks/plugins/services/index.js';
import type { Driver } from '../../locations/driver.js';
import { refusal } from '../../tosca/diagnostics.js';

export interface Configuration extends ServiceSettings {
  plugins: Plugin[];
  drivers: Driver[];
}

export function defaultHome(): string {
  return resolve(process.env.TOPOPLAN_HOME || envPaths('topoplan', { suffix: '' }).data);
}

/** Rejects with a `Refusal` that lists all that is wrong in the file. */
export async function loadConfiguration(home: string): Promise<Configuration> {
  const file = join(home, 'config.yaml');
  const bytes = await readFile(file).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'ENOENT') return undefined;
    throw refusal('unreadable-file', `Cannot read the configuration: ${cause.message}.`, { file }, { cause });
  });
  if (!bytes) return { plugins: [], drivers: [] };
  return (await import('./configuration-file.js')).readConfiguration(new TextDecoder().decode(bytes), file);
}

/** Every plugin, in the order in which they are asked: the extensions', then the built-in ones as configured. */
export async function configuredPlugins(home: string = defaultHome()): Promise<Plugin[]> {
  const [configuration, { builtInPlugins }, { servicePluginsFor }] = await Promise.all([
    loadConfiguration(home),
    import('../../../service-tasks/plugins/index.js'),
    import('../../../service-tasks/plugins/services/index.js'),
  ]);
  const services = new Map(servicePluginsFor(configuration).map((plugin) => [plugin.name, plugin]));
  return [...configuration.plugins, ...builtInPlugins.map((plugin) => services.get(plugin.name) ?? plugin)];
}
