/** Loads third parties' plugins and drivers. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Plugin } from '../../../service-tasks/plugin.js';
import { OperationError } from '../../hosts/operation-error.js';
import type { Driver } from '../../locations/driver.js';
import { messageOf, Refusal, refusal } from '../../tosca/diagnostics.js';
import { textOf } from '../../tosca/yaml/shape.js';
import { error, type YamlNode } from '../../tosca/yaml/tree.js';

interface Extension {
  plugins?: Plugin[];
  drivers?: Driver[];
}

/** Reports a problem at `entry`, which names a module by its path from `folder`. */
export async function loadExtension(entry: YamlNode, folder: string): Promise<Extension | undefined> {
  const path = resolve(folder, (textOf(entry) ?? '').replace(/^~(?=\/)/, homedir));
  const complain = (problem: string): undefined => error(entry, 'bad-extension', `The extension ${path} ${problem}`);
  if (!existsSync(path)) return complain('does not exist. Give the path of a module, from the data folder.');
  let exported: Extension;
  try {
    exported = (await import(pathToFileURL(path).href)) as Extension;
  } catch (cause) {
    return complain(`cannot be loaded: ${messageOf(cause)}`);
  }
  const { plugins = [], drivers = [] } = exported;
  if (!exported.plugins && !exported.drivers) return complain('has to export "plugins" or "drivers".');
  if (!Array.isArray(plugins) || !plugins.every(isPlugin)) {
    return complain(
      'has to export "plugins" as a list, each with name, runsOn (host, orchestrator or service), accepts() and invoke().',
    );
  }
  if (!Array.isArray(drivers) || !drivers.every((driver) => offers(driver, 'create'))) {
    return complain('has to export "drivers" as a list, each with name and create().');
  }
  return { plugins: plugins.map(adoptPlugin), drivers: drivers.map(adoptDriver) };
}

function offers<T extends { name: string }>(candidate: T | undefined, ...methods: (keyof T)[]): boolean {
  return typeof candidate?.name === 'string' && methods.every((method) => typeof candidate[method] === 'function');
}

function isPlugin(plugin: Plugin): boolean {
  return offers(plugin, 'accepts', 'invoke') && ['host', 'orchestrator', 'service'].includes(plugin.runsOn);
}

/** An extension may have another copy of topoplan's classes, or none. Its "unknown" must not turn into "failed". */
function adoptPlugin(plugin: Plugin): Plugin {
  return {
    name: plugin.name,
    runsOn: plugin.runsOn,
    accepts: (artifact) => plugin.accepts(artifact),
    obstacle: (implementation, files) => plugin.obstacle?.(implementation, files),
    async invoke(invocation) {
      try {
        const result = await plugin.invoke(invocation);
        return { ...result, outputs: result?.outputs ?? {} };
      } catch (cause) {
        const { code = 'operation-failed', outcome, exitStatus } = Object(cause) as Partial<OperationError>;
        if (!['failed', 'cancelled', 'pending', 'unknown'].includes(outcome ?? '')) throw cause;
        throw new OperationError(code, messageOf(cause), { outcome, exitStatus, cause });
      }
    },
  };
}

function adoptDriver(driver: Driver): Driver {
  return {
    name: driver.name,
    async create(settings, context) {
      try {
        return await driver.create(settings, context);
      } catch (cause) {
        const { diagnostics } = Object(cause) as Partial<Refusal>;
        if (diagnostics) throw new Refusal(diagnostics, { cause });
        throw refusal('bad-setting', `Location "${context.name}": ${messageOf(cause)}`, undefined, { cause });
      }
    },
  };
}
