import { basename } from 'node:path';
import { releaseOf } from '../../model/model.js';
import type { FullRelease } from '../../store/releases.js';
import { refusal, suggestion } from '../../tosca/diagnostics.js';
import { namedPlan } from '../plans.js';
import type { Platform } from '../platform.js';
import { type Change, changeOf } from './change.js';
import { generatedPlans } from './generated-plans.js';
import type { ChangeRequest } from './intent.js';

export interface RunPlanRequest extends ChangeRequest {
  application: string;
  /** The name of a plan that the CSAR ships or that is generated for it. Not needed with `plan`. */
  name?: string;
}

/** Plans a run of a management plan. */
export function runPlan(platform: Platform, request: RunPlanRequest): Promise<Change> {
  return changeOf(platform, request.application, request, async (current) => {
    const { name = '', plan } = request;
    const release = releaseOf(current) as FullRelease;
    const same = { kind: 'run' as const, current, target: current };
    if (plan !== undefined) return { ...same, title: `run ${basename(typeof plan === 'string' ? plan : plan.file)}` };
    const source = await namedPlan(release, name);
    if (source) return { ...same, title: `run ${name}`, source };
    const generated = generatedPlans(current);
    const intent = generated.get(name)?.();
    if (intent) return intent;
    const known = [...release.topology.plans.map((one) => one.name), ...generated.keys()];
    throw refusal(
      'unknown-plan',
      `"${name}" is no plan of the CSAR. For a file, give a path that ends in .bpmn.${suggestion(name, known)}`,
    );
  });
}
