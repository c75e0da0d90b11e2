import type { HostAccess } from '../src/hosts/host.js';
import type { Tenant } from '../src/locations/driver.js';
import { type NodeInstance, nodeTemplate, releaseOf } from '../src/model/model.js';
import type { Attempt } from './attempt.js';
import { allocationOf, chore } from './machines.js';
import { platformVariables } from './platform-variables.js';

/** Gets the node its place, or starts, stops or checks it there. Safe to repeat. */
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
    if (obtained.access) await awaitBoot(attempt, node, obtained.access);
  } else if (role === 'delete') {
    await location.release(tenant, allocation);
    delete node.allocation;
  } else if (allocation && (role === 'start' || role === 'stop')) await location[role]?.(tenant, allocation);
  else if (allocation && role === 'check') await location.probe?.(tenant, allocation);
}

/** A new machine counts as made once it lets us in. From then on, one that does not answer is down, not booting. */
async function awaitBoot({ context, signal }: Attempt, machine: NodeInstance, access: HostAccess): Promise<void> {
  if (access.transport === 'ssh' && access.bootingUntil !== undefined) {
    await context.ledger.durable();
    await chore(context.hosts.get(access), 'true', signal).finally(() => context.hosts.close(access));
    const { bootingUntil: _over, ...booted } = access;
    machine.allocation = { ...machine.allocation, access: booted };
  } else context.hosts.warmUp(access);
}

function tenantOf({ context, subject, signal, log }: Attempt, node: NodeInstance): Tenant {
  const { view } = subject;
  const defined = subject.defined as NodeInstance;
  const variables = node.onPlatform ? platformVariables(view, defined) : {};
  context.secrets.learn(variables);
  return {
    token: node.token ?? node.id,
    application: context.application.name,
    instance: node.id,
    template: nodeTemplate(view.model, defined),
    properties: view.properties(defined),
    variables,
    files: context.filesOf(releaseOf(view.model, defined)),
    lost: node.lost,
    log: (text) => log.write(text),
    signal,
  };
}
