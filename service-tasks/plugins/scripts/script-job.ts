import { posix } from 'node:path';
import type { HostFile } from '../../../src/hosts/host.js';
import { OperationError } from '../../../src/hosts/operation-error.js';
import { isVariableName, quote } from '../../../src/hosts/shell-text.js';
import { asText, type Values } from '../../../src/tosca/value.js';
import type { Invocation, InvocationResult } from '../../plugin.js';
import { artifactFiles, openToscaFolder, openToscaReference } from './script-files.js';
import { assignments, parseOutputs } from './script-outputs.js';

export interface ScriptJob {
  /** What the message calls it if it fails. */
  name: string;
  command: string;
  files: HostFile[];
  /** In place of the inputs, for a tool that gets them some other way. */
  variables?: Record<string, string>;
  /** Runs on this machine, whatever the operation's host. */
  onOrchestrator?: boolean;
  /** Tells it from the operation's main job. */
  step?: string;
  /** Default: what the convention says. */
  sudo?: false | 'if-possible';
}

/** Runs a command on the operation's host, with the variables and outputs of the operation's convention. */
export async function runScriptJob(invocation: Invocation, job: ScriptJob): Promise<InvocationResult> {
  const { id, resumed, signal, implementation } = invocation;
  const { host, access } = invocation.target();
  const isOpenTosca = implementation.convention === 'opentosca';
  const wantsRoot = job.sudo ?? implementation.convention !== 'tosca';
  const { exitStatus, outputs, stdout } = await (job.onOrchestrator ? invocation.orchestrator() : host).run({
    id: job.step ? `${id}-${job.step}` : id,
    resumed,
    signal,
    command: job.variables ? job.command : `${unsetNullInputs(invocation.inputs)}${job.command}`,
    env: job.variables ?? variablesFor(invocation),
    files: job.files,
    sudo: wantsRoot && access.transport === 'ssh' && !job.onOrchestrator ? 'if-possible' : undefined,
    timeoutSeconds: implementation.timeoutSeconds,
    onOutput: (text) => invocation.log(text),
  });
  if (exitStatus !== 0) {
    throw new OperationError('script-failed', `${job.name} exited with status ${exitStatus}.`, { exitStatus });
  }
  const declared = new Set(invocation.operation.outputs.map(({ name }) => name));
  const printed = isOpenTosca ? assignments(stdout.split(/\r?\n/)).filter(([name]) => declared.has(name)) : [];
  return { outputs: Object.fromEntries([...printed, ...parseOutputs(outputs)]), stdout, exitStatus };
}

/** A shell word for a path on the host that still holds after `cd`, and whatever an input made of `HOME`. */
export function pathWord(path: string): string {
  return posix.isAbsolute(path) ? quote(path) : `"$_tp_home"/${quote(path)}`;
}

/** The name under which a shell can read an input or set an output: `db-port` becomes `db_port`. */
export function variableName(name: string): string {
  return name.replace(/\W/g, '_').replace(/^(?=\d|$)/, '_');
}

function variablesFor(invocation: Invocation): Record<string, string> {
  const inputs = Object.entries(invocation.inputs).filter(([, value]) => value !== null);
  return Object.fromEntries([
    ...conventionVariables(invocation),
    ...inputs.map(([name, value]) => [variableName(name), asText(value)]),
    // An input whose name is legal as it stands wins over one that had to be renamed.
    ...inputs.map(([name, value]) => [name, asText(value)]),
    ...Object.entries(invocation.context),
  ]) as Record<string, string>;
}

/** OpenTOSCA's `CSAR` and `DAs`. */
export function conventionVariables(invocation: Invocation): [string, string][] {
  if (invocation.implementation.convention !== 'opentosca') return [];
  const entries = invocation.deploymentArtifacts.flatMap((artifact) =>
    artifactFiles(artifact, invocation.csar.files).map(({ path }) => `${artifact.name},/${openToscaReference(path)};`),
  );
  const variables: [string, string][] = [['CSAR', openToscaFolder(invocation)]];
  return entries.length > 0 ? [...variables, ['DAs', entries.join('')]] : variables;
}

/** Otherwise a variable of that name in the host's own environment would pass for the input. */
function unsetNullInputs(inputs: Values): string {
  const names = Object.keys(inputs).filter(
    (name) => inputs[name] === null && isVariableName(name) && !/^(PATH|HOME|TOPOPLAN_.*|_tp_.*)$/.test(name),
  );
  return names.length > 0 ? `command unset ${names.join(' ')} 2>/dev/null\n` : '';
}
