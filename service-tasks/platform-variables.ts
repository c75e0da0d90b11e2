import { sideOf } from '../src/model/lifecycle.js';
import { type NodeInstance, nodeTemplate, relationshipTemplate } from '../src/model/model.js';
import { type ModelView, valueSoFar } from '../src/model/views.js';
import { groupBy } from '../src/tosca/collections.js';
import type { Role, Scope, Template } from '../src/tosca/topology.js';
import { asText, type Value, type Values } from '../src/tosca/value.js';

const SETTING_UP: (Role | undefined)[] = [
  'create',
  'configure',
  'start',
  'pre_configure_source',
  'post_configure_source',
  'add_target',
];

/**
 * No script runs on a platform, so what they would have been told goes into the application's environment.
 * Relationships may use the same names, so each input is there after its target's name, as `DB_URL`, and under
 * its own name only if they agree on its value.
 */
export function platformVariables(view: ModelView, node: NodeInstance): Values {
  const links = [...groupBy(view.outgoing(node.id), ({ name }) => name).values()].flatMap((all) => all.slice(0, 1));
  const told = links.flatMap((link) => {
    const template = relationshipTemplate(view.model, link);
    const prefix = template.target.replaceAll(/\W/g, '_').toUpperCase();
    return inputsOf(template, view.scope(link)).map(([name, value]) => ({ name, value, prefix }));
  });
  const agreed = [...groupBy(told, ({ name }) => name).values()]
    .filter((same) => new Set(same.map(({ value }) => asText(value))).size === 1)
    .flat();
  return Object.fromEntries([
    ...told.map(({ name, value, prefix }): [string, Value] => [`${prefix}_${name}`, value]),
    ...agreed.map(({ name, value }): [string, Value] => [name, value]),
    ...inputsOf(nodeTemplate(view.model, node), view.scope(node)),
  ]);
}

function inputsOf({ operations }: Template, scope: Scope): [string, Value][] {
  return operations
    .filter((operation) => SETTING_UP.includes(operation.role) && sideOf(operation) === 'source')
    .flatMap(({ inputs }) => inputs.map(({ name, value }): [string, Value] => [name, valueSoFar(value, scope)]))
    .filter(([, value]) => value !== null);
}
