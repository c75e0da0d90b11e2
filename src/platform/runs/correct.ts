import { isDeepStrictEqual } from 'node:util';
import type { InvocationRecord } from '../../../service-tasks/run-context.js';
import { copyModel, instancesOf, type Release, releaseOf, required } from '../../model/model.js';
import { snapshotOf } from '../../store/applications.js';
import { saveRelease } from '../../store/releases.js';
import { Diagnostics, Refusal, refusal } from '../../tosca/diagnostics.js';
import { declaredCount } from '../../tosca/pairing.js';
import type { Template } from '../../tosca/topology.js';
import { own, type Values } from '../../tosca/value.js';
import { adoptFiles } from '../changes/begin.js';
import { reportVitalObstacles } from '../changes/obstacles.js';
import { withCsar } from '../changes/with-csar.js';
import { type GivenInputs, givenNames, reportUnknownInputs, typedInputs } from '../inputs.js';
import { catalogOf } from '../plans.js';
import type { Platform } from '../platform.js';
import { csarOf, type OpenCsar, releaseFrom } from '../releases.js';
import type { Custody } from './custody.js';
import type { RunState } from './session.js';

/** Inputs are the CSAR's, or those of the operation that failed. */
export interface Correction extends GivenInputs {
  /** The CSAR with its scripts or values mended. */
  csar?: string | OpenCsar;
  allowLocal?: boolean;
}

export function isCorrection(correction: Correction): boolean {
  return correction.csar !== undefined || givenNames(correction).length > 0;
}

/** Makes what is left of a run use the corrected CSAR and inputs. What has run is not repeated. */
export async function correct(
  platform: Platform,
  custody: Custody,
  state: RunState,
  stuck: InvocationRecord[],
  correction: Correction,
): Promise<void> {
  if (!isCorrection(correction) && !correction.allowLocal) return;
  const { spec, models, run } = state;
  const main = required(models, spec.main);
  const faulty = releaseOf(main.target);

  const apply = async (csar: OpenCsar): Promise<void> => {
    const diagnostics = new Diagnostics();
    const release = releaseFrom(csar, correction, faulty, diagnostics, main.target.settings.splits);
    refuseOtherShape(faulty, release);
    reportVitalObstacles(csar.topology, csar.files, await platform.plugins(), diagnostics);
    const known = csar.topology.inputs.map(({ name }) => name);
    const overrides = stuck.map((record) => {
      const { name: target } = (custody.working.nodes.get(record.instance) ??
        custody.working.relationships.get(record.instance))!;
      const found = catalogOf(custody.working, main.target).resolve({
        target,
        interface: record.interface,
        operation: record.operation,
      });
      const parameters = 'operation' in found ? found.operation.inputs : [];
      const names = [...parameters.map(({ name }) => name), ...Object.keys(record.given)];
      const forIt = Object.entries(typedInputs(correction, parameters, diagnostics)).filter(
        ([name]) =>
          names.includes(name) &&
          (own(record.given, name) !== undefined || !csar.topology.inputs.some((one) => one.name === name)),
      );
      known.push(...names);
      return [record.call, { ...own(spec.overrides, record.call), ...Object.fromEntries(forIt) }] as const;
    });
    reportUnknownInputs(correction, known, diagnostics);
    if (diagnostics.hasErrors)
      throw new Refusal(diagnostics.list.flatMap((one) => (one.file ? csar.locate([one]) : one)));
    Object.assign(spec.overrides, Object.fromEntries(overrides));

    main.target = copyModel(main.target);
    if (correction.allowLocal) main.target.settings.allowLocal = true;
    if (release !== faulty) {
      await adoptFiles(platform, release, csar);
      custody.writer.defer((store) => saveRelease(store, run.application, release));
      for (const model of [main.target, custody.working]) model.releases.set(release.id, release);
      main.target.release = release.id;
      for (const instance of instancesOf(main.target))
        if (instance.release === faulty.id) instance.release = release.id;
      for (const [from, to] of Object.entries(spec.corrected)) if (to === faulty.id) spec.corrected[from] = release.id;
      spec.corrected[faulty.id] = release.id;
    }
    spec.parts[spec.main]!.target = snapshotOf(main.target);
    custody.writer.saveSpec(run.id, spec);
    csar.close();
  };
  await (correction.csar === undefined ? apply(csarOf(faulty)) : withCsar(platform, correction.csar, undefined, apply));
}

/** The run's plan stays as it is, so it has to fit the corrected CSAR too. */
function refuseOtherShape(faulty: Release, corrected: Release): void {
  const shapeOf = (template: Template, inputs: Values): unknown => [
    template.types[0],
    'source' in template
      ? [template.source, template.target, template.kind]
      : [declaredCount(template, inputs), template.location?.name],
    template.operations
      .filter(({ role, implementations }) => role && implementations.length > 0)
      .map(({ role }) => role ?? '')
      .sort(),
  ];
  const [before, after] = [faulty, corrected].map(
    ({ topology: { nodes, relationships }, inputs }) =>
      new Map([...nodes, ...relationships].map((template) => [template.name, shapeOf(template, inputs)])),
  ) as [Map<string, unknown>, Map<string, unknown>];
  const differing = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => !isDeepStrictEqual(before.get(name), after.get(name)),
  );
  if (differing.length === 0 && isDeepStrictEqual(rulesOf(faulty), rulesOf(corrected))) return;
  const what =
    differing.length > 0 ? `the type, place or operations of ${differing.slice(0, 5).join(', ')}` : 'ordering rules';
  throw refusal(
    'other-shape',
    `This CSAR needs another plan, as it changes ${what}. Use "topoplan update" with it: that goes on from where the run stopped.`,
  );
}

function rulesOf({ topology: { orderingRules } }: Release): string[] {
  return orderingRules.map(({ nodes, first, next }) => JSON.stringify([nodes, first, next]));
}
