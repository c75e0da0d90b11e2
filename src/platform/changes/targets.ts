import type { Location } from '../../locations/driver.js';
import {
  bottomOf,
  exists,
  type Model,
  type NodeInstance,
  nodeTemplate,
  type Release,
  type Settings,
  templatesOf,
} from '../../model/model.js';
import { Hosting } from '../../model/placement.js';
import { targetModel } from '../../model/target.js';
import { Diagnostics, Refusal, refusal, suggestion } from '../../tosca/diagnostics.js';
import type { NodeTemplate, Topology } from '../../tosca/topology.js';
import type { Platform } from '../platform.js';

export interface PlacementRequest {
  /** The location for every host. */
  location?: string;
  /** Locations by node. */
  placements?: Record<string, string>;
}

export function nodeNamed(topology: Topology, name: string): NodeTemplate {
  const node = templatesOf(topology).nodes.get(name);
  if (node) return node;
  throw refusal('unknown-node', `There is no node "${name}".${suggestion(name, templatesOf(topology).nodes.keys())}`);
}

/** For a change that would otherwise build the whole application again in passing. */
export function refuseIfFrozen({ nodes }: Model): void {
  const all = [...nodes.values()];
  if (all.some(exists) || !all.some(({ savedState }) => savedState)) return;
  throw refusal('frozen', 'The application is frozen. Bring it back first, with "topoplan run APP defrost".');
}

/** No script can take down what stands on a dead machine, so a change that leaves one behind runs none there. */
export function markLost(current: Model, leaves: (machine: NodeInstance) => boolean): void {
  for (const node of current.nodes.values()) {
    const bottom = bottomOf(current, node);
    const isDead = bottom.drift === 'unreachable' && nodeTemplate(current, bottom).kind === 'machine';
    if (isDead && leaves(bottom)) node.lost = true;
  }
}

/** The settings with these placements. Placing a node also places all that it hosts. */
export async function withPlacements(
  platform: Platform,
  topology: Topology,
  settings: Settings,
  { location, placements = {} }: PlacementRequest,
): Promise<Settings> {
  const hosting = new Hosting(topology);
  const placed = new Set(Object.keys(placements).map((name) => nodeNamed(topology, name)));
  const isMoved = (name: string): boolean =>
    hosting.stackOf(nodeNamed(topology, name)).some((node) => placed.has(node));
  const kept = location === undefined ? Object.entries(settings.placements).filter(([name]) => !isMoved(name)) : [];
  const isLocal = location !== undefined && (await (await platform.locations()).get(location)).local;
  return {
    ...settings,
    ...(isLocal && { allowLocal: true }),
    location: location ?? settings.location,
    placements: { ...Object.fromEntries(kept), ...placements },
  };
}

/** The model in which a release runs completely. Refuses a location that is used and not defined. */
export async function targetFor(
  platform: Platform,
  release: Release,
  settings: Settings,
  current?: Model,
): Promise<Model> {
  const locations = await platform.locations();
  const known = new Map<string, Location>();
  for (const name of locations.names()) known.set(name, await locations.get(name));
  const target = targetModel({
    release,
    settings,
    current,
    isPlatform: (name) => known.get(name)?.level === 'platform',
    fixedProperties: (name) => known.get(name)?.fixedProperties ?? [],
  });

  const diagnostics = new Diagnostics();
  const used = [...target.nodes.values()].flatMap(({ location }) => location ?? []);
  for (const name of new Set([...used, ...Object.values(settings.placements)])) {
    await locations.get(name).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      diagnostics.addRefusal(error);
    });
  }
  diagnostics.throwIfErrors();
  return target;
}
