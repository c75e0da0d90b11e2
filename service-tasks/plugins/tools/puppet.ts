import { posix } from 'node:path';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { quote } from '../../../src/hosts/shell-text.js';
import type { Value } from '../../../src/tosca/value.js';
import type { Invocation, Plugin } from '../../plugin.js';
import { fileObstacle, filesFor, inLayout } from '../scripts/script-files.js';
import { runScriptJob, variableName } from '../scripts/script-job.js';
import { hasType, isArchive, present, primaryOf, setting, stemOf } from './artifacts.js';
import { checkOut, inJob, needs, placed, steps, USE_UTF8, write } from './steps.js';

/** Puppet sets these itself, and fails or misbehaves if a fact has the name. */
const RESERVED = /^(facts|trusted|server_facts|environment|name|title|module_name|clientcert|os|kernel|path|id)$/;

const HIERA = {
  version: 5,
  hierarchy: [{ name: 'inputs', data_hash: 'json_data', datadir: '.', path: 'parameters.json' }],
};

/** Applies a manifest, or a class of a module, with `puppet apply` on the host. */
export const puppetPlugin: Plugin = {
  name: 'puppet',
  runsOn: 'host',
  accepts: (artifact) => hasType(artifact, /puppet/i) || /\.pp$/i.test(primaryOf(artifact)),
  obstacle: fileObstacle,

  async invoke(invocation) {
    const { manifest, className, modules, moduleFolders } = partsOf(invocation);
    const inputs = Object.entries(invocation.inputs).filter(([, value]) => value !== null);
    const lowered = inputs.map(([name, value]) => [variableName(name).toLowerCase(), value] as const);
    const context = Object.entries(invocation.context).map(([name, value]) => [name.toLowerCase(), value] as const);
    const facts = {
      ...Object.fromEntries([...context, ...lowered].filter(([name]) => !RESERVED.test(name))),
      topoplan_inputs: Object.fromEntries(inputs),
    };
    const parameters = className
      ? lowered.map(([name, value]): [string, Value] => [`${className}::${name}`, value])
      : [];
    const modulePath = [
      inJob('modules'),
      ...moduleFolders.map((path) => placed(invocation, path)),
      quote('$basemodulepath'),
    ];
    const apply = [
      'puppet apply --detailed-exitcodes --color=false --no-report',
      `--vardir ${inJob('var')} --publicdir ${inJob('var')} --modulepath ${modulePath.join(':')}`,
      className ? `--hiera_config ${inJob('hiera.yaml')}` : '',
      manifest ? placed(invocation, manifest) : `--execute ${quote(`include ${className}`)}`,
    ];
    return runScriptJob(invocation, {
      name: manifest ? posix.basename(manifest) : `The Puppet class ${className}`,
      command: steps(
        'PATH=$PATH:/opt/puppetlabs/bin',
        needs('puppet', 'Install the package puppet-agent on the host, for instance in an earlier operation.'),
        ...modules.map(({ name, path }) => checkOut(invocation, path, `modules/${name}`, 'manifests')),
        write('var/facts.d/inputs.json', JSON.stringify(facts)),
        write('hiera.yaml', JSON.stringify(HIERA)),
        // Hiera would interpolate %{...} in a value.
        write('parameters.json', JSON.stringify(Object.fromEntries(parameters)).replaceAll('%{', "%{literal('%')}{")),
        USE_UTF8,
        'export FACTER_topoplan_outputs="$TOPOPLAN_OUTPUTS" FACTER_topoplan_home="$_tp_home"',
        // 2 means that something changed and nothing failed.
        `${apply.join(' ')} || { _tp_status=$?; [ $_tp_status = 2 ] || exit $_tp_status; }`,
      ),
      files: [...inLayout(invocation, [{ files: moduleFolders }]), ...(await filesFor(invocation, []))],
    });
  },
};

interface Parts {
  manifest?: string;
  /** Gets the inputs as its parameters. */
  className?: string;
  modules: { name: string; path: string }[];
  /** Each holds modules. */
  moduleFolders: string[];
}

function partsOf(invocation: Invocation): Parts {
  const { implementation, csar } = invocation;
  const references = [implementation.artifact, ...implementation.dependencies].flatMap(({ files }) => files);
  const isModule = (path: string): boolean =>
    isArchive(path) || present(csar.files, path, ['manifests', 'metadata.json']).length > 0;
  const modules = references.filter(isModule).map((path) => ({ name: moduleName(path), path }));
  const manifest = implementation.artifact.files.find((path) => /\.pp$/i.test(path));
  const beside = manifest ? present(csar.files, posix.dirname(manifest), ['modules', '../modules']) : [];
  const folders = references.filter((path) => !csar.files.get(path) && !isModule(path));
  const className = setting(invocation, 'class') ?? (manifest ? undefined : modules[0]?.name);
  if (className === undefined ? !manifest : !/^[a-z]\w*(::[a-z]\w*)*$/.test(className)) {
    const message = `The Puppet artifact needs a .pp file, or a class name such as shop::install in its property Class.`;
    throw new OperationError('bad-artifact', message);
  }
  return { manifest, className, modules, moduleFolders: [...folders, ...beside] };
}

/** The Forge packs a module as `author-name-1.2.3`. */
function moduleName(path: string): string {
  return stemOf(path).replace(/^.*-/, '');
}
