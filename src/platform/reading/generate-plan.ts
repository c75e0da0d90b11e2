import { writePlan } from '../../bpmn/write/write-plan.js';
import { emptyModel, type Release } from '../../model/model.js';
import { targetModel } from '../../model/target.js';
import { plan } from '../../planning/plan.js';
import { type Diagnostic, hasErrors, Refusal } from '../../tosca/diagnostics.js';
import { readCsar } from '../../tosca/read-csar.js';
import type { Topology } from '../../tosca/topology.js';

/** Reads a CSAR's topology, or refuses with its errors. */
export async function readTopology(path: string): Promise<{ topology: Topology; warnings: Diagnostic[] }> {
  const { csar, diagnostics } = await readCsar(path);
  csar?.close();
  if (!csar || hasErrors(diagnostics)) throw new Refusal(diagnostics);
  return { topology: csar.topology, warnings: diagnostics };
}

/** The build plan of a topology, or its termination plan. Needs no location and no inputs. */
export async function generatePlan(
  topology: Topology,
  { terminate = false } = {},
): Promise<{ xml: string; steps: number }> {
  const release: Release = { id: '', name: topology.name, topology, inputs: {}, digests: {} };
  const nothing = emptyModel(release);
  const whole = targetModel({ release, settings: nothing.settings });
  for (const link of whole.relationships.values()) link.progress = { add_target: 'done', add_source: 'done' };
  const graph = terminate ? plan(whole, nothing, {}, 'undeploy') : plan(nothing, whole, {}, 'deploy');
  return { xml: await writePlan(graph), steps: graph.steps.length };
}
