import { posix } from 'node:path';
import type { ShippedPlan } from '../topology.js';
import { readParameters } from './behaviours.js';
import { demand, pathOfReference, setting } from './names.js';
import type { Reading } from './reading.js';
import { childAt, childrenAt, type XmlElement } from './xml-tree.js';

/** Inputs that OpenTOSCA fills in itself, so that no user is asked for them. */
const CONTAINER_INPUT =
  /^(CorrelationID|csarID|serviceTemplateID|containerApiAddress|instanceDataAPIUrl|csarEntrypoint|planCallbackAddress_invoker|OpenTOSCAContainerAPI.*)$/;

export function readPlans(serviceTemplate: XmlElement, reading: Reading): ShippedPlan[] {
  return childrenAt(serviceTemplate, 'Plans', 'Plan').flatMap((plan): ShippedPlan[] => {
    const name = setting(plan, 'name') ?? demand(plan, 'id', reading.diagnostics);
    const reference = setting(childAt(plan, 'PlanModelReference'), 'reference');
    if (reference === undefined) {
      const message = `The plan "${name}" is left out. Put its model in a file, and name that in <PlanModelReference>.`;
      reading.diagnostics.warning('plan-without-file', message, plan.at);
      return [];
    }
    // Winery starts from the definitions file, and the standard's examples from the root.
    const beside = pathOfReference(reference, posix.dirname(plan.at.file));
    const fromRoot = pathOfReference(reference);
    const file = !reading.files.get(beside) && reading.files.get(fromRoot) ? fromRoot : beside;
    const type = setting(plan, 'planType') ?? '';
    const language = setting(plan, 'planLanguage') ?? 'bpmn';
    return [
      {
        name,
        kind: /BuildPlan$/i.test(type) ? 'build' : /TerminationPlan$/i.test(type) ? 'termination' : 'management',
        language: /bpmn/i.test(language) ? 'bpmn' : /bpel/i.test(language) ? 'BPEL' : language,
        file,
        inputs: readParameters(plan, 'Input', reading).filter((input) => !CONTAINER_INPUT.test(input.name)),
        at: plan.at,
      },
    ];
  });
}
