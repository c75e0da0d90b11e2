import { isNode, type NodeInstance, required } from '../src/model/model.js';
import { own } from '../src/tosca/value.js';
import type { Attempt } from './attempt.js';

/** Beyond this, a list of instances would make every call cost as much as the node is large. */
const MOST_LISTED = 1000;

/** The variables that tell a script where it stands. */
export function scriptContext({ context, subject, record }: Attempt, actor: NodeInstance): Record<string, string> {
  const { instance, operation, view } = subject;
  const variables: Record<string, string> = {
    TOPOPLAN_APPLICATION: context.application.name,
    TOPOPLAN_NODE: actor.name,
    TOPOPLAN_INSTANCE: actor.id,
    TOPOPLAN_OPERATION: operation.name,
    TOPOPLAN_LOCATION: actor.location ?? '',
  };
  if (operation.implementations.some(({ convention }) => convention === 'opentosca')) {
    Object.assign(variables, { NodeInstanceID: actor.id, ServiceInstanceID: context.application.id });
  }
  if (isNode(instance)) return variables;

  // The names that TOSCA 1.x reserves, and those of Alien4Cloud and Yorc. An input of the same name wins.
  const conventional = (['source', 'target'] as const).flatMap((end): [string, string][] => {
    const { id, name } = required(context.working.nodes, instance[end]);
    const all = view
      .instances(name)
      .slice(0, MOST_LISTED)
      .map((node) => node.id)
      .join(',');
    const prefix = end.toUpperCase();
    variables[`TOPOPLAN_${prefix}`] = id;
    return [
      [prefix, id],
      [`${prefix}S`, all],
      [`${prefix}_NODE`, name],
      [`${prefix}_INSTANCE`, id],
      [`${prefix}_INSTANCES`, all],
    ];
  });
  const isFree = ([name]: [string, string]): boolean =>
    own(record.given, name) === undefined && !operation.inputs.some((input) => input.name === name);
  return { ...Object.fromEntries(conventional.filter(isFree)), ...variables, TOPOPLAN_RELATIONSHIP: instance.name };
}
