import { barChart } from '../../bpmn/metrics/chart.js';
import { compareOperations, type OperationComparison } from '../../bpmn/metrics/compare-operations.js';
import { FIGURES } from '../../bpmn/metrics/figure-titles.js';
import type { PlanDocument } from '../../bpmn/metrics/plan-document.js';
import { type Diagnostic, Diagnostics, refusal } from '../../tosca/diagnostics.js';
import { findPlans, type PlanInput } from './find-plans.js';
import { type PlanMetrics, planMetrics } from './metrics.js';

const MAX_PLANS = 26;
const CHARTED = ['elements', 'operations', 'elementsPerOperation', 'controlFlowComplexity'];

export interface Comparison extends OperationComparison {
  plans: PlanMetrics[];
  /** Only warnings. */
  diagnostics: Diagnostic[];
}

/** Sets plans side by side. A folder, zip or CSAR stands for each plan in it. Throws a `Refusal`. */
export async function compare(inputs: readonly PlanInput[]): Promise<Comparison> {
  const problems = new Diagnostics();
  const documents: PlanDocument[] = [];
  for (const input of inputs) {
    for await (const document of findPlans(input, problems)) {
      if (documents.push(document) > MAX_PLANS) {
        throw refusal('too-many-plans', `At most ${MAX_PLANS} plans can be compared. Give fewer at a time.`);
      }
    }
  }
  problems.throwIfErrors();
  if (documents.length < 2) throw refusal('too-few-plans', 'There is nothing to compare. Give at least two plans.');
  return { plans: documents.map(planMetrics), ...compareOperations(documents), diagnostics: problems.list };
}

/** The main figures as an SVG bar chart. */
export function comparisonChart({ plans }: Pick<Comparison, 'plans'>): string {
  return barChart(
    FIGURES.filter(({ name }) => CHARTED.includes(name)).map(({ name, title }) => ({
      title,
      bars: plans.map((plan) => ({ label: plan.path, value: plan[name] ?? 0 })),
    })),
  );
}
