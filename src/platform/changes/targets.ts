import { type Model, type Release, type Settings, templatesOf } from '../../model/model.js';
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
  const platforms = new Set<string>();
  for (const name of locations.names()) if ((await locations.get(name)).level === 'platform') platforms.add(name);
  const target = targetModel({ release, settings, current, isPlatform: (name) => platforms.has(name) });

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
