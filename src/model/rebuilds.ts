import { compare, isEchoOf, setUpDifferences } from './diff.js';
import { hasWork, stageOf, workFor } from './lifecycle.js';
import {
  type Difference,
  emptyModel,
  type Model,
  type NodeInstance,
  nodeTemplate,
  releaseOf,
  required,
} from './model.js';
import { ModelView } from './views.js';

/** The properties that a location reads when it makes a machine, and never again. */
export type FixedProperties = (location: string) => readonly string[];

type Views = [from: ModelView, to: ModelView];

/**
 * The instances that the target keeps although they differ in something that only their making takes in, each with
 * why. No operation could apply that in place, so they have to be replaced.
 */
export function dueForRebuild(current: Model, target: Model, fixed: FixedProperties): Map<string, Difference[]> {
  const nothing = emptyModel(releaseOf(target));
  const declared: Views = [new ModelView(current, nothing), new ModelView(target, nothing)];
  const surviving = { ...current, nodes: new Map(current.nodes) };
  const live: Views = [new ModelView(current), new ModelView(target, surviving)];
  const [, ahead] = live;

  const due = new Map<string, Difference[]>();
  const queue = [...target.nodes.values()];
  for (const next of queue) {
    const old = surviving.nodes.get(next.id);
    if (!old || stageOf(old) === 0) continue;
    // What cannot learn of a neighbour's new address in any other way has to be made again with it.
    const learns =
      hasWork(target, next, 'configure', 'start', 'modify') ||
      ahead
        .outgoing(next.id)
        .some((link) => hasWork(target, link, 'add_target', 'pre_configure_source', 'post_configure_source'));
    const reasons = old.release === next.release ? [] : declaredReasons(declared, old, next, fixed);
    if (!learns || old.release !== next.release) {
      const found = creationReasons(learns ? declared : live, old, next);
      // A mended install script is no reason to put data at risk.
      reasons.push(...found.filter(({ what }) => what !== 'script' || !carriesData(live[0], old)));
    }
    const carried = next.host !== undefined && !surviving.nodes.has(next.host);
    if (reasons.length === 0 && !carried) continue;

    due.set(next.id, reasons);
    surviving.nodes.delete(next.id);
    for (const { source } of ahead.incoming(next.id)) queue.push(target.nodes.get(source)!);
  }
  return due;
}

function carriesData(view: ModelView, node: NodeInstance): boolean {
  const guests = view
    .incoming(node.id)
    .map(({ source }) => required(view.model.nodes, source))
    .filter(({ host }) => host === node.id);
  return nodeTemplate(view.model, node).stateful || guests.some((guest) => carriesData(view, guest));
}

/** A machine's size, and what its deployment artifacts say beside their files. */
function declaredReasons(
  [from, to]: Views,
  old: NodeInstance,
  next: NodeInstance,
  fixed: FixedProperties,
): Difference[] {
  const names =
    old.location !== undefined && nodeTemplate(from.model, old).kind === 'machine' ? fixed(old.location) : [];
  const sizes = names.length > 0 ? compare('property', from.properties(old), to.properties(next)) : [];
  const settingsOf = (view: ModelView, node: NodeInstance) =>
    Object.fromEntries(
      nodeTemplate(view.model, node).artifacts.flatMap(({ name, deployPath = null, properties }) => [
        [`${name}.deploy_path`, deployPath] as const,
        ...Object.entries(properties).map(([key, value]) => [`${name}.${key}`, view.value(node, value)] as const),
      ]),
    );
  return [
    ...sizes.filter(({ name }) => names.includes(name)),
    ...compare('artifact', settingsOf(from, old), settingsOf(to, next)),
  ];
}

/** The scripts and inputs of `create` that differ, and that no later operation shares. */
function creationReasons([from, to]: Views, old: NodeInstance, next: NodeInstance): Difference[] {
  const create = workFor(to.model, next, 'create');
  const byLocation = next.onPlatform || (create?.provisions && next.location !== undefined);
  if (!create?.implementations.length || byLocation) return [];
  const found = setUpDifferences(from, old, to, next, ['create']);
  if (found.length === 0) return [];
  const inPlace = setUpDifferences(from, old, to, next, ['configure', 'start', 'modify']);
  const modifies = hasWork(to.model, next, 'modify');
  return found.filter((one) =>
    one.what === 'script'
      ? !inPlace.some(({ name }) => name === one.name)
      : !modifies && !inPlace.some((other) => isEchoOf(one, other)),
  );
}
