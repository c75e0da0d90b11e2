import { basename } from 'node:path';
import { releaseOf } from '../../model/model.js';
import { allSplits, sameLabel } from '../../model/splits.js';
import type { FullRelease } from '../../store/releases.js';
import { refusal, suggestion } from '../../tosca/diagnostics.js';
import { namedPlan } from '../plans.js';
import type { Platform } from '../platform.js';
import { splitOfPlan } from '../split/shipped.js';
import { type Change, changeOf } from './change.js';
import { generatedPlans } from './generated-plans.js';
import type { ChangeRequest } from './intent.js';
import type { PlacementRequest } from './targets.js';

export interface RunPlanRequest extends ChangeRequest, PlacementRequest {
  application: string;
  /** The name of a plan that the CSAR ships or that is generated for it, or of a split. Not needed with `plan`. */
  name?: string;
}

/** Plans a run of a management plan, or of a split's partial plan. */
export function runPlan(platform: Platform, request: RunPlanRequest): Promise<Change> {
  return changeOf(platform, request.application, request, async (current, _application, diagnostics) => {
    const { name = '', plan } = request;
    const { topology } = releaseOf(current);
    const file = plan && basename(typeof plan === 'string' ? plan : plan.file);
    const generated = generatedPlans(current);
    const known = [...topology.plans.map((one) => one.name), ...generated.keys()];
    // A partial plan needs its split's target model, however it is named.
    const split =
      splitOfPlan(topology, name || (file ?? '').replace(/\.bpmn$/, '')) ??
      (name === '' || known.includes(name) ? undefined : allSplits(topology).find((one) => sameLabel(one.name, name)));
    if (split)
      return (await import('../split/split-intent.js')).splitIntent(platform, current, split, request, diagnostics);
    if (request.location !== undefined || request.placements) {
      throw refusal('not-placeable', 'Only a split takes a --location. To move nodes, use "topoplan migrate".');
    }

    const same = { kind: 'run' as const, current, target: current };
    const source = await namedPlan(releaseOf(current) as FullRelease, name);
    // An edited freeze is still a freeze: it has that target, and the data is guarded.
    const intent = source ? undefined : generated.get(name)?.();
    if (intent) return intent;
    if (plan !== undefined) return { ...same, title: `run ${file}` };
    if (source) return { ...same, title: `run ${name}`, source };
    const hint = suggestion(name, [...known, ...allSplits(topology).map((one) => one.name)]);
    throw refusal(
      'unknown-plan',
      `"${name}" is no plan of the CSAR. For a file, give a path that ends in .bpmn.${hint}`,
    );
  });
}
