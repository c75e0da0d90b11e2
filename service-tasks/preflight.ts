import type { Location } from '../src/locations/driver.js';
import { type Instance, isNode, type NodeInstance, nodeTemplate, type Release, releaseOf } from '../src/model/model.js';
import { valueSoFar } from '../src/model/views.js';
import { type Diagnostics, Refusal } from '../src/tosca/diagnostics.js';
import { evaluate } from '../src/tosca/evaluate.js';
import { type CsarFiles, filesAt } from '../src/tosca/files.js';
import { subexpressions } from '../src/tosca/references.js';
import { own } from '../src/tosca/value.js';
import { artifactName, chooseImplementation } from './choose-implementation.js';
import type { Course, Subject } from './course.js';
import { ALLOW_LOCAL, isThisMachine, ownAccess } from './machines.js';
import { actorOf, allowsLocal, isServedByLocation, placingOf } from './placing.js';
import type { Plugin } from './plugin.js';

export interface PreflightContext {
  course: Course;
  plugins: readonly Plugin[];
  filesOf: (release: Release) => CsarFiles;
  location(name: string): Promise<Location>;
}

/** Reports all that would keep an operation from running. Returns what will run it, in words. */
export async function preflight(
  context: PreflightContext,
  subject: Subject,
  given: readonly string[],
  diagnostics: Diagnostics,
): Promise<string> {
  const { course } = context;
  const { instance, defined, operation, view } = subject;
  const name = `${instance.name}.${operation.name}`;
  if (isNode(defined) && operation.role === 'create') await checkPlace(context, subject, defined, diagnostics);
  if (operation.implementations.length === 0 || isServedByLocation(instance, operation)) {
    return placeOf(instance) ?? '';
  }

  const files = context.filesOf(releaseOf(view.model, defined));
  const choice = chooseImplementation(operation, files, context.plugins);
  if ('obstacle' in choice) {
    const at = operation.implementations[0]?.artifact.at ?? operation.at;
    diagnostics.error('cannot-run', `${name} cannot run. ${choice.obstacle}`, at);
    return '';
  }
  const actor = actorOf(course.working, instance, operation);
  if (placingOf(course.working, actor, choice).local && !(await allowsLocal(context, course, actor))) {
    diagnostics.error(
      'local-not-allowed',
      `${name} would run the CSAR's code on this machine. ${ALLOW_LOCAL}`,
      operation.at,
    );
  }
  checkInputs(subject, given, diagnostics);
  if (operation.provisions && operation.role === 'create') checkProvisioningInputs(subject, given, diagnostics);
  return `${choice.plugin.name} ${artifactName(choice.implementation.artifact)}`;
}

function placeOf(instance: Instance): string | undefined {
  return isNode(instance) && instance.location !== undefined ? `location ${instance.location}` : undefined;
}

function checkInputs(
  { instance, defined, operation, view }: Subject,
  given: readonly string[],
  diagnostics: Diagnostics,
): void {
  for (const { name, value, required } of operation.inputs) {
    if (given.includes(name)) continue;
    if (!value && required) {
      const message = `${instance.name}.${operation.name} needs the input "${name}". Give it a value in the CSAR or in the call.`;
      diagnostics.error('missing-input', message, operation.at);
    }
    // A field may stand for a value that is only known once something has run.
    if (!value || [...subexpressions(value)].some((part) => 'of' in part)) continue;
    try {
      evaluate(value, view.scope(defined));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      diagnostics.addRefusal(error);
    }
  }
}

/** The inputs for making a machine may be left out where a location supplies it. Here none does. */
function checkProvisioningInputs(
  { instance, defined, operation, view }: Subject,
  given: readonly string[],
  diagnostics: Diagnostics,
): void {
  const scope = view.scope(defined);
  const unset = releaseOf(view.model, defined).topology.inputs.filter(
    ({ name }) => (own(scope.inputs, name) ?? null) === null,
  );
  for (const { name, value, required } of operation.inputs) {
    if (!required || !value || given.includes(name) || valueSoFar(value, scope) !== null) continue;
    const cause = unset.find(
      (input) => valueSoFar(value, { ...scope, inputs: { ...scope.inputs, [input.name]: '' } }) !== null,
    );
    const mayCome = [...subexpressions(value)].some(
      (part) => part.kind === 'operation-output' || (part.kind === 'field' && part.live),
    );
    if (!cause && mayCome) continue;
    const remedy = cause ? `Give it with --input ${cause.name}=VALUE` : 'Give it a value in the CSAR';
    const message = `${instance.name}.${operation.name} needs "${name}" to make the machine. ${remedy}, or place the machine with --location.`;
    diagnostics.error('missing-input', message, cause?.at ?? operation.at);
  }
}

async function checkPlace(
  { course, filesOf }: PreflightContext,
  { operation, view }: Subject,
  node: NodeInstance,
  diagnostics: Diagnostics,
): Promise<void> {
  const template = nodeTemplate(view.model, node);
  const files = filesOf(releaseOf(view.model, node));
  for (const { name, files: references, at } of template.artifacts) {
    for (const path of references.filter((one) => !one.includes('://') && filesAt(files, one).length === 0)) {
      diagnostics.error(
        'missing-file',
        `The CSAR has no file ${path}, the artifact "${name}" of "${node.name}". Add it, or correct the path.`,
        at,
      );
    }
  }
  if (template.kind !== 'machine' || node.location !== undefined || operation.provisions) return;
  const access = ownAccess(view, node);
  if (!access) {
    const message = `The host "${node.name}" has no place. Name one with --location (such as --location local), or give it a placement policy or an address.`;
    diagnostics.error('no-location', message, template.at);
  } else if (
    access.transport === 'ssh' &&
    !course.target.settings.allowLocal &&
    (await isThisMachine(access.address))
  ) {
    diagnostics.error('local-not-allowed', `The host "${node.name}" is this very machine. ${ALLOW_LOCAL}`, template.at);
  }
}
