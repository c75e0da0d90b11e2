import { checkValues } from '../tosca/check-values.js';
import { groupBy } from '../tosca/collections.js';
import { refusal } from '../tosca/diagnostics.js';
import { declaredCount, Pairer } from '../tosca/pairing.js';
import type { NodeTemplate, Template, Topology } from '../tosca/topology.js';
import { own } from '../tosca/value.js';
import { replacementReasons } from './diff.js';
import {
  bottomOf,
  emptyModel,
  type Model,
  type NodeInstance,
  type RelationshipInstance,
  type Release,
  required,
  type Settings,
  slotOf,
  stackOf,
} from './model.js';
import { Hosting, type Site, sitesOf } from './placement.js';
import { dueForRebuild, type FixedProperties } from './rebuilds.js';
import { deployedPart, mostInstances } from './splits.js';
import { ModelView } from './views.js';

/** Keeps a typing slip, or a product of nested counts, from filling the memory. */
export const MOST_INSTANCES = 200_000;

export interface TargetRequest {
  release: Release;
  settings: Settings;
  /** Its instances are kept wherever they fit. */
  current?: Model;
  isPlatform?: (location: string) => boolean;
  fixedProperties?: FixedProperties;
}

/** The model in which the release runs: completely, or the splits of it that the settings name. */
export function targetModel(request: TargetRequest): Model {
  const { current, fixedProperties = () => [] } = request;
  const keeping = layOut(request, new Map());
  if (!current) return keeping;
  const rebuilt = dueForRebuild(current, keeping, fixedProperties);
  if (rebuilt.size === 0) return keeping;
  const target = layOut(request, rebuilt);
  const reasons = new Map([...rebuilt].map(([id, why]) => [slotOf(required(current.nodes, id)), why]));
  return { ...target, rebuilds: reasons };
}

function layOut(
  { release, settings, current, isPlatform = () => false }: TargetRequest,
  rebuilt: ReadonlyMap<string, unknown>,
): Model {
  const target = emptyModel(release, settings);
  const topology = deployedPart(release.topology, settings.splits);
  const hosting = new Hosting(topology);
  const sites = sitesOf(topology, hosting, settings, isPlatform);
  const existing = groupBy(current?.nodes.values() ?? [], ({ name }) => name);
  const built = new Map<string, NodeInstance[]>();
  const pairer = new Pairer(topology, release.inputs);

  for (const template of hosting.order) {
    const host = hosting.hostOf(template.name);
    const locations = required(sites, template.name);
    const isSpread = host && template.scaling?.total && !locations.some((one) => one !== undefined && isPlatform(one));
    const places = isSpread
      ? spread(template, required(built, host.name), pairer, target)
      : locations.flatMap((location): Place[] => {
          if (location !== undefined && isPlatform(location)) {
            const copies = hosting.stackOf(template).reduceRight((hosts, node) => totalOn(hosts, node, target), 1);
            return [{ location, onPlatform: true, count: copies }];
          }
          if (!host) return [{ location, count: countOn(0, template, target) }];
          const hosts = required(built, host.name).filter((node) => node.location === location);
          return hosts.map(({ id, index }) => ({ location, host: id, count: countOn(index, template, target) }));
        });
    refuseBeyondLimit(target.nodes.size + places.reduce((sum, { count }) => sum + count, 0));

    const all = existing.get(template.name) ?? [];
    const fitting = all.filter(
      (node) => current && !node.lost && !rebuilt.has(node.id) && !replacementReasons(current, node, release).length,
    );
    const instances = fill(template.name, release.id, places, fitting, all);
    built.set(template.name, instances);
    for (const instance of instances) target.nodes.set(instance.id, instance);
  }
  target.settings = withoutStaleChoices(target, built);
  connect(target, topology, built, pairer);
  checkValues(topology, release.inputs, scopesIn(target));
  return target;
}

function scopesIn(model: Model) {
  let view: ModelView | undefined;
  let links: Map<string, RelationshipInstance[]> | undefined;
  return (template: Template) => {
    view ??= new ModelView(model);
    links ??= groupBy(model.relationships.values(), ({ name }) => name);
    const instances = 'source' in template ? (links.get(template.name) ?? []) : view.instances(template.name);
    return instances.map(view.scope.bind(view));
  };
}

function countOf(node: NodeTemplate, { settings, releases, release }: Model): number {
  return own(settings.counts, node.name) ?? declaredCount(node, required(releases, release).inputs);
}

/** A count for the whole application is dealt out among the hosts. */
function spread(node: NodeTemplate, hosts: NodeInstance[], pairer: Pairer, target: Model): Place[] {
  const count = countOf(node, target);
  refuseBeyondLimit(count);
  const ordered = inOrder(hosts);
  return Array.from({ length: count }, (_, index) => pairer.hostOf(node, index, ordered)).flatMap((host) =>
    host ? { location: host.location, host: host.id, count: 1 } : [],
  );
}

function inOrder(instances: NodeInstance[]): NodeInstance[] {
  return instances.toSorted((a, b) => a.index - b.index);
}

function countOn(hostIndex: number, node: NodeTemplate, target: Model): number {
  const { settings, releases, release } = target;
  const count = countOf(node, target);
  const extra = own(settings.extras, node.name)?.[hostIndex];
  if (extra === undefined) return count;
  return Math.max(0, Math.min(count + extra, mostInstances(required(releases, release).topology, node)));
}

function totalOn(hosts: number, node: NodeTemplate, target: Model): number {
  if (node.scaling?.total) return countOf(node, target);
  const extras = Object.values(own(target.settings.extras, node.name) ?? {});
  return Math.max(
    0,
    extras.reduce((sum, extra) => sum + extra, hosts * countOf(node, target)),
  );
}

/** The settings in which nodes have just their counts again, on every host. */
export function withoutExtras(settings: Settings, ...nodes: string[]): Settings {
  if (!settings.extras) return settings;
  const extras = Object.entries(settings.extras).filter(([name]) => !nodes.includes(name));
  return { ...settings, extras: Object.fromEntries(extras) };
}

/** What was chosen for an instance goes with it, so that a later one in its slot does not inherit it. */
function withoutStaleChoices({ settings, nodes }: Model, built: Map<string, NodeInstance[]>): Settings {
  if (!settings.extras && !settings.pins) return settings;
  const slots = new Set([...nodes.values()].map(slotOf));
  const prune = (all: Settings['pins'], holds: (owner: string, key: string, value: number) => boolean) =>
    Object.fromEntries(
      Object.entries(all ?? {}).flatMap(([owner, choices]) => {
        const kept = Object.entries(choices).filter(([key, value]) => holds(owner, key, value));
        return kept.length > 0 ? [[owner, Object.fromEntries(kept)]] : [];
      }),
    );
  const hostIsThere = (name: string, index: string): boolean => {
    const node = built.get(name)?.[0];
    if (node?.host === undefined) return node !== undefined;
    return slots.has(`${required(nodes, node.host).name}_${index}`);
  };
  return {
    ...settings,
    extras: prune(settings.extras, hostIsThere),
    pins: prune(settings.pins, (slot, name, index) => slots.has(slot) && slots.has(`${name}_${index}`)),
  };
}

interface Place {
  location: Site;
  host?: string;
  onPlatform?: boolean;
  count: number;
}

/** Keeps the instances that are in the right place. A new one takes the slot of one that goes, else a free slot. */
function fill(name: string, release: string, places: Place[], fitting: NodeInstance[], all: NodeInstance[]) {
  const placeKey = ({ location, host }: Omit<Place, 'count'> | NodeInstance): string => `${location}\0${host}`;
  const ordered = fitting.toSorted((a, b) => a.index - b.index || b.generation - a.generation);
  const candidates = groupBy(ordered, placeKey);
  const taken = new Set<number>();
  const kept = places.map((place) => {
    const keeping: NodeInstance[] = [];
    for (const node of candidates.get(placeKey(place)) ?? []) {
      if (keeping.length === place.count || taken.has(node.index)) continue;
      keeping.push(node);
      taken.add(node.index);
    }
    return keeping;
  });

  const generations = new Map<number, number>();
  for (const { index, generation } of all)
    generations.set(index, Math.max(generations.get(index) ?? 0, generation + 1));
  const vacated = [...generations.keys()].filter((index) => !taken.has(index)).toSorted((a, b) => b - a);
  let unused = 0;
  const nextSlot = (): Pick<NodeInstance, 'index' | 'generation'> => {
    while (generations.has(unused)) unused++;
    const index = vacated.pop() ?? unused++;
    return { index, generation: generations.get(index) ?? 0 };
  };

  return places.flatMap(({ count, ...place }, position) =>
    Array.from({ length: count }, (_, copy): NodeInstance => {
      const { index, generation } = kept[position]?.[copy] ?? nextSlot();
      const id = `${name}_${index}${generation > 0 ? `g${generation}` : ''}`;
      return { id, name, release, index, generation, ...place, state: 'started', attributes: {}, outputs: {} };
    }),
  );
}

/** A source is related to the instance chosen for it, else to those on its own machine, else to all. */
function connect(target: Model, topology: Topology, built: Map<string, NodeInstance[]>, pairer: Pairer): void {
  const machineOf = (node: NodeInstance): string => bottomOf(target, node).id;
  const { pins } = target.settings;
  const slots = pins && groupBy(target.nodes.values(), slotOf);
  const chosen = (from: NodeInstance, name: string): NodeInstance[] | undefined => {
    const [index] = slots ? stackOf(target, from).flatMap((node) => own(own(pins, slotOf(node)), name) ?? []) : [];
    return index === undefined ? undefined : slots?.get(`${name}_${index}`);
  };
  for (const link of topology.relationships) {
    const { name, source, target: targetName, kind, pairing } = link;
    const all = required(built, targetName);
    const ordered = pairing && inOrder(all);
    const byMachine = all.length > 1 && kind !== 'hosting' ? groupBy(all, machineOf) : undefined;
    for (const from of required(built, source)) {
      const host = from.host === undefined ? [] : [required(target.nodes, from.host)];
      for (const to of kind === 'hosting'
        ? host
        : (chosen(from, targetName) ??
          (ordered && pairer.choose(link, from.index, ordered)) ??
          byMachine?.get(machineOf(from)) ??
          all)) {
        const id = `${name}:${from.id}:${to.id}`;
        const ends = { source: from.id, target: to.id };
        const blank = { progress: {}, made: true, attributes: {}, outputs: {} };
        target.relationships.set(id, { id, name, release: target.release, ...ends, ...blank });
      }
      refuseBeyondLimit(target.relationships.size);
    }
  }
}

function refuseBeyondLimit(instances: number): void {
  if (instances <= MOST_INSTANCES) return;
  const message = `This would make more than ${MOST_INSTANCES} instances of nodes or relationships. Lower the counts.`;
  throw refusal('too-many-instances', message);
}
