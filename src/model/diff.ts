import { isDeepStrictEqual } from 'node:util';
import { operationWithRole } from '../tosca/roles.js';
import type { Artifact, NodeTemplate, Role, Scope, Typed } from '../tosca/topology.js';
import { own, type Value, type Values } from '../tosca/value.js';
import { CONNECT, SET_UP, SOURCE_CONFIGURE, TARGET_CONFIGURE } from './lifecycle.js';
import {
  type Difference,
  emptyModel,
  type Instance,
  isNode,
  type Model,
  type NodeInstance,
  nodeTemplate,
  type Release,
  releaseOf,
  required,
  templateOf,
  templatesOf,
} from './model.js';
import { ModelView, valueSoFar } from './views.js';

/** Why an instance cannot become one of `release` in place. */
export function replacementReasons(current: Model, node: NodeInstance, release: Release): Difference[] {
  const before = releaseOf(current, node);
  if (before === release) return [];
  const old = nodeTemplate(current, node);
  const next = required(templatesOf(release.topology).nodes, node.name);
  const reasons = [
    ...compare('type', typeOf(old), typeOf(next)),
    ...compare('artifact', contentsOf(old.artifacts, before), contentsOf(next.artifacts, release)),
  ];
  if (node.location === undefined && old.kind === 'machine') {
    reasons.push(...compare('address', declaredAddress(old, before), declaredAddress(next, release)));
  }
  return reasons;
}

/** How the configuration of an instance differs between two views. */
export function differences(from: ModelView, old: Instance, to: ModelView, next: Instance): Difference[] {
  const roles: readonly Role[] = isNode(old)
    ? [...SET_UP, 'modify']
    : [...SOURCE_CONFIGURE, ...TARGET_CONFIGURE, ...CONNECT];
  // How many instances there are is no part of any one's configuration.
  const properties = compare('property', from.properties(old), to.properties(next)).filter(
    ({ name }) => !name.startsWith('scalable.'),
  );
  const type = compare('type', typeOf(templateOf(from.model, old)), typeOf(templateOf(to.model, next)));
  const setUp = setUpDifferences(from, old, to, next, roles);
  return [...type, ...properties, ...setUp.filter((one) => !properties.some((property) => isEchoOf(one, property)))];
}

/** An input that changes just as the other value does. */
export function isEchoOf({ what, from, to }: Difference, other: Difference): boolean {
  return what === 'input' && isDeepStrictEqual([from, to], [other.from, other.to]);
}

/** How the inputs and scripts of some operations differ. A script that several share is listed once. */
export function setUpDifferences(
  from: ModelView,
  old: Instance,
  to: ModelView,
  next: Instance,
  roles: readonly Role[],
): Difference[] {
  const pairs = roles
    .map((role) => [setUpOf(from, old, role), setUpOf(to, next, role)] as const)
    .filter(([before, after]) => before !== after);
  const scripts = pairs.flatMap(([before, after]) => compare('script', before.scripts, after.scripts));
  return [
    ...pairs.flatMap(([before, after]) => compare('input', before.inputs, after.inputs)),
    ...new Map(scripts.map((script) => [script.name, script])).values(),
  ];
}

const NOT_IMPLEMENTED = { inputs: {}, scripts: {} };

function setUpOf(view: ModelView, instance: Instance, role: Role): { inputs: Values; scripts: Values } {
  const operation = operationWithRole(templateOf(view.model, instance), role);
  if (!operation?.implementations.length) return NOT_IMPLEMENTED;
  const { name: owner, inputs, implementations } = operation;
  const given = [
    ...inputs.map(({ name, value }) => [name, value] as const),
    ...implementations.flatMap(({ artifact }) => Object.entries(artifact.properties)),
  ];
  const artifacts = implementations.flatMap(({ artifact, dependencies }) => [artifact, ...dependencies]);
  return {
    inputs: Object.fromEntries(given.map(([name, value]) => [`${owner}.${name}`, view.value(instance, value)])),
    scripts: contentsOf(artifacts, releaseOf(view.model, instance)),
  };
}

function typeOf({ types }: Typed): Values {
  return { type: types[0] ?? null };
}

/** The digest of each file of the artifacts. A URL stands for itself. */
function contentsOf(artifacts: Artifact[], { digests }: Release): Values {
  const entries: [string, Value][] = [];
  for (const { files } of artifacts) {
    for (const path of files) {
      const digest = own(digests, path);
      const folder = path.endsWith('/') ? path : `${path}/`;
      const below = digest ? [] : Object.entries(digests).filter(([file]) => file.startsWith(folder));
      for (const entry of below) entries.push(entry);
      if (below.length === 0) entries.push([path, digest ?? path]);
    }
  }
  return Object.fromEntries(entries);
}

/** The address that a machine has before anything ran. */
function declaredAddress(template: NodeTemplate, release: Release): Values {
  const model = emptyModel(release);
  const blank = { index: 0, generation: 0, state: 'initial', attributes: {}, outputs: {} } as const;
  const node: NodeInstance = { id: template.name, name: template.name, release: release.id, ...blank };
  model.nodes.set(node.id, node);
  const scope: Scope = new ModelView(model).scope(node);
  return { address: valueSoFar(template.login?.address, scope), port: valueSoFar(template.login?.port, scope) };
}

export function compare(what: Difference['what'], from: Values, to: Values): Difference[] {
  const showsValues = what !== 'script' && what !== 'artifact';
  const found: Difference[] = [];
  for (const name of Object.keys({ ...from, ...to })) {
    const [before, after] = [own(from, name) ?? null, own(to, name) ?? null];
    if (before === after || isDeepStrictEqual(before, after)) continue;
    found.push({ what, name, ...(showsValues && { from: before, to: after }) });
  }
  return found;
}
