import type { Course } from '../../../service-tasks/course.js';
import { type NodeInstance, nodeTemplate } from '../../model/model.js';
import type { Values } from '../../tosca/value.js';

/** What a plan sees as `nodes.NAME`: the first instance's attributes, and `instances`. */
export function readNode({ view, selectors, target }: Course, name: string): Values | undefined {
  const all = view.instances(name);
  const wanted = all.filter(({ id }) => target.nodes.has(id));
  const describe = (node: NodeInstance): Values => {
    const template = nodeTemplate(view.model, node);
    const owners = [
      { prefix: '', ...template },
      ...template.capabilities.map((one) => ({ prefix: `${one.name}.`, ...one })),
    ];
    const declared = owners.flatMap(({ prefix, properties, attributes }) =>
      Object.keys({ ...properties, ...attributes }).map((field) => [prefix + field, null]),
    );
    const { id, index, state } = node;
    return {
      ...(Object.fromEntries(declared) as Values),
      ...view.attributes(node),
      id,
      index,
      state,
      instance: selectors.of(node),
    };
  };
  const instances = (wanted.length > 0 ? wanted : all).toSorted((a, b) => a.index - b.index).map(describe);
  const isKnown =
    instances.length > 0 ||
    [...view.model.releases.values()].some(({ topology }) => topology.nodes.some((node) => node.name === name));
  return isKnown ? { ...instances[0], instances } : undefined;
}
