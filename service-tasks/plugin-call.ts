import { posix } from 'node:path';
import type { HostFile } from '../src/hosts/host.js';
import { OperationError } from '../src/hosts/operation-error.js';
import { nodeTemplate, releaseOf } from '../src/model/model.js';
import { evaluate } from '../src/tosca/evaluate.js';
import { filesAt } from '../src/tosca/files.js';
import type { Scope } from '../src/tosca/topology.js';
import type { Values } from '../src/tosca/value.js';
import type { Attempt } from './attempt.js';
import { authoredInputs } from './authored-inputs.js';
import { artifactName, type Choice, chooseImplementation } from './choose-implementation.js';
import { withScript } from './course.js';
import { ALLOW_LOCAL, chore, describeAccess, folderOn } from './machines.js';
import { secretOutputsOf } from './made-secrets.js';
import { inputsFor } from './parameters.js';
import { actorOf, allowsLocal, placingOf } from './placing.js';
import type { Invocation, InvocationResult, ReleaseFiles } from './plugin.js';
import { installArtifacts } from './plugins/tools/install-artifacts.js';
import { orchestratorAccess, type Reach, reach, tracked } from './reach.js';
import { scriptContext } from './script-context.js';
import { prepareStateTransfer } from './state-transfer.js';

/** Picks the implementation artifact, fills its inputs from the model, stores the intent, and hands over. */
export async function callPlugin(attempt: Attempt): Promise<InvocationResult> {
  const { context, subject, record, signal } = attempt;
  const { instance, defined, operation, view } = subject;
  const release = releaseOf(view.model, defined);
  const files = record.script ? withScript(context.filesOf(release), record.script) : context.filesOf(release);
  const choice = chooseImplementation(operation, files, context.plugins);
  if ('obstacle' in choice) throw new OperationError('cannot-run', choice.obstacle);

  const actor = actorOf(context.working, instance, operation);
  const { machine, local } = placingOf(context.working, actor, choice);
  const mayUseLocal = await allowsLocal(context, attempt.course, actor);
  if (local && !mayUseLocal) {
    throw new OperationError('local-not-allowed', `"${operation.name}" would run on this machine. ${ALLOW_LOCAL}`);
  }
  const target = choice.plugin.runsOn === 'service' ? undefined : await reach(attempt, machine);
  const folder = posix.join(folderOn(machine), release.id);
  const home = homeOf(target, signal);
  // A tool that drives a remote host from here reads the artifacts here.
  const drivesFromHere = choice.plugin.runsOn === 'orchestrator' && target?.access.transport === 'ssh';
  const root = drivesFromHere ? async (): Promise<string> => context.localFolder : home;
  const { inputs, properties, attachments } = await evaluateParameters(attempt, choice, files, folder, root);
  const stateFolder = async (): Promise<string> => posix.join(await home(), folderOn(machine));
  const state = await prepareStateTransfer(attempt, target, stateFolder);

  context.secrets.learn(inputs);
  context.secrets.learn(properties);
  if (target) attempt.log.awaitSecrets(await secretOutputsOf(subject, choice.implementation, files, inputs));
  Object.assign(record, {
    plugin: choice.plugin.name,
    artifact: record.script ? 'script task' : artifactName(choice.implementation.artifact),
    host: target && describeAccess(target.access),
    inputs: context.secrets.mask(inputs),
  });
  if (machine) machine.visited = true;
  context.ledger.save(record, machine ? [machine] : []);
  await context.ledger.durable();

  const invocation: Invocation = {
    id: `${context.run}-${record.number}`,
    resumed: attempt.resumed,
    operation,
    implementation: choice.implementation,
    properties,
    inputs,
    authoredInputs: () => authoredInputs(operation, view.scope(defined)),
    context: { ...scriptContext(attempt, actor), ...(state && { TOPOPLAN_STATE: state.path }) },
    csar: { name: release.name, folder, files },
    deploymentArtifacts: nodeTemplate(view.model, actorOf(view.model, defined, operation)).artifacts,
    attachments: [...attachments, ...(state?.attachments ?? [])],
    target() {
      if (target) return { ...target, isOrchestrator: !machine, knownHostsFile: context.knownHostsFile };
      throw new OperationError('no-host', `The plugin "${choice.plugin.name}" is given no host.`);
    },
    orchestrator() {
      if (local) return tracked(attempt, orchestratorAccess(attempt)).host;
      throw new OperationError('no-host', `The plugin "${choice.plugin.name}" does not run on the orchestrator.`);
    },
    mayUseLocal,
    checkpoint: record.checkpoint,
    async saveCheckpoint(value) {
      record.checkpoint = value;
      context.ledger.save(record, []);
      await context.ledger.durable();
    },
    log: (text) => attempt.log.write(text),
    signal,
  };
  if (operation.role === 'create' && target && !operation.provisions) await installArtifacts(invocation);
  const result = await choice.plugin.invoke(invocation).catch(async (error: unknown) => {
    await state?.abandon(error);
    throw error;
  });
  context.secrets.learn(result.outputs);
  await state?.finish();
  return result;
}

/** Asks the host only if a path is needed, and then once. */
function homeOf(target: Reach | undefined, signal: AbortSignal): () => Promise<string> {
  let home: Promise<string> | undefined;
  return async () => {
    if (!target) return '';
    if (target.access.transport === 'local') return target.access.home;
    return (home ??= chore(target.host, 'printf %s "$_tp_home"', signal));
  };
}

/** `get_artifact` gives an absolute path, and has the artifact's files sent along. */
async function evaluateParameters(
  { subject, record }: Attempt,
  { implementation }: Choice,
  files: ReleaseFiles,
  folder: string,
  home: () => Promise<string>,
): Promise<{ inputs: Values; properties: Values; attachments: HostFile[] }> {
  const evaluateFrom = (root: string): Awaited<ReturnType<typeof evaluateParameters>> => {
    const attachments: HostFile[] = [];
    const artifactPath: Scope['artifactPath'] = (_node, { files: [reference = ''] }, location) => {
      const found = filesAt(files, reference);
      if (found.length === 0) return reference;
      const place = location ?? posix.join(root, folder, reference);
      for (const { path, size } of found) {
        const content = { size, digest: files.digest(path), open: () => files.stream(path) };
        attachments.push({ path: posix.join(place, posix.relative(reference, path)), ...content });
      }
      return place;
    };
    const scope = { ...subject.view.scope(subject.defined), artifactPath };
    const declared = Object.entries(implementation.artifact.properties);
    const properties = Object.fromEntries(declared.map(([name, value]) => [name, evaluate(value, scope)]));
    return { inputs: inputsFor(subject.operation, scope, record.given), properties, attachments };
  };
  const first = evaluateFrom('');
  return first.attachments.length === 0 ? first : evaluateFrom(await home());
}
