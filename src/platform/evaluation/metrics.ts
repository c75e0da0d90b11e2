import { type Figures, measure, total } from '../../bpmn/metrics/measure.js';
import type { Language, PlanDocument } from '../../bpmn/metrics/plan-document.js';
import { type Diagnostic, Diagnostics } from '../../tosca/diagnostics.js';
import { findPlans, type PlanInput, pathOf } from './find-plans.js';

export interface PlanMetrics extends Figures {
  path: string;
  language: Language;
}

/** The figures are those of all `plans` together. */
export interface Metrics extends Figures {
  path: string;
  plans: PlanMetrics[];
  /** Only warnings. */
  diagnostics: Diagnostic[];
}

/** Counts a plan, or every plan in a folder, zip or CSAR. Throws a `Refusal` with all that cannot be read. */
export async function metrics(input: PlanInput): Promise<Metrics> {
  const problems = new Diagnostics();
  const plans: PlanMetrics[] = [];
  for await (const document of findPlans(input, problems)) plans.push(planMetrics(document));
  problems.throwIfErrors();
  return { path: pathOf(input), ...total(plans), plans, diagnostics: problems.list };
}

export function planMetrics(document: PlanDocument): PlanMetrics {
  return { path: document.file, language: document.language, ...measure(document) };
}
