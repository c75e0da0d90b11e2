import { CONNECT, SOURCE_CONFIGURE, TARGET_CONFIGURE } from '../../model/lifecycle.js';
import { emptyModel, type Model, releaseOf, stackOf } from '../../model/model.js';
import type { Split } from '../../model/splits.js';
import { targetModel } from '../../model/target.js';
import { admit } from '../../model/transitions.js';
import { ModelView } from '../../model/views.js';
import type { Topology } from '../../tosca/topology.js';
import { type Plan, plan } from '../plan.js';
import { withCopy, withPins } from './copies.js';

/** Plans splits as the CSAR declares them, with no location, input or choice of instance. */
export function partialPlanner(topology: Topology): (split: Split) => Plan {
  const release = { id: '', name: topology.name, topology, inputs: {}, digests: {} };
  const whole = targetModel({ release, settings: emptyModel(release).settings });
  for (const link of whole.relationships.values()) {
    link.progress = Object.fromEntries(JOINING.map((role) => [role, 'done']));
  }
  const view = new ModelView(whole);
  return (split) => plan(...(split.kind === 'region' ? aroundCopy(whole, split) : aroundSplit(view, split)));
}

const JOINING = [...SOURCE_CONFIGURE, ...TARGET_CONFIGURE, ...CONNECT];

/** From its running boundary to the split on that boundary. The rest is left out, so all splits cost as one plan. */
function aroundSplit(view: ModelView, { nodes, boundary }: Split): [Model, Model] {
  const release = releaseOf(view.model);
  const current = emptyModel(release);
  for (const node of boundary.flatMap((name) => view.instances(name))) {
    for (const below of stackOf(view.model, node).toReversed()) current.nodes.set(below.id, below);
  }
  const target = { ...emptyModel(release), nodes: new Map(current.nodes) };
  for (const node of nodes.flatMap(({ name }) => view.instances(name))) {
    current.nodes.delete(node.id);
    target.nodes.set(node.id, node);
    for (const link of view.outgoing(node.id)) target.relationships.set(link.id, link);
  }
  // A boundary node that reads a property of the split has had that value all along.
  admit(current, target);
  return [current, target];
}

function aroundCopy(whole: Model, region: Split): [Model, Model] {
  const towards = (settings: Model['settings']): Model =>
    targetModel({ release: releaseOf(whole), settings, current: whole });
  const copied = towards(withCopy(whole, region, new Map()));
  return [whole, towards(withPins(whole, copied, region, new Map(), true))];
}
