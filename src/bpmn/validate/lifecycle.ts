import type { BoundProcess } from '../bind/processes.js';
import type { NamedOperation } from '../bind/operations.js';
import { isNode } from '../catalog.js';
import { describe } from '../elements.js';
import { Timeline } from './timeline.js';

function isMachine({ template }: NamedOperation): boolean {
  return template !== undefined && isNode(template) && template.kind === 'machine';
}

/** Warns of tasks that would do nothing. A location may supply what a machine does not implement. */
export function checkImplementations({ operations, file }: BoundProcess): void {
  for (const [task, named] of operations) {
    const { operation, template } = named;
    if (!template || operation.implementations.length > 0) continue;
    if (isMachine(named) && (operation.role === 'create' || operation.role === 'delete')) continue;
    const problem = `"${operation.name}" of "${template.name}" has no implementation`;
    file.warning('no-implementation', `The ${describe(task)} will run nothing: ${problem}.`, task);
  }
}

/** Warns where a plan starts both a node and what it needs, and the latter cannot have come first. */
export function checkStartOrder({ operations, file, catalog, element, scopes }: BoundProcess): void {
  const starts = [...operations].filter(
    ([, named]) => named.operation.role === 'start' || (named.operation.role === 'create' && isMachine(named)),
  );
  if (starts.length === 0) return;
  const timeline = new Timeline(element, scopes);
  const hasStarted = timeline.spread(starts.map(([task, { ref }]) => [ref.target, timeline.spanOf(task).end]));
  const started = new Set(starts.map(([, { ref }]) => ref.target));
  const hostOf = (node: string) => catalog.outgoing(node).find(({ kind }) => kind === 'hosting')?.target;

  for (const [task, { ref, operation }] of operations) {
    if (operation.role !== 'start' && operation.role !== 'create') continue;
    for (const { kind, target } of catalog.outgoing(ref.target)) {
      if (kind !== 'hosting' && (kind !== 'dependency' || operation.role !== 'start')) continue;
      // A node with nothing to start is up as soon as its host is.
      const stack = new Set([target]);
      for (const node of stack) if (!started.has(node)) stack.add(hostOf(node) ?? node);
      const needed = [...stack].find((node) => started.has(node) && node !== ref.target);
      if (needed === undefined || hasStarted(needed, timeline.spanOf(task).begin)) continue;
      const relation = kind === 'hosting' ? 'its host' : 'which it depends on';
      const problem = `${operation.role}s "${ref.target}" before "${needed}", ${relation}, has started`;
      file.warning('start-order', `The ${describe(task)} ${problem}. Move it after that start.`, task);
    }
  }
}
