import { posix } from 'node:path';
import { OperationError } from '../../src/hosts/operation-error.js';
import type { CsarFiles } from '../../src/tosca/files.js';
import type { Artifact, Implementation } from '../../src/tosca/topology.js';
import type { Plugin } from '../plugin.js';
import {
  fileObstacle,
  filesFor,
  artifactFiles,
  hasShellExtension,
  pathOnHost,
  readScript,
} from './scripts/script-files.js';
import { runScriptJob } from './scripts/script-job.js';
import { shellCommand } from './scripts/shell-command.js';

/** The last part of a type's name, perhaps followed by a Winery version. */
const SHELL_TYPE = /(^|[.:}/])(bash|sh|shell|(bash|shell)?_?script(artifact)?)(_[\w.-]*\d)?$/i;
const OTHER_LANGUAGE = /\.(py|rb|pl|pp|php|[cm]?js|ts|groovy|ps1|bat|cmd|sql|tf|ya?ml|[jw]ar|whl|zip|tgz|tar|gz)$/i;

export const shellPlugin: Plugin = {
  name: 'shell',
  runsOn: 'host',
  accepts,
  obstacle,

  async invoke(invocation) {
    const { implementation, operation, csar } = invocation;
    const problem = obstacle(implementation, csar.files);
    if (problem) throw new OperationError('missing-file', problem);
    const paths = scriptsOf(implementation, csar.files);
    const collected = implementation.convention === 'tosca' ? operation.outputs.map(({ name }) => name) : [];
    const commands = await Promise.all(
      paths.map(async (path) =>
        shellCommand(pathOnHost(invocation, path), await readScript(csar.files, path), collected),
      ),
    );
    return runScriptJob(invocation, {
      name: paths.map((path) => posix.basename(path)).join(' or '),
      command: commands
        .map((command, index) => (index < paths.length - 1 ? `(${command}) || exit` : command))
        .join('\n'),
      files: await filesFor(invocation, paths),
    });
  },
};

function accepts({ types, files: [primary = ''] }: Artifact): boolean {
  return hasShellExtension(primary) || (types.some((type) => SHELL_TYPE.test(type)) && !OTHER_LANGUAGE.test(primary));
}

function obstacle(implementation: Implementation, files: CsarFiles): string | undefined {
  const problem = fileObstacle(implementation, files);
  if (problem !== undefined || scriptsOf(implementation, files).length > 0) return problem;
  return `${implementation.artifact.files[0]} is a folder. Name the script to run.`;
}

/** In the order to run them. OpenTOSCA runs every reference, but a data file beside the scripts is only copied. */
function scriptsOf({ artifact, convention }: Implementation, files: CsarFiles): string[] {
  const [primary = ''] = artifact.files;
  if (convention !== 'opentosca') return files.get(primary) ? [primary] : [];
  const paths = artifactFiles(artifact, files).map(({ path }) => path);
  const scripts = paths.filter(
    (path) => hasShellExtension(path) || (artifact.files.includes(path) && !posix.extname(path)),
  );
  return scripts.length > 0 ? [...new Set(scripts)] : paths.filter((path) => path === primary);
}
