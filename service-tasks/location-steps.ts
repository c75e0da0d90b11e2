import { quote } from '../src/hosts/shell-text.js';
import type { Tenant } from '../src/locations/driver.js';
import { sideOf } from '../src/model/lifecycle.js';
import { type NodeInstance, nodeTemplate, relationshipTemplate, releaseOf } from '../src/model/model.js';
import { valueSoFar } from '../src/model/views.js';
import type { Operation, Role, Scope } from '../src/tosca/topology.js';
import type { Value, Values } from '../src/tosca/value.js';
import type { Attempt } from './attempt.js';
import { allocationOf, chore, folderOn } from './machines.js';

/** Gets the node its place, or starts or stops it there. Safe to repeat. */
export async function askLocation(attempt: Attempt, node: NodeInstance, name: string): Promise<void> {
  const { context, record, subject } = attempt;
  const location = await context.location(name);
  const tenant = tenantOf(attempt, node);
  const allocation = allocationOf(node);
  const { role } = subject.operation;
  if (role === 'create') {
    const obtained = await location.obtain(tenant);
    node.allocation = obtained;
    node.attributes = { ...node.attributes, ...obtained.attributes };
    context.ledger.save(record, [node]);
    if (obtained.access) context.hosts.warmUp(obtained.access);
  } else if (role === 'delete') {
    await location.release(tenant, allocation);
    delete node.allocation;
  } else if (allocation && (role === 'start' || role === 'stop')) await location[role]?.(tenant, allocation);
}

/** A machine may serve another application next. One that does not answer can still be given back. */
export async function leaveMachine({ context, signal }: Attempt, machine: NodeInstance): Promise<void> {
  const access = allocationOf(machine)?.access;
  if (!access) return;
  // Closing removes job folders, whose results have to be stored by then.
  await context.ledger.durable();
  if (access.transport === 'ssh' && !machine.lost && machine.visited) {
    await chore(context.hosts.get(access), `rm -rf ${quote(folderOn(machine))}`, signal).catch(() => undefined);
  }
  await context.hosts.close(access);
}

function tenantOf({ context, subject, signal, log }: Attempt, node: NodeInstance): Tenant {
  const { view } = subject;
  const defined = subject.defined as NodeInstance;
  return {
    token: node.token ?? node.id,
    application: context.application.name,
    instance: node.id,
    template: nodeTemplate(view.model, defined),
    properties: view.properties(defined),
    variables: node.onPlatform ? platformVariables(subject, defined) : {},
    files: context.filesOf(releaseOf(view.model, defined)),
    log: (text) => log.write(text),
    signal,
  };
}

const SETTING_UP: (Role | undefined)[] = [
  'create',
  'configure',
  'start',
  'pre_configure_source',
  'post_configure_source',
  'add_target',
];

/** No script runs on a platform, so what they would have been told goes into the application's environment. */
function platformVariables({ view }: Attempt['subject'], node: NodeInstance): Values {
  const inputsOf = (operations: Operation[], scope: Scope): [string, Value][] =>
    operations
      .filter((operation) => SETTING_UP.includes(operation.role) && sideOf(operation) === 'source')
      .flatMap(({ inputs }) => inputs.map(({ name, value }): [string, Value] => [name, valueSoFar(value, scope)]));
  const entries = [
    ...inputsOf(nodeTemplate(view.model, node).operations, view.scope(node)),
    ...view
      .outgoing(node.id)
      .flatMap((link) => inputsOf(relationshipTemplate(view.model, link).operations, view.scope(link))),
  ];
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}
