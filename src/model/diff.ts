import { isDeepStrictEqual } from 'node:util';
import type { Artifact, NodeTemplate, Role, Scope } from '../tosca/topology.js';
import { own, type Value, type Values } from '../tosca/value.js';
import { CONNECT, operationWithRole, SET_UP, SOURCE_CONFIGURE, TARGET_CONFIGURE } from './lifecycle.js';
import {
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

/** One way in which an instance differs from what it should be. */
export interface Difference {
  what: 'property' | 'input' | 'script' | 'artifact' | 'type' | 'address';
  name: string;
  from?: Value;
  to?: Value;
}

/** Why an instance cannot become one of `release` in place. */
export function replacementReasons(current: Model, node: NodeInstance, release: Release): Difference[] {
  const before = releaseOf(current, node);
  if (before === release) return [];
  const old = nodeTemplate(current, node);
  const next = required(templatesOf(release.topology).nodes, node.name);
  const reasons = [
    ...compare('type', { type: old.types[0] ?? null }, { type: next.types[0] ?? null }),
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
  const [before, after] = [setUpOf(from, old, roles), setUpOf(to, next, roles)];
  const explained = ({ from: a, to: b }: Difference): boolean =>
    properties.some((property) => isDeepStrictEqual([property.from, property.to], [a, b]));
  const inputs = compare('input', before.inputs, after.inputs).filter((input) => !explained(input));
  return [...properties, ...inputs, ...compare('script', before.scripts, after.scripts)];
}

function setUpOf(view: ModelView, instance: Instance, roles: readonly Role[]): { inputs: Values; scripts: Values } {
  const scope = view.scope(instance);
  const release = releaseOf(view.model, instance);
  const inputs: Values = {};
  const scripts: Values = {};
  for (const role of roles) {
    const operation = operationWithRole(templateOf(view.model, instance), role);
    if (!operation?.implementations.length) continue;
    for (const { name, value } of operation.inputs) {
      if (value) inputs[`${operation.name}.${name}`] = valueSoFar(value, scope);
    }
    for (const { artifact, dependencies } of operation.implementations) {
      Object.assign(scripts, contentsOf([artifact, ...dependencies], release));
      for (const [name, value] of Object.entries(artifact.properties)) {
        inputs[`${operation.name}.${name}`] = valueSoFar(value, scope);
      }
    }
  }
  return { inputs, scripts };
}

/** The digest of each file of the artifacts. A URL stands for itself. */
function contentsOf(artifacts: Artifact[], { digests }: Release): Values {
  const entries = artifacts
    .flatMap(({ files }) => files)
    .flatMap((path): [string, Value][] => {
      const digest = own(digests, path);
      if (digest) return [[path, digest]];
      const below = Object.entries(digests).filter(([file]) => file.startsWith(path.replace(/\/?$/, '/')));
      return below.length > 0 ? below : [[path, path]];
    });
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

function compare(what: Difference['what'], from: Values, to: Values): Difference[] {
  const showsValues = what !== 'script' && what !== 'artifact';
  return [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((name) => {
    const values = { from: own(from, name) ?? null, to: own(to, name) ?? null };
    return isDeepStrictEqual(values.from, values.to) ? [] : [{ what, name, ...(showsValues && values) }];
  });
}
