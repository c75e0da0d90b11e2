import type { ShippedPlan } from '../topology.js';
import type { ArtifactReader } from './artifacts.js';
import { checkKeys, child, entriesOf, unsupported } from './shape.js';
import { error, positionOf, warning, type YamlNode } from './tree.js';
import type { ValueReader } from './values.js';

const KINDS = new Map<string, ShippedPlan['kind']>([
  ['deploy', 'build'],
  ['install', 'build'],
  ['undeploy', 'termination'],
  ['uninstall', 'termination'],
]);

/** The workflows that a plan file implements. */
export function readWorkflows(
  section: YamlNode | undefined,
  values: ValueReader,
  artifacts: ArtifactReader,
): ShippedPlan[] {
  return [...entriesOf(section)].flatMap(([name, body]) => {
    checkKeys(body, 'workflow');
    const kind = KINDS.get(name) ?? 'management';
    const implementation = child(body, 'implementation');
    if (!implementation) {
      const remedy = 'Give it a BPMN file as its "implementation".';
      if (kind === 'management') warning(body, 'not-enforced', `The workflow "${name}" cannot be run. ${remedy}`);
      else unsupported(body, `Replacing the generated plan by the steps of "${name}"`, remedy);
      return [];
    }
    const steps = child(body, 'steps');
    if (steps) error(steps, 'wrong-shape', 'A workflow has "steps" or an "implementation". Remove one.');
    const preconditions = child(body, 'preconditions');
    if (preconditions) unsupported(preconditions, 'A precondition', 'Put a gateway into the plan instead.');
    const primary = child(implementation, 'primary') ?? implementation;
    const { files, types } = artifacts.read([primary], values);
    const [file] = files;
    if (file === undefined) return error(primary, 'missing-key', 'The implementation needs a "file".') ?? [];
    const inputs = [...entriesOf(child(body, 'inputs'))].map(([input, node]) =>
      values.parameter(values.reading.definitions.define(input, [node])),
    );
    const language = [file, ...types].some((text) => /[.:]bpel$/i.test(text)) ? 'BPEL' : 'bpmn';
    return { name, kind, language, file, inputs, at: positionOf(body) };
  });
}
