/** Random topologies, and a stand-in for the door that runs a plan's steps on a model in any allowed order. */
import fc from 'fast-check';
import { hasWork, mayBeRunning } from '../../src/model/lifecycle.js';
import { copyModel, emptyModel, exists, type Model, type Release, type Settings } from '../../src/model/model.js';
import { targetModel } from '../../src/model/target.js';
import { admit, Transitions } from '../../src/model/transitions.js';
import { type Plan, plan } from '../../src/planning/plan.js';
import { settle } from '../../src/planning/settle.js';
import type { PlannedStep } from '../../src/planning/steps.js';
import { type Expression, literal } from '../../src/tosca/expression.js';
import { RELATIONSHIP_ROLES } from '../../src/tosca/roles.js';
import type { NodeTemplate, Operation, OrderingRule, RelationshipTemplate, Role } from '../../src/tosca/topology.js';

export const LIFECYCLE: Role[] = ['create', 'configure', 'start', 'stop', 'delete'];
const LINK_ROLES: Role[] = [...RELATIONSHIP_ROLES];

export interface Part {
  /** Another part, else a machine that comes into being by being named. */
  host: string;
  needs?: string[];
  connects?: string[];
  roles?: Role[];
  links?: Role[];
  revision?: number;
  type?: string;
  stateful?: boolean;
  /** The file of an operation, where it is not the one that all share. */
  scripts?: Partial<Record<Role, string>>;
  /** The one input of an operation. */
  inputs?: Partial<Record<Role, Expression>>;
  linkType?: string;
}

export interface Design {
  parts: Record<string, Part>;
  counts?: Record<string, number>;
  placements?: Record<string, string>;
  rules?: OrderingRule[];
}

function operations(all: Role[], implemented: Role[], { scripts, inputs }: Partial<Part> = {}): Operation[] {
  const artifact = (role: Role) => ({
    name: 'script',
    types: [],
    files: [scripts?.[role] ?? 'script.sh'],
    properties: {},
  });
  return [...new Set([...all, ...implemented])].map((role) => ({
    interface: 'Life',
    name: role,
    role,
    inputs: inputs?.[role] ? [{ name: 'value', type: { base: 'any' }, required: false, value: inputs[role] }] : [],
    outputs: [],
    implementations: implemented.includes(role)
      ? [{ artifact: artifact(role), dependencies: [], runsOn: 'self', convention: 'tosca' }]
      : [],
  }));
}

let releases = 0;

export function releaseOf({ parts, rules = [] }: Design): Release {
  const nodes = new Map<string, NodeTemplate>();
  const relationships: RelationshipTemplate[] = [];
  const blank = { properties: {}, attributes: {}, capabilities: [], artifacts: [], stateful: false };
  for (const [name, part] of Object.entries(parts)) {
    const {
      host,
      needs = [],
      connects = [],
      roles = LIFECYCLE,
      links = [],
      revision = 1,
      type = 'Part',
      stateful = false,
    } = part;
    if (!(host in parts))
      nodes.set(host, {
        ...blank,
        name: host,
        types: ['Machine'],
        kind: 'machine',
        operations: operations(LIFECYCLE, []),
      });
    const properties = { revision: { type: { base: 'integer' as const }, value: literal(revision) } };
    nodes.set(name, {
      ...blank,
      name,
      types: [type],
      kind: 'component',
      stateful,
      properties,
      operations: operations(LIFECYCLE, roles, part),
    });
    const relate = (target: string, kind: RelationshipTemplate['kind'], implemented: Role[]) =>
      relationships.push({
        ...blank,
        name: `${name}>${target}`,
        types: [part.linkType ?? kind],
        source: name,
        target,
        kind,
        operations: operations(LINK_ROLES, implemented),
      });
    relate(host, 'hosting', []);
    for (const target of needs) relate(target, 'dependency', links);
    for (const target of connects)
      relate(
        target,
        'connection',
        links.filter((role) => /^(add|remove)_/.test(role)),
      );
  }
  const topology = {
    name: 'world',
    version: '',
    inputs: [],
    outputs: [],
    plans: [],
    orderingRules: rules,
    nodes: [...nodes.values()],
    relationships,
  };
  return { id: `r${++releases}`, name: 'world', topology, inputs: {}, digests: {} };
}

export function targetOf(design: Design, current?: Model, release = releaseOf(design)): Model {
  const settings: Settings = { location: 'east', counts: design.counts ?? {}, placements: design.placements ?? {} };
  return targetModel({ release, settings, current });
}

export function nothing(model: Model): Model {
  return emptyModel(model.releases.get(model.release)!, model.settings);
}

export interface Execution {
  model: Model;
  ran: PlannedStep[];
  /** Moments at which a node ran without its host. */
  orphans: string[];
}

/** Runs the steps in an order that `choices` picks. The step at `failAt` begins and fails, and nothing follows it. */
export function execute(
  { steps, changes }: Plan,
  choices: number[] = [],
  failAt = Number.POSITIVE_INFINITY,
): Execution {
  const { current, target } = changes;
  const model = copyModel(current);
  admit(model, target);
  const transitions = new Transitions(model, target);
  const done = new Set<string>();
  const execution: Execution = { model, ran: [], orphans: [] };
  while (done.size < steps.length) {
    const ready = steps.filter(({ id, after }) => !done.has(id) && after.every((one) => done.has(one)));
    const step = ready[(choices[done.size % Math.max(1, choices.length)] ?? 0) % ready.length]!;
    const instance = (model.nodes.get(step.instance) ?? model.relationships.get(step.instance))!;
    transitions.begin(instance, step.role);
    execution.ran.push(step);
    if (done.size === failAt) return execution;
    transitions.succeed(instance, step.role);
    done.add(step.id);
    if ((step.role === 'backup' || step.role === 'freeze') && 'state' in instance) {
      instance.savedState = { id: step.id, size: 0, digest: '', savedAt: '', by: step.role };
    }
    for (const node of model.nodes.values()) {
      const host = model.nodes.get(node.host ?? '');
      const runs = node.state === 'started' && hasWork(model, node, 'start') && hasWork(model, node, 'stop');
      if (host && runs && (!exists(host) || (!mayBeRunning(host) && hasWork(model, host, 'stop')))) {
        execution.orphans.push(`${node.id} on ${host.state} ${host.id} after ${step.id}`);
      }
    }
  }
  settle(model, target);
  return execution;
}

export function deployed(design: Design): Model {
  const target = targetOf(design);
  return execute(plan(nothing(target), target)).model;
}

/** What has to be equal for two models to be the same application. */
export function outline(model: Model) {
  return {
    nodes: [...model.nodes.values()]
      .map(({ id, state, host, location, release }) => [id, state, host, location, release].join(' '))
      .toSorted(),
    relationships: [...model.relationships.values()].map(({ id, release }) => `${id} ${release}`).toSorted(),
  };
}

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f'];
const MACHINES = ['vm0', 'vm1', 'vm2'];

function partAt(position: number): fc.Arbitrary<Part> {
  const earlier = NAMES.slice(0, position);
  return fc.record({
    host: fc.constantFrom(...MACHINES, ...MACHINES, ...earlier),
    needs: fc.subarray(earlier, { maxLength: Math.min(2, position) }),
    connects: fc.oneof(
      { arbitrary: fc.constant([]), weight: 4 },
      { arbitrary: fc.subarray(NAMES, { maxLength: 1 }), weight: 1 },
    ),
    roles: fc.oneof(
      fc.constant(LIFECYCLE),
      fc.subarray([...LIFECYCLE, 'modify' as const]),
      fc.constant([...LIFECYCLE, 'backup', 'restore'] as Role[]),
    ),
    links: fc.oneof(fc.constant([]), fc.constant<Role[]>(['add_target', 'remove_target']), fc.subarray(LINK_ROLES)),
  });
}

function designOf(parts: Part[], present: boolean[], counts: number[], placed: string[]): Design {
  const names = NAMES.filter((_, position) => present[position]);
  const entries = names.map((name): [string, Part] => {
    const part = parts[NAMES.indexOf(name)]!;
    const host = NAMES.includes(part.host) && !names.includes(part.host) ? 'vm0' : part.host;
    const needs = part.needs?.filter((one) => names.includes(one) && one !== host);
    const connects = part.connects?.filter(
      (one) => names.includes(one) && ![name, host, ...(needs ?? [])].includes(one),
    );
    return [name, { ...part, host, needs, connects }];
  });
  return {
    parts: Object.fromEntries(entries),
    counts: Object.fromEntries(MACHINES.map((name, position) => [name, counts[position] ?? 1])),
    placements: Object.fromEntries(placed.filter((name) => names.includes(name)).map((name) => [name, 'west'])),
  };
}

const rarely = <T>(usual: T, other: fc.Arbitrary<T>) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 5 }, { arbitrary: other, weight: 1 });
const presence = fc.tuple(...NAMES.map(() => rarely(true, fc.constant(false))));
const counts = fc.tuple(...MACHINES.map(() => rarely(1, fc.integer({ min: 2, max: 3 }))));
const placed = fc.oneof(fc.constant([]), fc.subarray(NAMES, { maxLength: 3 }));

function edits(position: number): fc.Arbitrary<Partial<Part>> {
  const rewired = partAt(position).chain(({ host, needs }) => fc.constantFrom({ host }, { needs }));
  return rarely<Partial<Part>>({}, fc.oneof(fc.constant({ revision: 2 }), fc.constant({ type: 'Other' }), rewired));
}

/** Two versions of one application: nodes added, removed, changed, rewired, scaled and moved. */
export const designPairs: fc.Arbitrary<[Design, Design]> = fc
  .record({
    parts: fc.tuple(...NAMES.map((_, position) => partAt(position))),
    changes: fc.tuple(...NAMES.map((_, position) => edits(position))),
    a: fc.tuple(presence, counts, placed),
    b: fc.tuple(presence, counts, placed),
  })
  .map(({ parts, changes, a, b }) => [
    designOf(parts, ...a),
    designOf(
      parts.map((part, position) => ({ ...part, ...changes[position] })),
      ...b,
    ),
  ]);
