import type { Model } from '../model/model.js';
import { ModelView } from '../model/views.js';
import { refusal } from '../tosca/diagnostics.js';
import { type Changes, type PlanOptions, stays } from './changes.js';
import { decideLinkRoles, linkChanges } from './link-changes.js';
import { nodeChanges, pairReplacements } from './node-changes.js';
import { Order } from './order.js';
import { CycleError } from './precedence.js';
import { addRestarts } from './restarts.js';
import type { PlannedGraph } from './steps.js';

export interface Plan extends PlannedGraph {
  changes: Changes;
}

/** The steps that turn one model into another. Build, termination and every change are this one function. */
export function plan(current: Model, target: Model, options: PlanOptions = {}, name = 'plan'): Plan {
  const changes = decideChanges(current, target, options);
  try {
    return { ...new Order(changes).steps.graph(name), changes };
  } catch (error) {
    if (!(error instanceof CycleError)) throw error;
    const involved = changes.nodes.filter(({ id }) => error.keys.some((key) => key.startsWith(`${id} `)));
    const names = [...new Set(involved.map(({ node }) => node.name))].join(', ');
    throw refusal(
      'no-order',
      `${names} would wait for each other. Loosen their ordering rules, or change fewer of them at once.`,
    );
  }
}

/** What happens to each instance, in no order yet. */
export function decideChanges(current: Model, target: Model, options: PlanOptions = {}): Changes {
  const [from, to] = [new ModelView(current), new ModelView(target, current)];
  const nodes = nodeChanges(from, to);
  const changes = { current, target, options, nodes: [...nodes.values()], links: linkChanges(from, to, nodes) };
  for (const change of changes.nodes) {
    if (options.repair && change.old?.drift && stays(change)) change.roles.add('stop').add('start');
  }
  pairReplacements(changes);
  addRestarts(changes);
  for (const link of changes.links) decideLinkRoles(link, changes);
  return changes;
}
