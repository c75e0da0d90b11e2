/** A script may print a secret that it has just made, before its outputs tell that it is one. */
import { text } from 'node:stream/consumers';
import type { Host } from '../src/hosts/host.js';
import { JOBS_FOLDER } from '../src/hosts/protocol.js';
import { templateOf } from '../src/model/model.js';
import { isSecretName, type Secrets } from '../src/model/secrets.js';
import { cached } from '../src/tosca/collections.js';
import type { CsarFiles } from '../src/tosca/files.js';
import type { Implementation } from '../src/tosca/topology.js';
import { own, type Values } from '../src/tosca/value.js';
import type { Subject } from './course.js';
import { readScript, type Script } from './plugins/scripts/script-files.js';
import { parseOutputs } from './plugins/scripts/script-outputs.js';

const GIVES_OUTPUTS = /topoplan_outputs|set_stats|(relation|action)-set/i;
const ASSIGNED = /(?<![\w$.{-])([\w.-]+)["']?[=:]/g;

const assignedIn = new WeakMap<Script, string[]>();

/** The names under which an operation may give a secret. Erring on the wide side only delays its log. */
export async function secretOutputsOf(
  { operation, view, defined }: Subject,
  { artifact, dependencies }: Implementation,
  files: CsarFiles,
  inputs: Values,
): Promise<string[]> {
  const declared = operation.outputs.filter(({ name, to }) => isSecretName(name) || isSecretName(to?.attribute ?? ''));
  const attributes = Object.keys(templateOf(view.model, defined).attributes).filter(isSecretName);
  const paths = [artifact, ...dependencies].flatMap((one) => one.files).filter((path) => files.get(path));
  const scripts = await Promise.all(paths.map((path) => readScript(files, path)));
  const undeclared = [...attributes, ...scripts.flatMap(secretsAssignedIn)];
  return [...declared.map(({ name }) => name), ...undeclared.filter((name) => !own(inputs, name))];
}

function secretsAssignedIn(script: Script): string[] {
  return cached(assignedIn, script, () => {
    const source = script.text?.content.toString('latin1') ?? '';
    const matches = GIVES_OUTPUTS.test(source) ? [...source.matchAll(ASSIGNED)] : [];
    return [...new Set(matches.map(([, name = '']) => name))].filter(isSecretName);
  });
}

/** The outputs of a job that failed go nowhere, but its log may hold them. */
export function learnOutputs(secrets: Secrets, outputs: string): void {
  secrets.learn(Object.fromEntries(parseOutputs(outputs)));
}

/** For a job that was ended from outside, and so has sent no outputs. */
export async function fetchAndLearnOutputs(secrets: Secrets, host: Host, job: string): Promise<void> {
  learnOutputs(secrets, await text(host.download(`${JOBS_FOLDER}/${job}/outputs`)));
}
