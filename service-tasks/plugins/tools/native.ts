import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { filesAt } from '../../../src/tosca/files.js';
import { asText, own } from '../../../src/tosca/value.js';
import { NATIVE_TYPE } from '../../../src/tosca/xml/native-names.js';
import type { Invocation, InvocationResult, Plugin } from '../../plugin.js';
import { deployedPath, filesFor, hasShellExtension, hostFile, scriptFile } from '../scripts/script-files.js';
import { runScriptJob, type ScriptJob } from '../scripts/script-job.js';
import { inJob, installPackages, steps, write } from './steps.js';

const OPERATIONS: Record<string, (invocation: Invocation) => Promise<InvocationResult>> = {
  // For a node that has artifacts and no script to create it.
  deploymentArtifacts: async (invocation) =>
    runScriptJob(invocation, {
      name: 'Placing the deployment artifacts',
      command: ':',
      files: await filesFor(invocation, []),
      sudo: 'if-possible',
    }),

  // Logging in waits for a machine that is still starting.
  waitForAvailability: (invocation) => succeed(invocation, 'WaitResult', {}),

  async runScript(invocation) {
    const script = input(invocation, 'Script').replaceAll('\r\n', '\n');
    const command = `${write('script', script)}\nexec "$(command -v bash || command -v sh)" ${inJob('script')}`;
    const result = await runScriptJob(invocation, {
      name: 'The script',
      command,
      files: [],
      variables: invocation.context,
    });
    return { ...result, outputs: { ScriptResult: result.stdout?.trimEnd() ?? '', ...result.outputs } };
  },

  async transferFile(invocation) {
    const { files } = invocation.csar;
    const source = input(invocation, 'SourceURLorLocalPath');
    const deployPath = input(invocation, 'TargetAbsolutePath');
    // OpenTOSCA's references start with a slash, and are encoded once more than the file's name.
    const plain = posix.join('.', source).replace(/\/$/, '');
    const reference = [plain, unescape(plain)].find((path) => filesAt(files, path).length > 0);
    if (reference === undefined) {
      const message = `The CSAR has no file ${source}. transferFile reads only from the CSAR, so put the file there.`;
      throw new OperationError('missing-file', message);
    }
    const placed = filesAt(files, reference).map(async (file) => {
      const place = deployedPath({ deployPath, files: [reference] }, reference, file.path) ?? deployPath;
      const sent = hasShellExtension(file.path) ? await scriptFile(files, file, place) : hostFile(files, file, place);
      return { ...sent, pristine: true };
    });
    return succeed(invocation, 'TransferResult', { files: await Promise.all(placed), sudo: 'if-possible' });
  },

  installPackage(invocation) {
    const names = input(invocation, 'PackageNames')
      .split(/[\s,;]+/)
      .filter(Boolean);
    return succeed(invocation, 'InstallResult', { command: steps(installPackages(names)), sudo: 'if-possible' });
  },
};

/** What the XML dialects expect of the runtime itself, such as OpenTOSCA's OperatingSystemInterface. */
export const nativePlugin: Plugin = {
  name: 'native',
  runsOn: 'host',
  accepts: ({ types, name }) => types.includes(NATIVE_TYPE) && Object.hasOwn(OPERATIONS, name),
  invoke: async (invocation) => OPERATIONS[invocation.implementation.artifact.name]!(invocation),
};

function input({ inputs, operation }: Invocation, name: string): string {
  const text = asText(own(inputs, name));
  if (text.trim() === '') throw new OperationError('missing-input', `${operation.name} needs the input "${name}".`);
  return text;
}

async function succeed(invocation: Invocation, output: string, job: Partial<ScriptJob>): Promise<InvocationResult> {
  const result = await runScriptJob(invocation, {
    name: invocation.operation.name,
    command: ':',
    files: [],
    variables: {},
    ...job,
  });
  return { ...result, outputs: { [output]: 'Success' } };
}
