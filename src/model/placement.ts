import { groupBy } from '../tosca/collections.js';
import { refusal } from '../tosca/diagnostics.js';
import type { NodeTemplate, Topology } from '../tosca/topology.js';
import { own } from '../tosca/value.js';
import { required, type Settings, templatesOf } from './model.js';

/** The hosting forest of a topology. */
export class Hosting {
  /** A host comes before its guests. */
  readonly order: NodeTemplate[];
  readonly #hosts: Map<string, NodeTemplate>;
  readonly #guests: Map<string, NodeTemplate[]>;

  constructor(topology: Topology) {
    const { nodes } = templatesOf(topology);
    const hosted = topology.relationships.filter(({ kind }) => kind === 'hosting');
    this.#hosts = new Map(hosted.map(({ source, target }) => [source, required(nodes, target)]));
    this.#guests = groupBy(topology.nodes, ({ name }) => this.#hosts.get(name)?.name);
    this.order = topology.nodes.filter(({ name }) => !this.#hosts.has(name));
    for (const node of this.order) for (const guest of this.guestsOf(node.name)) this.order.push(guest);
  }

  hostOf(name: string): NodeTemplate | undefined {
    return this.#hosts.get(name);
  }

  guestsOf(name: string): NodeTemplate[] {
    return this.#guests.get(name) ?? [];
  }

  /** The node, then its hosts downwards. */
  stackOf(node: NodeTemplate): NodeTemplate[] {
    const stack = [node];
    for (let host = this.hostOf(node.name); host; host = this.hostOf(host.name)) stack.push(host);
    return stack;
  }
}

/** A location, or undefined for a machine's own address. */
export type Site = string | undefined;

/**
 * Where each node has instances. A node without guests is where it is placed. A host is wherever its guests need
 * it: in two locations if they are apart, and nowhere if they all run on platforms.
 */
export function sitesOf(
  topology: Topology,
  hosting: Hosting,
  settings: Settings,
  isPlatform: (location: string) => boolean,
): Map<string, Site[]> {
  const chosen = new Map<string, Site>();
  const declared = new Map<string, Site>();
  const needsHost = new Set<string>();
  for (const { name, location, kind } of hosting.order) {
    const host = hosting.hostOf(name)?.name;
    chosen.set(name, own(settings.placements, name) ?? (host === undefined ? settings.location : chosen.get(host)));
    declared.set(name, location?.name ?? (host === undefined ? undefined : declared.get(host)));
    if (kind !== 'component' || (host !== undefined && needsHost.has(host))) needsHost.add(name);
  }
  const used = new Set(topology.relationships.filter(({ kind }) => kind !== 'hosting').map(({ target }) => target));
  const onPlatform = (site: Site): boolean => site !== undefined && isPlatform(site);

  const sites = new Map<string, Site[]>();
  for (const node of hosting.order.toReversed()) {
    const placed = chosen.get(node.name) ?? declared.get(node.name);
    const home = needsHost.has(node.name) || onPlatform(placed) ? placed : undefined;
    const guests = hosting.guestsOf(node.name);
    const needed = new Set(guests.flatMap(({ name }) => required(sites, name)).filter((site) => !onPlatform(site)));
    if (guests.length === 0 || (needed.size === 0 && used.has(node.name))) needed.add(home);
    if (home !== undefined && onPlatform(home) && needed.has(home)) refuseUnlessPushable(node, home);
    sites.set(node.name, [...needed]);
  }
  return sites;
}

function refuseUnlessPushable(node: NodeTemplate, location: string): void {
  if (node.kind === 'component' && node.artifacts.length > 0) return;
  throw refusal(
    'nothing-to-push',
    `"${node.name}" cannot run on the platform "${location}": it has no deployment artifact to push. ` +
      'Give it one, or place it on a location with machines.',
    node.at,
  );
}
