import type { Host, HostAccess } from '../src/hosts/host.js';
import { OperationError } from '../src/hosts/operation-error.js';
import type { NodeInstance } from '../src/model/model.js';
import type { Attempt } from './attempt.js';
import { ALLOW_LOCAL, allocationOf, isThisMachine, ownAccess } from './machines.js';

export interface Reach {
  host: Host;
  access: HostAccess;
}

/** The host of a machine, or without one the orchestrator's. Its jobs are cleaned up once the attempt is stored. */
export async function reach(attempt: Attempt, machine: NodeInstance | undefined): Promise<Reach> {
  const access = machine ? await accessTo(attempt, machine) : orchestratorAccess(attempt);
  return tracked(attempt, access);
}

export function orchestratorAccess({ context }: Attempt): HostAccess {
  return { transport: 'local', home: context.localFolder };
}

export function tracked({ context, cleanUps }: Attempt, access: HostAccess): Reach {
  const host = context.hosts.get(access);
  const run: Host['run'] = (job) => {
    cleanUps.push(() => host.forget(job.id));
    return host.run(job);
  };
  return { access, host: { ...host, run } };
}

async function accessTo({ subject: { view }, course }: Attempt, machine: NodeInstance): Promise<HostAccess> {
  const given = allocationOf(machine)?.access;
  if (given) return given;
  const access = machine.location === undefined && ownAccess(view, view.model.nodes.get(machine.id) ?? machine);
  if (!access || access.transport !== 'ssh') {
    throw new OperationError('no-address', `The host "${machine.name}" has no address. It may not have been created.`);
  }
  if (!course.target.settings.allowLocal && (await isThisMachine(access.address))) {
    throw new OperationError('local-not-allowed', `"${machine.name}" is this very machine. ${ALLOW_LOCAL}`);
  }
  return { ...access, bootingUntil: machine.bootingUntil };
}
