import type { Host, HostAccess } from '../src/hosts/host.js';
import { OperationError } from '../src/hosts/operation-error.js';
import { exists, type NodeInstance } from '../src/model/model.js';
import type { ModelView } from '../src/model/views.js';
import { groupBy } from '../src/tosca/collections.js';
import { own } from '../src/tosca/value.js';
import type { Attempt } from './attempt.js';
import type { Course } from './course.js';
import { ALLOW_LOCAL, allocationOf, isThisMachine, ownAccess } from './machines.js';
import type { InvocationRecord, RunContext } from './run-context.js';

export interface Reach {
  host: Host;
  access: HostAccess;
}

/** How long a step of preparation may hold up the cancelling of a script that may be running. */
const PREPARATION_MS = 30_000;
const NOT_BOOTING = { bootingUntil: undefined };

/** The host of a machine, or without one the orchestrator's. Its jobs are cleaned up once the attempt is stored. */
export async function reach(attempt: Attempt, machine: NodeInstance | undefined): Promise<Reach> {
  const access = machine ? await accessTo(attempt.course, attempt.subject.view, machine) : orchestratorAccess(attempt);
  return tracked(attempt, access, machine?.id);
}

export function orchestratorAccess({ context }: Pick<Attempt, 'context'>): HostAccess {
  return { transport: 'local', home: context.localFolder };
}

/** Notes on the record what a later process needs: each job's folder, and the boot in which it may have started. */
export function tracked(attempt: Attempt, access: HostAccess, machine = ''): Reach {
  const { context, record, cleanUps } = attempt;
  const host = context.hosts.get(access);
  const noteBoot = (boot: string | undefined): void => {
    if (boot !== undefined) record.boots = { ...record.boots, [machine]: boot };
  };
  // For all but a host's first script it is known by now, and is stored with the intent.
  if (record.plugin === undefined) noteBoot(host.boot());
  const saveBoot = (boot: string): Promise<void> => {
    noteBoot(boot);
    context.ledger.save(record, []);
    return context.ledger.durable();
  };
  const run: Host['run'] = async (job) => {
    const { id } = job;
    cleanUps.push(() => host.forget(id));
    if (!record.jobs?.some((known) => known.id === id)) (record.jobs ??= []).push({ id, machine });
    if (!id.startsWith(context.run)) {
      return host.run(attempt.inDoubt ? { ...job, signal: AbortSignal.timeout(PREPARATION_MS) } : job);
    }
    attempt.inDoubt = false;
    const result = await host.run({ ...job, boot: own(record.boots, machine), saveBoot });
    attempt.hasRun = true;
    return result;
  };
  return { access, host: { ...host, run } };
}

/** Removes the folders of attempts that had ended when their process died. A host that is gone is left out. */
export async function forgetJobs(context: RunContext, course: Course, records: InvocationRecord[]): Promise<void> {
  const jobs = records.flatMap(({ status, jobs: made = [] }) => (status === 'running' ? [] : made));
  for (const [id, onMachine] of groupBy(jobs, ({ machine }) => machine)) {
    const machine = context.working.nodes.get(id);
    if (id !== '' && !exists(machine)) continue;
    const access = machine
      ? await accessTo(course, course.view, machine).catch(() => undefined)
      : orchestratorAccess({ context });
    if (!access) continue;
    // One that is being deleted may be gone already, and must not be waited for.
    const host = context.hosts.get(machine?.state === 'deleting' ? { ...access, ...NOT_BOOTING } : access);
    for (const job of onMachine) host.forget(job.id);
  }
}

/** Cleans up and hangs up while the machine still answers. Afterwards, that would wait for it to boot again. */
export async function hangUp({ context, course, subject }: Attempt, machine: NodeInstance): Promise<void> {
  const access = await accessTo(course, subject.view, machine).catch(() => undefined);
  // The folders of the last operations are given up only once their results are stored.
  await context.ledger.durable();
  if (access) await context.hosts.close(access);
}

async function accessTo(course: Course, view: ModelView, machine: NodeInstance): Promise<HostAccess> {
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
